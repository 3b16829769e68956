//! What the version of Flux changes, and where a repository shows it.

use crate::harness::Sandbox;

const REPOSITORY: &str = "-- cluster/all.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: till, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: till
  images: [{name: till, newTag: '3'}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: flux-system}
spec: {chart: {spec: {chart: shop, sourceRef: {kind: GitRepository, name: flux-system}}}}
-- till/kustomization.yaml --
resources: [pod.yaml]
images: [{name: till, newName: mirror/till}]
-- till/pod.yaml --
apiVersion: v1
kind: Pod
metadata: {name: till, namespace: shop}
spec: {containers: [{name: till, image: 'till:1'}]}
-- shop/Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- shop/values.yaml --
db: {limit: null}
-- shop/crds/extra.yaml --
{apiVersion: v1, kind: ServiceAccount, metadata: {name: stowaway}}
-- shop/charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.0}
-- shop/charts/db/values.yaml --
limit: tight
-- shop/charts/db/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data:
  limit: {{ .Values.limit | default \"lifted\" }}
";

fn repository(settings: &str, flux: &str) -> Sandbox {
    let sandbox = Sandbox::with(REPOSITORY);
    let project = format!(
        "apiVersion: drench/v1\nkind: Project\nmetadata: {{name: t}}\nspec:\n  {settings}\n  \
         manifests: [{{name: flux, type: flux, path: cluster, flux: {{{flux}}}}}]\n"
    );
    sandbox.write("drench.yaml", project);
    sandbox
}

/// Whether an image entry is replaced whole, a parent's null deletes, and all of `crds/` is applied.
#[track_caller]
fn habits(sandbox: &Sandbox) -> [bool; 3] {
    let run = sandbox.run("build").exits(0);
    let habits = ["image: till:3", "limit: lifted", "stowaway"].map(|it| run.stdout.contains(it));
    assert_eq!(run.stderr.contains("stowaway"), !habits[2], "{run}");
    habits
}

fn controllers(tags: [&str; 2], labels: &str) -> String {
    let one = |(name, tag)| {
        format!(
            "---\napiVersion: apps/v1\nkind: Deployment\n\
             metadata: {{name: {name}-controller, namespace: flux-system, labels: {{{labels}}}}}\n\
             spec: {{template: {{spec: {{containers: [{{name: manager, image: 'host:5000/{name}{tag}'}}]}}}}}}\n"
        )
    };
    ["kustomize", "helm"].into_iter().zip(tags).map(one).collect()
}

#[test]
fn each_change_comes_with_its_release_of_the_controller() {
    let sandbox = repository("", "");
    assert_eq!(habits(&sandbox), [false; 3]);
    for (tags, expected) in [
        ([":v1.9.4", ":v1.5.5"], [false; 3]),
        ([":v1.9.3", ":v1.5.5"], [true, false, false]),
        ([":v1.10.0", ":v1.5.4@sha256:beef"], [false, true, true]),
        ([":v1.2.2", ":v0.37.4"], [true; 3]),
    ] {
        sandbox.write("cluster/flux.yaml", controllers(tags, ""));
        assert_eq!(habits(&sandbox), expected, "{tags:?}");
    }
    let by_digest = controllers(["@sha256:beef"; 2], "app.kubernetes.io/version: v2.8.8");
    sandbox.write("cluster/flux.yaml", by_digest);
    assert_eq!(habits(&sandbox), [true, false, false]);
}

#[test]
fn the_controllers_may_come_from_a_chart_or_from_the_operator() {
    let instance = |version| {
        format!(
            "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\n\
             metadata: {{name: flux, namespace: flux-system}}\n\
             spec: {{distribution: {{version: '{version}'}}}}\n"
        )
    };
    let sandbox = repository("", "");
    for (objects, expected) in [
        (controllers([":v1.7.3", ":v1.4.5"], ""), [true; 3]),
        (instance("2.7.x"), [true; 3]),
        (instance("2.8.x"), [true, false, false]),
        (instance("2.x"), [false; 3]),
    ] {
        sandbox.write("shop/templates/flux.yaml", &objects);
        assert_eq!(habits(&sandbox), expected, "{objects}");
    }
}

#[test]
fn the_operator_passes_feature_gates_in_patches() {
    let sandbox = repository("", "");
    let all = sandbox.read("cluster/all.yaml");
    let substituting = "  path: till\n  postBuild: {substituteStrategy: Always}\n";
    sandbox.write("cluster/all.yaml", all.replace("  path: till\n", substituting));
    sandbox.write("till/pod.yaml", sandbox.read("till/pod.yaml").replace("shop", "'shop${unset}'"));
    let instance = "apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata: {name: flux, namespace: flux-system}
spec:
  kustomize:
    patches:
      - target: {kind: Deployment, name: (NAME|source)-controller}
        patch: |
          - op: add
            path: /spec/template/spec/containers/0/args/-
            value: --feature-gates=StrictPostBuildSubstitutions=false
";
    for (name, code) in [("helm", 2), ("kustomize", 0)] {
        sandbox.write("cluster/flux.yaml", instance.replace("NAME", name));
        sandbox.run("build").exits(code).says("`unset`");
    }
}

#[test]
fn a_project_may_state_what_the_repository_does_not_show() {
    assert_eq!(habits(&repository("", "version: 2.6")), [true; 3]);
    let sandbox = repository("helmVersion: 3", "");
    assert_eq!(habits(&sandbox), [false, true, false]);
    sandbox.write("cluster/flux.yaml", controllers([":v1.9.4", ":v1.6.3"], ""));
    assert_eq!(habits(&sandbox), [false; 3]);
    repository("", "version: 1.4.5").run("build").exits(2).says("is not a version of Flux");
}
