//! ApplicationSets against what the real Argo CD makes of them.
//!
//! A case is a repository with `argocd/set.yaml`, and any clusters in `argocd/clusters.yaml`.

mod servers;

use drench::Manifest;
use serde_json::Value;

use crate::harness::{Case, Goldens, Run, Sandbox};

/// In a case, this is the case's own repository.
pub const URL: &str = "https://git.example/deploy.git";

const CLUSTERS: &str = "argocd/clusters.yaml";

pub fn objects(text: &str) -> Vec<Value> {
    let manifest: Manifest = text.parse().unwrap();
    manifest.resources().iter().map(|object| object.to_typed().unwrap()).collect()
}

/// The Applications that drench makes of the case's set, or its errors. It keeps them as objects,
/// so that their sources need not exist.
pub fn generated(sandbox: &Sandbox, answers: &str) -> Result<Vec<Value>, String> {
    let clusters = if sandbox.path(CLUSTERS).exists() { CLUSTERS } else { "" };
    let project = format!(
        "apiVersion: drench/v1
kind: Project
metadata: {{name: shop}}
spec:
  manifests:
    - name: argocd
      type: argocd
      path: argocd/set.yaml
      allowEmpty: true
      argocd:
        self: {URL}
        version: 3.4.3
        keep: {{kind: Application}}
        standIns: [{clusters}]
        generators:
{}",
        String::from_iter(answers.lines().map(|line| format!("          {line}\n")))
    );
    sandbox.write("drench.yaml", project);
    match sandbox.run("build") {
        Run { code: 0, stdout, .. } => Ok(objects(&stdout)),
        Run { code: 2, stderr, .. } => Err(stderr),
        other => panic!("{other}"),
    }
}

/// In the form that `scripts/record-goldens` gives them.
pub fn comparable(applications: Vec<Value>) -> String {
    let part = |it: Value| serde_json::json!({"metadata": it["metadata"], "spec": it["spec"]});
    let mut all: Vec<Value> = applications.into_iter().map(part).collect();
    all.iter_mut().for_each(drop_unset);
    all.sort_by_key(|it| it["metadata"]["name"].as_str().map(str::to_owned));
    format!("{:#}\n", Value::from(all))
}

/// Go cannot tell a field that is absent from one that is empty, except among a user's own keys.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(fields) => fields.retain(|key, field| {
            if !["labels", "annotations", "valuesObject"].contains(&key.as_str()) {
                drop_unset(field);
            }
            !["null", "false", "0", "\"\"", "[]", "{}"].contains(&field.to_string().as_str())
        }),
        _ => {}
    }
}

fn cases(failing: bool) -> Vec<Case> {
    let all = Case::all("applicationset").into_iter();
    all.filter(|case| case.name.starts_with("error-") == failing).collect()
}

#[test]
fn every_case_gives_the_golden_applications_of_argo_cd() {
    Goldens::recorded("applicationset").check(&cases(false), |case| {
        let mut all = generated(&case.sandbox(), "")?;
        // The `argocd` command does not print it.
        for metadata in all.iter_mut().flat_map(|it| it["metadata"].as_object_mut()) {
            assert_eq!(metadata.remove("namespace"), Some("argocd".into()));
        }
        Ok(comparable(all))
    });
}

#[test]
fn every_case_that_argo_cd_refuses_fails_with_its_golden_message() {
    Goldens::made_by_drench("applicationset-errors").check(&cases(true), |case| {
        generated(&case.sandbox(), "").map_or_else(Ok, |made| Err(comparable(made)))
    });
}

#[test]
fn every_project_gives_its_golden_transcript() {
    Goldens::made_by_drench("applicationset-projects")
        .check(&Case::all("applicationset-projects"), |case| {
            Ok(case.sandbox().transcript(&case.commands("build")))
        });
}

#[test]
fn the_lines_for_an_unanswered_generator_can_be_pasted() {
    for kind in ["pullRequest", "scmProvider", "clusterDecisionResource", "plugin"] {
        let sandbox = Sandbox::with(&format!(
            "-- argocd/set.yaml --
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: '1e3', namespace: argocd}}
spec: {{generators: [{kind}: {{}}], template: {{metadata: {{name: one}}}}}}
"
        ));
        let told = generated(&sandbox, "").unwrap_err();
        let lines = told.split_once("\ngenerators:\n").expect(&told).1.split("\n\n").next();
        assert_eq!(generated(&sandbox, lines.unwrap()).unwrap().len(), 1);
    }
}

#[test]
fn a_set_that_is_too_large_fails_at_its_line() {
    let list = |key: &str| {
        let elements = Vec::from_iter((0..120).map(|at| format!("{{{key}: '{at}'}}"))).join(", ");
        format!("{{list: {{elements: [{elements}]}}}}")
    };
    let matrix =
        |a: &str, b: &str, rest: &str| format!("{{matrix: {{generators: [{a}, {b}]}}{rest}}}");
    let none = ", selector: {matchLabels: {b: none}}";
    for (generator, name, complaint) in [
        (matrix(&list("a"), &list("b"), ""), "x", "more than 10000 Applications"),
        (matrix(&list("a"), &matrix(&list("b"), &list("c"), none), ""), "x", "100000 combinations"),
        (
            list("a"),
            "{{ $mb := repeat 1000000 .a }}{{ range until 110 }}{{ $mb }}{{ end }}",
            "100 MiB",
        ),
    ] {
        let sandbox = Sandbox::with(&format!(
            "-- argocd/set.yaml --
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: large, namespace: argocd}}
spec: {{goTemplate: true, generators: [{generator}], template: {{metadata: {{name: '{name}'}}}}}}
"
        ));
        let told = generated(&sandbox, "").unwrap_err();
        assert!(told.contains(complaint) && told.contains("argocd/set.yaml:4"), "{told}");
    }
}
