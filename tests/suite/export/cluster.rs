//! What `export` prints, and the steps of `docs/export.md`, on a real API server.
//!
//! The controllers do not run. Their CustomResourceDefinitions are not in this repository.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::objects;
use crate::harness::{Case, Cluster, Run, Sandbox, has_real_tools, repository};

const AS_FLUX: &str =
    "apply --server-side --force-conflicts --field-manager kustomize-controller -f -";

fn with_controller_kinds() -> Option<&'static Cluster> {
    static INSTALLED: OnceLock<()> = OnceLock::new();
    let named = std::env::var_os("DRENCH_CONTROLLER_CRDS").map(PathBuf::from);
    let beside = Some(repository("../shared/corpus/controller-crds")).filter(|dir| dir.is_dir());
    let Some(dir) = named.or(beside) else {
        eprintln!(
            "skipped: DRENCH_CONTROLLER_CRDS names no directory of Flux's and Argo CD's CRDs"
        );
        return None;
    };
    let cluster = Cluster::shared()?;
    INSTALLED.get_or_init(|| {
        let dir = dir.display();
        cluster.kubectl(&format!("apply --server-side -f '{dir}'")).exits(0);
        cluster.kubectl(&format!("wait --for condition=Established -f '{dir}'")).exits(0);
        let namespace =
            |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let namespaces = ["flux-system", "argocd", "gitops", "tenant"].map(namespace);
        cluster.kubectl_with("apply --server-side -f -", &list(&namespaces)).exits(0);
    });
    Some(cluster)
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn live(cluster: &Cluster, object: &Value) -> Value {
    let run = cluster.kubectl_with("get -o json -f -", &object.to_string()).exits(0);
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn the_server_accepts_every_object_that_the_cases_print() {
    let Some(cluster) = with_controller_kinds() else { return };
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
fn a_handover_from_flux_leaves_no_field_that_would_render_or_delete_again() {
    let Some(cluster) = with_controller_kinds() else { return };
    let sandbox = Case::named("export", "handover-flux").sandbox();
    for file in ["cluster/sync.yaml", "apps/web.yaml"] {
        cluster.kubectl_with(AS_FLUX, &sandbox.read(file)).exits(0);
    }
    let suspend = r#"--field-manager flux --type merge -p '{"spec": {"suspend": true}}'"#;
    cluster
        .kubectl(&format!("patch kustomization flux-system config apps -n flux-system {suspend}"))
        .exits(0);
    let step = sandbox.run("export flux --source oci://registry.example/shop --handover").exits(0);
    cluster.kubectl_with(AS_FLUX, &step.stdout).exits(0);

    let mut seen = Vec::new();
    for printed in objects(&step.stdout).iter().filter(|one| one["kind"] != "OCIRepository") {
        let spec = live(cluster, printed)["spec"].clone();
        let name = printed["metadata"]["name"].as_str().unwrap().to_owned();
        if printed["kind"] == "Kustomization" {
            assert_eq!([&spec["prune"], &spec["force"]], [false, false], "{name}");
            assert_eq!(spec["deletionPolicy"], "Orphan", "{name}");
        }
        if spec["sourceRef"]["kind"] == "OCIRepository" {
            let left = ["namePrefix", "targetNamespace", "postBuild"].map(|field| spec.get(field));
            assert_eq!(left, [None; 3], "{name}");
        }
        seen.push(format!("{name}{}", if spec["suspend"] == true { " (suspended)" } else { "" }));
    }
    seen.sort();
    assert_eq!(
        seen,
        [
            "apps (suspended)",
            "config (suspended)",
            "flux-system (suspended)",
            "shop-default-hr.default.web",
            "web (suspended)"
        ]
    );
}

#[test]
fn a_handover_from_argo_cd_leaves_no_finalizer_and_no_old_source() {
    let Some(cluster) = with_controller_kinds() else { return };
    let sandbox = Case::named("init-argocd", "helm").sandbox();
    cluster.kubectl_with("create -f -", &sandbox.read("argocd/web.yaml")).exits(0);
    sandbox.run("init --name shop").exits(0);
    let step =
        sandbox.run("export argocd --source oci://registry.example/shop --handover").exits(0);
    cluster.kubectl_with("replace -f -", &step.stdout).exits(0);
    let printed = &objects(&step.stdout)[0];
    let live = live(cluster, printed);
    assert_eq!(live["metadata"].get("finalizers"), None);
    assert_eq!(live["spec"], printed["spec"]);
    assert_eq!(live["spec"]["syncPolicy"]["automated"]["prune"], false);
}

#[test]
fn helm_forgets_a_release_whose_secrets_are_deleted_and_its_objects_stay() {
    let Some(cluster) = Cluster::shared().filter(|_| has_real_tools(&["helm"])) else { return };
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
