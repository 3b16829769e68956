//! What waits for what.

use super::*;

#[test]
fn a_namespace_a_large_crd_and_its_resource_go_together() {
    let Some(site) = Site::new("together") else { return };
    let described = format!(r#"{{"description":"{}","minimum""#, "oven ".repeat(160_000));
    let crd = definition("Oven", &["v1"], 1).replace(r#"{"minimum""#, &described);
    assert!(crd.len() > 800_000);
    site.declare(&[
        ("app", "", &[&custom("Oven", "v1", "big", 1)]),
        ("base", "", &[&crd, NAMESPACE]),
    ]);
    site.run("plan -m app")
        .exits(2)
        .says("the source has its definition, but this run leaves that out");
    let applied = site.run("apply").exits(0).prints(
        "Oven together/big [NOT SUBMITTED] waits for Namespace together, \
         CustomResourceDefinition ovens.together.example\n",
    );
    in_order(&applied.stderr, &["created CustomResourceDefinition", "created Oven"]);
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);

    // The old schema would refuse it.
    let (crd, idle) = (definition("Oven", &["v1"], 0), custom("Oven", "v1", "big", 0));
    site.declare(&[("base", "", &[&crd, NAMESPACE]), ("app", "", &[&idle])]);
    in_order(&site.run("apply").exits(0).stdout, &["big [NOT SUBMITTED]", "big [ACCEPTED]"]);
    assert_eq!(site.get("ovens.NAME.example big").unwrap()["spec"]["replicas"], 0);
}

#[test]
fn a_late_rejection_stops_every_further_write() {
    let Some(site) = Site::new("late") else { return };
    let elsewhere = config_map("late, namespace: default", "");
    site.declare(&[
        ("a", "", &[NAMESPACE, &elsewhere]),
        ("b", "", &[&config_map("Not_A_Name", "")]),
    ]);
    site.run("apply")
        .exits(2)
        .says("created Namespace late")
        .says("a lowercase RFC 1123 subdomain");
    assert_eq!(site.cluster.get("configmap late -n default"), None);
}

#[test]
fn a_pod_waits_for_what_admission_looks_up() {
    let Some(site) = Site::in_namespace("lookups") else { return };
    let pod = |name: &str, field: &str| {
        format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}, spec: {{{field},
              containers: [{{name: c, image: i}}]}}}}"
        )
    };
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: baker}}";
    let class =
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: NAME}, value: 1}";
    let (first, second) =
        (pod("a", "serviceAccountName: baker"), pod("b", "priorityClassName: NAME"));
    site.declare(&[("app", "", &[&first, &second, class])]);
    site.run("plan").exits(2).says("serviceaccount \"baker\" not found");
    site.declare(&[("app", "", &[&first, &second, class, account])]);
    site.run("apply")
        .exits(0)
        .prints("Pod lookups/a [NOT SUBMITTED] waits for ServiceAccount lookups/baker\n")
        .prints("Pod lookups/b [NOT SUBMITTED] waits for PriorityClass lookups\n");
    assert_eq!(site.names("pods"), "a b");
}

#[test]
fn a_webhook_is_given_time_to_start() {
    let Some(site) = Site::in_namespace("webhook") else { return };
    let webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
        metadata: {name: NAME}, webhooks: [{name: check.NAME.example, sideEffects: None,
          admissionReviewVersions: [v1], clientConfig: {service: {namespace: NAME, name: absent}},
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}},
          rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}";
    site.declare(&[("hook", "", &[webhook])]);
    site.run("apply").exits(0);
    while site.cluster.kubectl("create configmap probe -n webhook --dry-run=server").code == 0 {}

    site.declare(&[("hook", "", &[webhook]), ("app", "", &[&config_map("menu", "")])]);
    site.run("plan")
        .exits(1)
        .prints("ConfigMap webhook/menu [NOT SUBMITTED] (the server gave no verdict)")
        .says("warning: the server gives no verdict on a dry run");
    site.run("apply --timeout 1ms").exits(2).says("failed calling webhook");
    let mut running = site.start("apply");
    running.until("waiting for a webhook to answer");
    site.kubectl("delete validatingwebhookconfiguration NAME");
    running.finish().exits(0).prints("ConfigMap webhook/menu [ACCEPTED]");
    assert_eq!(site.names("configmaps"), "menu");
}

#[test]
fn a_dependent_waits_for_health_and_a_failure_prunes_nothing() {
    let Some(site) = Site::in_namespace("layers") else { return };
    let [old, menu, side] = ["old", "menu", "side"].map(|name| config_map(name, ""));
    site.declare(&[("side", "", &[&old, &side])]);
    site.run("apply").exits(0);
    site.declare(&[
        ("app", "dependsOn: [db]", &[&menu]),
        ("db", "", &[&deployment("db", 1)]),
        ("side", "", &[&side]),
    ]);
    site.run("apply --prune --wait --timeout 100ms").exits(2).says("Deployment `layers/db`");
    assert_eq!(site.names("configmaps"), "old side");
    site.run("status")
        .exits(0)
        .prints("Missing  ConfigMap layers/menu\n")
        .prints("NotReady Deployment layers/db (")
        .prints("Status: 1 of 3 ready\n");

    let mut running = site.start("apply --prune --wait");
    running.until("to be ready");
    let conditions = json!([
        {"type": "Available", "status": "True"},
        {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
    ]);
    site.set_status(
        "deployment db",
        json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1,
            "availableReplicas": 1, "conditions": conditions}),
    );
    running.finish().exits(0);
    assert_eq!(site.names("configmaps"), "menu side");
    site.run("status").exits(0).prints("Status: 3 of 3 ready\n");
}

#[test]
fn a_misspelt_field_is_rejected_and_not_dropped() {
    let Some(site) = Site::in_namespace("misspelt") else { return };
    let crd = definition("Oven", &["v1"], 1);
    site.declare(&[("app", "", &[&crd])]);
    site.run("apply").exits(0);
    let web = deployment("web", 1).replace("resources:", "resorces:");
    let oven = custom("Oven", "v1", "big", 1).replace("replicas:", "replcas:");
    site.declare(&[(
        "app",
        "",
        &[&crd, &web, &oven, &custom("Oven", "v1", "small, lables: {}", 1)],
    )]);
    let refused = site.run("apply").exits(2);
    for field in ["resorces", "replcas", "lables"] {
        assert!(refused.stderr.contains(&format!(".{field}: field not declared")), "{refused}");
    }
}
