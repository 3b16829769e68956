//! What waits for what.

use super::*;

#[test]
#[ignore = "needs cluster"]
fn a_namespace_a_large_crd_and_its_resource_go_together() {
    let site = Site::new("together");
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
#[ignore = "needs cluster"]
fn a_late_rejection_stops_every_further_write() {
    let site = Site::new("late");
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
#[ignore = "needs cluster"]
fn a_pod_waits_for_what_admission_looks_up() {
    let site = Site::in_namespace("lookups");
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
#[ignore = "needs cluster"]
fn a_webhook_is_given_time_to_start() {
    let site = Site::in_namespace("webhook");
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
#[ignore = "needs cluster"]
fn a_dependent_waits_for_health_and_a_failure_holds_up_no_other() {
    let site = Site::in_namespace("layers");
    let [old, menu, side] = ["old", "menu", "side"].map(|name| config_map(name, ""));
    let last = config_map("last", "");
    site.declare(&[("side", "", &[&old, &side, &menu]), ("db", "", &[&last])]);
    site.run("apply").exits(0);
    site.declare(&[
        ("app", "dependsOn: [db]", &[&menu, &config_map("card", "")]),
        ("db", "", &[&deployment("db", 1)]),
        ("side", "", &[&side]),
    ]);
    site.run("apply --prune --wait --timeout 100ms").exits(2).says("Deployment `layers/db`");
    assert_eq!(
        site.names("configmaps"),
        "last menu side",
        "`menu` has moved, and `db` prunes nothing"
    );
    site.run("status")
        .exits(0)
        .prints("Missing  ConfigMap layers/card\n")
        .prints("NotReady Deployment layers/db (")
        .prints("Status: 2 of 4 ready\n");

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
    assert_eq!(site.names("configmaps"), "card menu side");
    site.run("status").exits(0).prints("Status: 4 of 4 ready\n");
}

#[test]
#[ignore = "needs cluster"]
fn a_misspelt_field_is_rejected_and_not_dropped() {
    let site = Site::in_namespace("misspelt");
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

#[test]
#[ignore = "needs cluster"]
fn a_kind_that_an_operator_makes_is_awaited_and_any_other_is_refused() {
    let site = Site::in_namespace("operated");
    let (operator, oven) = (deployment("operator", 1), custom("Oven", "v1", "big", 1));
    site.declare(&[("operator", "", &[&operator]), ("ovens", "", &[&oven])]);
    site.run("apply").exits(2).says("name that manifest in `dependsOn`");
    site.declare(&[("operator", "", &[&operator]), ("ovens", "dependsOn: [operator]", &[&oven])]);
    let mut running = site.start("apply");
    running.until("waiting for the server to have the kind Oven");
    site.send("create", &[&definition("Oven", &["v1"], 1)]);
    running.finish().exits(0).prints("2 added");
    site.run("plan").exits(0);

    site.run("apply -m ovens --wait --timeout 50ms")
        .exits(2)
        .says("no operator has written its status");
    site.set_status("ovens.NAME.example big", json!({"heat": 1}));
    site.run("apply -m ovens --wait").exits(0);
}

#[test]
#[ignore = "needs cluster"]
fn a_crash_loop_of_the_present_revision_ends_a_wait() {
    let site = Site::in_namespace("crashing");
    site.declare(&[("app", "", &[&deployment("db", 1).replace("Deployment", "StatefulSet")])]);
    site.run("apply").exits(0);
    let owner = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": uid(site.get("sts db"))});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "c", "image": "i"}]},
        "metadata": {"name": "db-0", "labels": {"app": "a", "controller-revision-hash": "old"}, "ownerReferences": [owner]}});
    site.send("create", &[&pod.to_string()]);
    let container = json!({"name": "c", "image": "i", "imageID": "", "ready": false, "restartCount": 3,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    site.set_status("pod db-0", json!({"phase": "Running", "containerStatuses": [container]}));
    let revision = |name| {
        site.set_status(
            "sts db",
            json!({"observedGeneration": 1, "replicas": 1, "updateRevision": name}),
        )
    };
    revision("new");
    site.run("apply --wait --timeout 50ms").exits(2).says("still not ready");
    revision("old");
    site.run("apply --wait")
        .exits(2)
        .says("`db-0`, container `c` is in CrashLoopBackOff, after exit code 137 (OOMKilled)");
}
