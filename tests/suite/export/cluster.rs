//! What `export` prints, and the steps of `docs/guides/export.md`, on a real API server.
//!
//! The controllers do not run. Their CustomResourceDefinitions are not in this repository.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::objects;
use crate::harness::{Case, Cluster, Run, Sandbox, corpus};

const AS_FLUX: &str =
    "apply --server-side --force-conflicts --field-manager kustomize-controller -f -";

/// No package holds Argo CD's definitions.
const ARGO_CD: &str = "kustomize/real/argo-cd/manifests/crds/application-crd.yaml";

fn with_controller_kinds() -> &'static Cluster {
    static INSTALLED: OnceLock<()> = OnceLock::new();
    let cluster = Cluster::shared();
    INSTALLED.get_or_init(|| {
        let of_argo_cd = std::fs::read_to_string(corpus(ARGO_CD)).unwrap();
        let of_flux = Run::of(&mut Sandbox::new().program("flux", "install --export")).exits(0);
        let mut definitions = [objects(&of_flux.stdout), objects(&of_argo_cd)].concat();
        definitions.retain(|object| object["kind"] == "CustomResourceDefinition");
        for step in ["apply --server-side -f -", "wait --for condition=Established -f -"] {
            cluster.kubectl_with(step, &list(&definitions)).exits(0);
        }
        let namespace =
            |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let namespaces = ["flux-system", "argocd", "gitops", "tenant"].map(namespace);
        cluster.kubectl_with("apply --server-side -f -", &list(&namespaces)).exits(0);
    });
    cluster
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

#[test]
#[ignore = "needs cluster, flux, corpus"]
fn the_server_accepts_every_object_that_the_cases_print() {
    let cluster = with_controller_kinds();
    let mut printed = Vec::new();
    for case in Case::all("export") {
        let sandbox = case.sandbox();
        for command in case.commands("export").iter().filter(|line| line.starts_with("export")) {
            printed.extend(objects(&sandbox.run(command).stdout));
        }
    }
    let kinds: BTreeSet<&str> = printed.iter().map(|one| one["kind"].as_str().unwrap()).collect();
    assert_eq!(
        Vec::from_iter(kinds),
        ["Application", "Bucket", "GitRepository", "HelmRelease", "Kustomization", "OCIRepository"]
    );
    let strictly =
        "apply --server-side --force-conflicts --dry-run=server --validate=strict -o name -f -";
    let run = cluster.kubectl_with(strictly, &list(&printed)).exits(0);
    assert_eq!(run.stdout.lines().count(), printed.len());

    printed[0]["spec"]["prun"] = true.into();
    cluster.kubectl_with(strictly, &list(&printed[..1])).exits(1).says("prun");
}

#[test]
#[ignore = "needs cluster, flux, corpus"]
fn a_handover_from_flux_leaves_no_field_that_would_render_or_delete_again() {
    let cluster = with_controller_kinds();
    let sandbox = Case::named("export", "handover-flux").sandbox();
    // Under another manager than Flux's, as for an object that a chart or a person made.
    cluster.kubectl_with("apply -f -", &sandbox.read("cluster/sync.yaml")).exits(0);
    cluster.kubectl_with(AS_FLUX, &sandbox.read("apps/web.yaml")).exits(0);
    let all = |fields: &[&str]| {
        let run = cluster.kubectl("get kustomizations,helmreleases -A -o json").exits(0);
        let list: Value = serde_json::from_str(&run.stdout).unwrap();
        let row = |object: &Value| {
            let name = object["metadata"]["name"].as_str().unwrap().to_owned();
            (name, Value::from_iter(fields.iter().map(|it| object["spec"][it].clone())))
        };
        Value::from_iter(list["items"].as_array().unwrap().iter().map(row))
    };
    let take_step = |flags: &str| {
        let export = format!("export flux --source oci://registry.example/shop{flags}");
        let step = sandbox.run(&export).exits(0).stdout;
        cluster.kubectl_with(AS_FLUX, &step).exits(0);
        cluster.kubectl_with("replace -f -", &step).exits(0);
    };

    let suspend = r#"--field-manager flux --type merge -p '{"spec": {"suspend": true}}'"#;
    let names = "flux-system config apps vault";
    cluster.kubectl(&format!("patch kustomization {names} -n flux-system {suspend}")).exits(0);
    take_step(" --handover");
    assert_eq!(
        all(&["suspend", "prune", "deletionPolicy", "force", "path"]),
        json!({
            "flux-system": [null, false, "Orphan", false, "./ks.flux-system.flux-system"],
            "config": [null, false, "Orphan", false, "./ks.flux-system.config"],
            "shop-default-hr.default.web": [null, false, "Orphan", false, "./hr.default.web"],
            "apps": [true, false, "Orphan", false, "./apps"],
            "web": [true, null, null, null, null],
            "vault": [true, true, null, false, "./vault"],
        })
    );
    let rendering = all(&["namePrefix", "targetNamespace", "postBuild"]);
    assert_eq!(rendering["config"], json!([null, null, null]));

    cluster.kubectl("delete helmreleases,kustomizations -A -l drench/retired").exits(0);
    take_step("");
    assert_eq!(
        all(&["prune", "deletionPolicy", "force"]),
        json!({
            "flux-system": [true, "MirrorPrune", false],
            "config": [true, "MirrorPrune", true],
            "shop-default-hr.default.web": [true, "MirrorPrune", false],
            "vault": [true, null, false],
        })
    );
}

#[test]
#[ignore = "needs cluster, flux, corpus"]
fn a_handover_from_argo_cd_leaves_no_finalizer_and_no_old_source() {
    let cluster = with_controller_kinds();
    let sandbox = crate::harness::Sandbox::with(
        "-- argocd/web.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: gitops, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: shop
  destination: {server: 'https://kubernetes.default.svc', namespace: shop}
  syncPolicy: {automated: {prune: true}}
  sources: [{repoURL: 'https://git.example/shop.git', path: web}]
-- web/menu.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: menu}
",
    );
    cluster.kubectl_with("create -f -", &sandbox.read("argocd/web.yaml")).exits(0);
    sandbox.run("init --name shop").exits(0);
    let step =
        sandbox.run("export argocd --source oci://registry.example/shop --handover").exits(0);
    cluster.kubectl_with("replace -f -", &step.stdout).exits(0);
    let printed = &objects(&step.stdout)[0];
    let live = cluster.get("application web -n gitops").unwrap();
    assert_eq!(live["metadata"].get("finalizers"), None);
    assert_eq!(live["spec"], printed["spec"]);
    assert_eq!(live["spec"]["syncPolicy"]["automated"]["prune"], false);
}

#[test]
#[ignore = "needs cluster, helm"]
fn helm_forgets_a_release_whose_secrets_are_deleted_and_its_objects_stay() {
    let cluster = Cluster::shared();
    let sandbox = Case::named("export", "handover-flux").sandbox();
    let helm = |arguments: &str| {
        let mut helm = sandbox.program("helm", &format!("{arguments} -n cut-over"));
        Run::of(helm.env("KUBECONFIG", cluster.kubeconfig()).env("HOME", sandbox.path("home")))
    };
    helm("install web chart --create-namespace --set cake=lemon").exits(0);
    let before = cluster.get("configmap web -n cut-over").unwrap();
    cluster.kubectl("delete secret -n cut-over -l owner=helm,name=web").exits(0);
    helm("uninstall web").exits(1).says("not found");
    assert_eq!(cluster.get("configmap web -n cut-over"), Some(before));
}
