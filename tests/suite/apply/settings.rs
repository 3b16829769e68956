//! The fields of `apply`, and Flux's switches on single objects.

use super::*;

fn switched(name: &str, switch: &str) -> String {
    format!("{name}, annotations: {{kustomize.toolkit.fluxcd.io/{switch}}}")
}

#[test]
#[ignore = "needs cluster"]
fn force_replaces_for_immutable_fields_only() {
    let site = Site::in_namespace("force");
    let forced = "apply: {force: true}";
    site.declare(&[("app", "", &[&job("migrate", "i:1")])]);
    site.run("apply").exits(0);
    let first = uid(site.get("job migrate"));

    site.declare(&[("app", "", &[&job("migrate", "i:2")])]);
    site.run("apply").exits(2).says("field is immutable").says("`apply.force: true`");
    site.declare(&[("app", forced, &[&job("migrate", "i:2").replace("Never", "Always")])]);
    site.run("apply").exits(2).says("restartPolicy");
    // As an update, all that is wrong is that the selector changes.
    let unselected = job("migrate", "i:1")
        .replace("spec: {template", "spec: {completionMode: Indexed, parallelism: 2, template");
    site.declare(&[("app", forced, &[&unselected])]);
    site.run("apply").exits(2);
    assert_eq!(uid(site.get("job migrate")), first);

    site.declare(&[("app", forced, &[&job("migrate", "i:2")])]);
    site.run("apply").exits(0).prints("replace Job force/migrate [ACCEPTED]");
    let second = uid(site.get("job migrate"));
    assert_ne!(second, first);
    site.declare(&[("app", "", &[&job(&switched("migrate", "force: enabled"), "i:3")])]);
    site.run("apply").exits(0);
    assert_ne!(uid(site.get("job migrate")), second);
}

#[test]
#[ignore = "needs cluster"]
fn force_needs_consent_where_claims_go_with_the_object() {
    let site = Site::in_namespace("claims");
    let declare = |app: &str| {
        let set = deployment("db", 1).replace("Deployment", "StatefulSet").replace("app: a", app);
        let retention = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}";
        site.declare(&[("app", "apply: {force: true}", &[&set.replace("replicas: 1", retention)])]);
    };
    declare("app: a");
    site.run("apply").exits(0);
    declare("app: b");
    site.run("apply").exits(2).says("replacing StatefulSet `claims/db` destroys");
    site.run("apply --allow-destructive").exits(0).says("replaced StatefulSet");
}

#[test]
#[ignore = "needs cluster"]
fn switches_leave_single_objects_alone() {
    let site = Site::in_namespace("switches");
    let declare = |data: &str| {
        let names = [
            "paused".into(),
            switched("seeded", "ssa: IfNotPresent"),
            switched("absent", "ssa: Ignore"),
        ];
        let objects = names.map(|metadata| config_map(&metadata, data));
        site.declare(&[("app", "", &objects.each_ref().map(String::as_str))]);
    };
    declare("a: one");
    site.run("apply").exits(0).prints("skip    ConfigMap switches/absent");
    site.kubectl("annotate configmap paused kustomize.toolkit.fluxcd.io/reconcile=disabled");
    declare("a: two");
    site.run("apply")
        .exits(0)
        .prints("skip    ConfigMap switches/paused")
        .prints("0 added, 0 changed");
    assert_eq!(site.kubectl("get configmaps -o jsonpath={.items[*].data.a}").stdout, "one one");
    site.run("destroy --yes").exits(0);
    assert_eq!(site.names("configmaps"), "paused");
}

#[test]
#[ignore = "needs cluster"]
fn health_checks_and_their_rules_hold_up_the_next_manifest() {
    let site = Site::in_namespace("health");
    let checks = "apply: {healthChecks: [{apiVersion: NAME.example/v1, kind: Oven, name: big}],
        healthCheckExprs: [{apiVersion: NAME.example/v1, kind: Oven,
          current: 'status.heat > 200', failed: 'status.heat < 0'}]}";
    let oven = [&*definition("Oven", &["v1"], 1), &*custom("Oven", "v1", "big", 1)];
    site.declare(&[("oven", checks, &oven), ("bread", "", &[&config_map("bread", "")])]);
    let mut running = site.start("apply");
    running.until("waiting for `oven` to be ready");
    site.set_status("ovens.NAME.example big", json!({"heat": -1}));
    running.finish().exits(2).says("`failed` is true");
    assert_eq!(site.names("configmaps"), "");
    site.set_status("ovens.NAME.example big", json!({"heat": 220}));
    site.run("apply").exits(0).prints("1 added");
}

#[test]
#[ignore = "needs cluster"]
fn a_manifest_acts_as_its_service_account() {
    let site = Site::in_namespace("acting");
    let rights = [
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: menus},
          rules: [{apiGroups: [''], resources: [configmaps], verbs: [get, create, patch]}]}",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: menus},
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: menus},
          subjects: [{kind: ServiceAccount, name: baker, namespace: NAME}]}",
    ];
    let (acting, menu) =
        ("apply: {serviceAccountName: baker, namespace: NAME}", config_map("menu", ""));
    site.declare(&[("rights", "", &rights), ("app", acting, &[&menu])]);
    site.run("plan --default-service-account nobody")
        .exits(2)
        .says("system:serviceaccount:drench:nobody");
    site.run("apply")
        .exits(0)
        .prints("ConfigMap acting/menu [NOT SUBMITTED] waits for Role acting/menus");

    site.declare(&[("rights", "", &rights), ("app", acting, &[])]);
    site.run("apply --prune").exits(2).says("\"system:serviceaccount:acting:baker\" cannot delete");
    assert_eq!(site.names("configmaps"), "menu");
}

#[test]
#[ignore = "needs cluster"]
fn a_manifest_goes_to_the_cluster_of_its_kubeconfig() {
    let site = Site::in_namespace("remote");
    let far = "apply: {kubeConfig: {secretRef: {name: far}}, namespace: NAME}";
    let [here, there, gone] = ["here", "there", "gone"].map(|name| config_map(name, ""));
    site.declare(&[("near", "", &[&here]), ("far", far, &[&there, &gone])]);
    site.run("apply").exits(2).says("Secret `remote/far` does not exist");

    // The same server by another address, so each sweep also finds the other manifest's objects.
    let proxy = Server::proxy(&site.cluster.plain_host, |_| Fault::None);
    let kubeconfig = Cluster::kubeconfig_via(&site.sandbox, &proxy.host);
    site.kubectl(&format!("create secret generic far --from-file=value={}", kubeconfig.display()));
    site.run("apply").exits(0);
    site.declare(&[("near", "", &[&here]), ("far", far, &[&there])]);
    site.run("apply --prune").exits(0).prints("0 added, 0 changed, 1 destroyed");
    assert_eq!(site.names("configmaps"), "here there");
    assert_eq!(writes(&proxy), ["DELETE gone", "PATCH gone", "PATCH there"]);
}

#[test]
#[ignore = "needs cluster"]
fn an_object_that_moves_within_a_far_cluster_survives_a_narrowed_run() {
    let site = Site::in_namespace("afar");
    // Objects that name no namespace go to another one there than here.
    let kubeconfig = Cluster::kubeconfig_via(&site.sandbox, &site.cluster.plain_host);
    let mut config: Value = serde_json::from_slice(&std::fs::read(&kubeconfig).unwrap()).unwrap();
    config["contexts"][0]["context"]["namespace"] = site.name.into();
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    site.kubectl(&format!("create secret generic far --from-file=value={}", kubeconfig.display()));
    let far = "apply: {prune: true, kubeConfig: {secretRef: {name: far}}, namespace: NAME}";
    let [moves, stays] = ["moves", "stays"].map(|name| config_map(name, ""));
    site.declare(&[("a", far, &[&moves, &stays])]);
    site.cluster.run(&site.sandbox, "apply rendered/default").exits(0);
    site.declare(&[("a", far, &[&stays]), ("b", far, &[&moves])]);
    site.cluster.run(&site.sandbox, "apply rendered/default -m a").exits(0);
    assert_eq!(site.names("configmaps"), "moves stays");
}

#[test]
#[ignore = "needs cluster"]
fn a_manifest_that_leaves_keeps_its_objects_while_state_cannot_be_read() {
    let site = Site::in_namespace("later-state");
    let [same, other, kept] = ["same", "other", "kept"].map(|name| config_map(name, ""));
    let rest = ("rest", "", &[&*same, &*other][..]);
    site.declare(&[rest, ("leaving", "apply: {prune: true}", &[&kept])]);
    site.run("apply").exits(0);
    let state = "get configmaps -n drench -l drench/state-of=later-state.default -o name";
    let names = site.cluster.kubectl(state).exits(0).stdout;
    let name = names.lines().next().unwrap();
    let later = serde_json::json!({"data": {"_metadata": r#"{"format": 2}"#}});
    site.cluster.kubectl(&format!("patch -n drench {name} -p '{later}'")).exits(0);
    site.declare(&[rest]);
    let run = site.run("apply --prune").exits(0).says("a later drench wrote this State");
    run.prints("ConfigMap later-state/kept (its manifest may have been suspended)");
    assert_eq!(site.names("configmaps"), "kept other same");
}

#[test]
#[ignore = "needs cluster"]
fn a_manifest_that_leaves_while_suspended_keeps_its_objects() {
    let site = Site::in_namespace("handed");
    let [same, other, kept] = ["same", "other", "kept"].map(|name| config_map(name, ""));
    let rest = ("rest", "", &[&*same, &*other][..]);
    let apply_with = |fields| {
        site.declare(&[rest, ("leaving", fields, &[&kept])]);
        site.run("apply").exits(0);
    };
    apply_with("apply: {prune: true}");
    apply_with("apply: {prune: true, suspend: true}");
    site.declare(&[rest]);
    for command in ["apply --prune", "apply --prune", "destroy --yes"] {
        site.run(command).exits(0).prints("ConfigMap handed/kept (its manifest was suspended)");
    }
    assert_eq!(site.names("configmaps"), "kept");

    apply_with("apply: {prune: true}");
    site.declare(&[rest]);
    site.run("apply").exits(0).prints("1 destroyed");
}

#[test]
#[ignore = "needs cluster"]
fn force_knows_each_way_of_saying_immutable() {
    let site = Site::in_namespace("phrases");
    for version in 1..3 {
        let objects = [
            format!(
                "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: NAME}}, provisioner: a.example/v{version}}}"
            ),
            format!(
                "{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: NAME}}, value: {version}}}"
            ),
            format!(
                "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{{name: c{version}, image: i}}]}}}}"
            ),
        ];
        site.declare(&[("app", "apply: {force: true}", &objects.each_ref().map(String::as_str))]);
        site.run("apply").exits(0).prints(if version == 1 { "3 added" } else { "3 changed" });
    }
}
