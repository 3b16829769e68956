//! `drench export`, on the cases in `fixtures/export`.

mod cluster;

use drench::Manifest;
use serde_json::{Value, json};

use crate::harness::{Case, Goldens, Run, Sandbox, has_real_tools};

fn objects(text: &str) -> Vec<Value> {
    let manifest: Manifest = text.parse().unwrap();
    manifest.resources().iter().map(|object| object.to_typed().unwrap()).collect()
}

#[test]
fn every_case_gives_its_golden_transcript() {
    Goldens::made_by_drench("export").check(&Case::all("export"), |case| {
        let transcript = case.sandbox().transcript(&case.commands("export"));
        let mut said = transcript.lines().filter(|line| !line.starts_with("$ drench"));
        if said.any(|line| line.contains("hunter2")) { Err(transcript) } else { Ok(transcript) }
    });
}

#[test]
fn a_path_leads_from_the_root_of_the_checkout_to_a_directory_of_the_tree() {
    let sandbox = Sandbox::with(
        "-- .git/ --
-- deploy/drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec: {output: ../wet, manifests: [{name: aux, type: yaml, path: menu.yaml}]}
-- deploy/menu.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: menu, namespace: shop}}
",
    );
    sandbox.run("render -f deploy").exits(0);
    for (controller, field) in [("flux", "/spec/path"), ("argocd", "/spec/source/path")] {
        let command = format!("export {controller} -f deploy --source https://git.example/shop");
        let last = objects(&sandbox.run(&command).exits(0).stdout).pop().unwrap();
        let path = last.pointer(field).unwrap().as_str().unwrap();
        assert_eq!(
            Vec::from_iter(sandbox.snapshot(path).into_keys()),
            ["shop/configmap_menu.yaml"]
        );
    }
}

/// Flux writes a kustomization with the directory's files and the `patches`, and builds that.
#[test]
fn the_patches_change_hook_jobs_and_missing_namespaces_and_nothing_else() {
    if !has_real_tools(&["kustomize"]) {
        return;
    }
    let sandbox = Case::named("export", "hooks").sandbox();
    sandbox.run("render").exits(0);
    let printed = sandbox.run("export flux --source oci://registry.example/shop").exits(0).stdout;
    let dir = "rendered/default/jobs";
    let files = Vec::from_iter(sandbox.snapshot(dir).into_keys());
    let file = json!({"resources": files, "patches": objects(&printed)[1]["spec"]["patches"]});
    sandbox.write(&format!("{dir}/kustomization.yaml"), file.to_string());
    let built = Run::of(&mut sandbox.program("kustomize", &format!("build {dir}"))).exits(0);
    let job = |metadata, spec| json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec});
    let marks =
        json!({"helm.sh/hook": "pre-upgrade", "kustomize.toolkit.fluxcd.io/force": "enabled"});
    assert_eq!(
        objects(&built.stdout),
        [
            job(
                json!({"name": "sweep", "namespace": "default"}),
                json!({"ttlSecondsAfterFinished": 90})
            ),
            job(
                json!({"name": "migrate", "namespace": "shop", "annotations": marks}),
                json!({"backoffLimit": 1})
            ),
        ]
    );
}
