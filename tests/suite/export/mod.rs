//! `drench export`, on the cases in `fixtures/export`.

mod cluster;

use drench::Manifest;
use serde_json::{Value, json};

use crate::harness::{Case, Goldens, Run, Sandbox};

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
fn as_flux_builds(case: &str, manifest: &str) -> Vec<Value> {
    let sandbox = Case::named("export", case).sandbox();
    sandbox.run("render").exits(0);
    let export = format!("export flux --source oci://registry.example/shop -m {manifest}");
    let printed = objects(&sandbox.run(&export).exits(0).stdout);
    let dir = format!("rendered/default/{}", printed[1]["spec"]["path"].as_str().unwrap());
    let files = Vec::from_iter(sandbox.snapshot(&dir).into_keys());
    let file = json!({"resources": files, "patches": printed[1]["spec"]["patches"]});
    sandbox.write(&format!("{dir}/kustomization.yaml"), file.to_string());
    objects(&Run::of(&mut sandbox.program("kustomize", &format!("build {dir}"))).exits(0).stdout)
}

#[test]
#[ignore = "needs kustomize"]
fn the_patches_keep_flux_from_pruning_what_helm_would_not_delete() {
    let built = as_flux_builds("releases", "hr.flux-system.operator");
    let verdict = |object: &Value| {
        let metadata = &object["metadata"];
        let switch = &metadata["annotations"]["kustomize.toolkit.fluxcd.io/prune"];
        json!([object["kind"], metadata["name"], switch])
    };
    assert_eq!(
        Value::from_iter(built.iter().map(verdict)),
        json!([
            ["Namespace", "ovens", "disabled"],
            ["CustomResourceDefinition", "ovens.bakery.example", "disabled"],
            ["ConfigMap", "menu", null],
            ["ConfigMap", "recipes", "disabled"],
        ])
    );
}

#[test]
#[ignore = "needs kustomize"]
fn the_patches_change_hook_jobs_and_missing_namespaces_and_nothing_else() {
    let job = |metadata, spec| json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec});
    let marks =
        json!({"helm.sh/hook": "pre-upgrade", "kustomize.toolkit.fluxcd.io/force": "enabled"});
    assert_eq!(
        as_flux_builds("hooks", "jobs"),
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

#[test]
fn an_object_that_helm_keeps_and_argo_cd_would_prune_is_told_of() {
    let warns = |prune: bool, marks: &str| {
        let sandbox = Sandbox::with(&format!(
            "-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {{name: shop}}
spec: {{manifests: [{{name: a, type: yaml, path: a.yaml, apply: {{prune: {prune}}}}}]}}
-- a.yaml --
apiVersion: v1
kind: Namespace
metadata: {{name: a, annotations: {{helm.sh/resource-policy: keep, {marks}}}}}
"
        ));
        let run = sandbox.run("export argocd --source oci://registry.example/shop").exits(0);
        run.stderr.contains("despite `helm.sh/resource-policy: keep`")
    };
    assert!(warns(true, ""));
    assert!(!warns(false, "") && !warns(true, "argocd.argoproj.io/sync-options: Prune=false"));
}
