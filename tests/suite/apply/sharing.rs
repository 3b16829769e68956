//! Fields that other actors look after.

use super::*;

const AUTOSCALER: &str =
    "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
    spec: {maxReplicas: 20, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}";

#[test]
#[ignore = "needs cluster"]
fn replicas_pass_to_an_autoscaler_and_come_back_once_it_has_gone() {
    let site = Site::in_namespace("scaled");
    let replicas_after = |web: &str| {
        site.declare(&[("app", "", &[web])]);
        site.run("apply").exits(0);
        site.run("plan").exits(0);
        site.get("deployment web").unwrap()["spec"]["replicas"].take()
    };
    assert_eq!(replicas_after(&deployment("web", 6)), 6);
    site.send("create", &[AUTOSCALER]);
    assert_eq!(replicas_after(&deployment("web", 6).replace("replicas: 6,", "")), 6);

    let patch = r#"--type merge -p {"spec":{"replicas":9}}"#;
    site.kubectl(&format!(
        "patch deployment web --subresource scale --field-manager kube-controller-manager {patch}"
    ));
    assert_eq!(replicas_after(&deployment("web", 2).replace("i:1", "i:2")), 9);
    site.run("state drift").exits(0);
    site.kubectl("delete hpa web");
    assert_eq!(replicas_after(&deployment("web", 2)), 2);
}

#[test]
#[ignore = "needs cluster"]
fn a_blank_that_another_fills_in_stays_filled() {
    let site = Site::in_namespace("injected");
    let webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
        metadata: {name: NAME}, webhooks: [{name: a.NAME.example, sideEffects: None,
          admissionReviewVersions: [v1], clientConfig: {caBundle: Cg==, url: 'https://127.0.0.1:1'}}]}";
    let blanks = config_map("blanks", "filled: '', edited: ''");
    site.declare(&[("app", "apply: {forceConflicts: true}", &[webhook, &blanks])]);
    site.run("apply").exits(0);
    let bundle =
        json!([{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]);
    site.kubectl(&format!("patch mutatingwebhookconfiguration NAME --type json -p '{bundle}'"));
    site.kubectl(
        r#"patch configmap blanks --field-manager an-operator -p {"data":{"filled":"x"}}"#,
    );
    site.kubectl(r#"patch configmap blanks -p {"data":{"edited":"x"}}"#);
    site.run("apply").exits(0).prints("0 added, 1 changed");
    assert_eq!(site.get("configmap blanks").unwrap()["data"], json!({"filled": "x", "edited": ""}));
    assert_eq!(
        site.kubectl("get mutatingwebhookconfiguration NAME -o jsonpath={..caBundle}").stdout,
        "Y2E="
    );
}

#[test]
#[ignore = "needs cluster"]
fn ignored_fields_are_set_on_creation_and_then_left_alone() {
    let site = Site::in_namespace("ignoring");
    let rules = "apply: {ignore: [{match: {kind: ConfigMap}, paths: [/data/seed, data.kept]},
        {paths: ['spec.template.spec.containers[name=c].image']}]}";
    let declare = |rules, version: u32| {
        let data = format!("seed: v{version}, kept: v{version}, other: v{version}");
        let web = deployment("web", version).replace("i:1", &format!("i:{version}"));
        site.declare(&[("app", rules, &[&config_map("menu", &data), &web])]);
    };
    declare(rules, 1);
    site.run("apply").exits(0);
    site.kubectl(r#"patch configmap menu -p {"data":{"seed":"grown"}}"#);
    site.kubectl("set image deployment/web c=i:9 --field-manager an-updater");
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
    declare(rules, 2);
    site.run("apply").exits(0).prints("2 changed");
    assert_eq!(
        site.get("configmap menu").unwrap()["data"],
        json!({"seed": "grown", "kept": "v1", "other": "v2"})
    );
    assert_eq!(site.kubectl("get deployment web -o jsonpath={..image}").stdout, "i:9");

    let project = site.sandbox.read("drench.yaml");
    site.sandbox.write("drench.yaml", project.replace("data.kept", "data.other"));
    site.sandbox.run("diff").exits(1).prints("data.other");
    site.sandbox.write("drench.yaml", project.replace("data.kept", "data..kept"));
    site.sandbox
        .run("render")
        .exits(2)
        .says("this is not the path of a field")
        .says("drench.yaml:");
}

#[test]
#[ignore = "needs cluster"]
fn a_value_set_by_hand_and_then_declared_goes_when_the_source_drops_it() {
    let site = Site::in_namespace("hotfixed");
    let apply = |data| {
        site.declare(&[("app", "", &[&config_map("menu", data)])]);
        site.run("apply").exits(0)
    };
    apply("a: one");
    site.kubectl(r#"patch configmap menu -p {"data":{"debug":"full","note":"mine"}}"#);
    apply("a: one, debug: full");
    apply("a: one").prints("    - data.debug: \"full\"\n");
    assert_eq!(site.get("configmap menu").unwrap()["data"], json!({"a": "one", "note": "mine"}));
}

#[test]
#[ignore = "needs cluster"]
fn a_default_that_the_new_spec_forbids_is_removed() {
    let site = Site::in_namespace("defaulted");
    let (web, db) =
        (deployment("web", 1), deployment("db", 1).replace("Deployment", "StatefulSet"));
    site.declare(&[("app", "", &[&web, &db])]);
    site.run("apply").exits(0);
    let web = web.replace("replicas: 1", "strategy: {type: Recreate}");
    let db = db.replace("replicas: 1", "updateStrategy: {type: OnDelete}");
    site.declare(&[("app", "", &[&web, &db])]);
    site.run("apply").exits(0).prints("- spec.strategy.rollingUpdate.maxSurge");
    assert_eq!(site.get("sts db").unwrap()["spec"]["updateStrategy"], json!({"type": "OnDelete"}));
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn a_replaced_workload_keeps_its_autoscalers_count() {
    let site = Site::in_namespace("rebuilt");
    let declare = |web: &str| site.declare(&[("app", "apply: {force: true}", &[web, AUTOSCALER])]);
    declare(&deployment("web", 2));
    site.run("apply").exits(0);
    let patch = r#"--type merge -p {"spec":{"replicas":12}}"#;
    site.kubectl(&format!(
        "patch deployment web --subresource scale --field-manager kube-controller-manager {patch}"
    ));
    let old = uid(site.get("deployment web"));
    for image in ["i:2", "i:3"] {
        declare(&deployment("web", 2).replace("app: a", "app: b").replace("i:1", image));
        site.run("apply").exits(0);
        assert_eq!(site.get("deployment web").unwrap()["spec"]["replicas"], 12);
    }
    assert_ne!(uid(site.get("deployment web")), old);
}

#[test]
#[ignore = "needs cluster"]
fn a_count_that_leaves_the_source_deletes_no_claims() {
    let site = Site::in_namespace("shrunk");
    let policy = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, selector";
    let set = deployment("db", 3).replace("Deployment", "StatefulSet").replace("selector", policy);
    site.declare(&[("app", "", &[&set])]);
    site.run("apply").exits(0);
    site.declare(&[("app", "", &[&set.replace("replicas: 3,", "")])]);
    site.run("apply").exits(2).says("scales to 1 and loses claims");
    site.declare(&[("app", "", &[&set.replace("replicas: 3", "replicas: 1")])]);
    site.run("apply").exits(0);
}
