//! `drench export`, on the cases in `fixtures/export`.

mod argocd;
mod cluster;

use serde_json::{Value, json};

use crate::applicationsets::objects;
use crate::harness::{Case, Goldens, Run, Sandbox};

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
fn an_application_prunes_nothing_while_it_would_prune_what_helm_keeps() {
    let prunes = |marks: &str| {
        let sandbox = Sandbox::with(&format!(
            "-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {{name: shop}}
spec:
  environments: {{default: {{apply: {{prune: true}}}}}}
  delivery: {{argocd: {{metadata: {{name: both}}}}}}
  manifests: [{{name: a, type: yaml, path: a.yaml}}, {{name: b, type: yaml, path: b.yaml}}]
-- a.yaml --
{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}
-- b.yaml --
{{apiVersion: v1, kind: Namespace, metadata: {{name: b, annotations: {{{marks}}}}}}}
"
        ));
        let run = sandbox.run("export argocd --source oci://registry.example/shop").exits(0);
        let prunes = objects(&run.stdout)[0]["spec"]["syncPolicy"]["automated"]["prune"] == true;
        assert_eq!(run.stderr.contains("automated pruning is off"), !prunes, "{run}");
        prunes
    };
    let kept = |options| {
        format!("helm.sh/resource-policy: keep, argocd.argoproj.io/sync-options: '{options}'")
    };
    assert!(prunes("") && prunes(&kept("Replace=true, Prune=false")));
    assert!(!prunes("helm.sh/resource-policy: keep") && !prunes(&kept("Prune=true")));
}

#[test]
fn a_handover_that_may_change_how_an_application_applies_says_so() {
    let warns = |options: &str| {
        let sandbox = Sandbox::with(&format!(
            "-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {{name: shop}}
spec:
  delivery: {{argocd: {{metadata: {{name: old}}, spec: {{syncPolicy: {{syncOptions: [{options}]}}}}}}}}
  manifests: [{{name: a, type: yaml, path: a.yaml}}]
-- a.yaml --
{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}
"
        ));
        let run = sandbox.run("export argocd --source oci://registry.example/shop --handover");
        let run = run.exits(0);
        [run.stderr.contains("server-side"), run.stdout.contains("ServerSideApply=true")]
    };
    assert_eq!(warns("CreateNamespace=true"), [true, true]);
    assert_eq!(warns("ServerSideApply=true"), [false, true]);
    assert_eq!(warns("ServerSideApply=false"), [false, false]);
}
