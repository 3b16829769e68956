//! The order of the parts of a `flux` manifest.

use super::*;

const PROJECT: &str = "\
-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: NAME}
spec:
  manifests:
    - {name: flux, type: flux, path: cluster}
    - {name: after, type: yaml, path: after.yaml, dependsOn: [flux]}
-- after.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: after}}
-- cluster/app.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: app
  prune: true
  healthChecks:
    - {apiVersion: v1, kind: ConfigMap, name: of-release, namespace: NAME}
    - {apiVersion: v1, kind: ConfigMap, name: of-operator, namespace: NAME}
-- app/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: NAME}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
-- chart/Chart.yaml --
{apiVersion: v2, name: chart, version: 1.0.0}
-- chart/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: of-release}}
";

#[test]
#[ignore = "needs cluster"]
fn a_kustomization_is_awaited_after_its_releases_and_before_what_depends_on_it() {
    let site = Site::in_namespace("emitting");
    site.sandbox.unpack(&site.own(PROJECT));
    site.sandbox.run("render").exits(0);
    let mut running = site.start("apply");
    running.until("`ks.flux-system.app`");
    assert!(site.get("configmap of-release").is_some());
    assert!(site.get("configmap after").is_none());
    site.kubectl("create configmap of-operator");
    running.finish().exits(0);
    assert!(site.get("configmap after").is_some());
    site.run("plan -m flux").exits(0).prints(NOTHING);
}

const RELEASE: &str = "\
-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: NAME}
spec:
  manifests: [{name: flux, type: flux, path: cluster}]
-- cluster/rest.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: rest, namespace: NAME}}
-- cluster/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ovens, namespace: NAME}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  install: {disableWaitForJobs: true}
  upgrade: {disableWaitForJobs: true, crds: Create}
-- chart/Chart.yaml --
{apiVersion: v2, name: chart, version: 1.0.0}
";

#[test]
#[ignore = "needs cluster"]
fn a_release_treats_its_definitions_and_jobs_as_helm_controller_does() {
    let site = Site::in_namespace("released");
    let sandbox = &site.sandbox;
    sandbox.unpack(&site.own(RELEASE));
    sandbox.write("chart/templates/job.yaml", job("endless", "i"));
    let minimum_after = |minimum| {
        sandbox.write("chart/crds/oven.yaml", site.own(&definition("Oven", &["v1"], minimum)));
        sandbox.run("render").exits(0);
        site.run("apply").exits(0);
        site.run("plan").exits(0);
        site.kubectl("get crd ovens.NAME.example -o jsonpath={..minimum}").stdout
    };
    assert_eq!([minimum_after(1), minimum_after(2)], ["1", "1"]);
    sandbox.write(
        "cluster/release.yaml",
        sandbox.read("cluster/release.yaml").replace("Create", "CreateReplace"),
    );
    assert_eq!(minimum_after(3), "3");

    std::fs::remove_file(sandbox.path("cluster/release.yaml")).unwrap();
    sandbox.run("render").exits(0);
    site.run("apply").exits(0).prints("keep    CustomResourceDefinition").prints("1 destroyed");
}
