//! What a deletion would take along.

use super::*;

fn claim(metadata: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {metadata}}},
          spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}"
    )
}

fn child_of(site: &Site, name: &str, parent: &str) -> String {
    let parent = site.get(parent).unwrap();
    let reference = json!({"apiVersion": parent["apiVersion"], "kind": parent["kind"],
        "name": parent["metadata"]["name"], "uid": parent["metadata"]["uid"]});
    format!("{name}, ownerReferences: [{reference}]")
}

#[test]
#[ignore = "needs cluster"]
fn an_object_that_was_there_before_is_deleted_only_once_adopted() {
    let site = Site::in_namespace("found");
    site.kubectl("create configmap theirs");
    site.declare(&[("app", "", &[NAMESPACE, &config_map("theirs", ""), &config_map("ours", "")])]);
    site.run("apply").exits(0);
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
    site.run("destroy --yes")
        .exits(0)
        .prints("keep    Namespace found (drench neither made nor adopted it)");
    assert_eq!(site.names("configmaps"), "theirs");

    site.declare(&[("app", "", &[&config_map("theirs", "")])]);
    site.run("apply --adopt").exits(0);
    site.run("destroy --yes").exits(0).prints("Destroyed: 1 object");
    assert_eq!(site.names("configmaps"), "");
}

#[test]
#[ignore = "needs cluster"]
fn a_namespace_or_definition_stays_for_what_nobody_declared_and_for_what_cannot_be_seen() {
    let site = Site::new("holder");
    let _apis = Cluster::keep_apis_up();
    site.declare(&[(
        "app",
        "",
        &[NAMESPACE, &definition("Oven", &["v1"], 1), &config_map("ours", "")],
    )]);
    site.run("apply").exits(0);
    site.until_served();
    let child = config_map(&child_of(&site, "child", "configmap ours"), "");
    site.send("create", &[&child, &custom("Oven", "v1", "by-hand", 1)]);
    site.run("destroy")
        .exits(2)
        .prints("keep    Namespace holder (it holds Oven `holder/by-hand`, which stays)")
        .prints("ovens.holder.example (it holds Oven `holder/by-hand`, which stays)");

    site.kubectl("delete ovens.NAME.example by-hand");
    for status in [403, 500] {
        let blind = Server::proxy(&site.cluster.plain_host, move |request| {
            if request.path.contains("/secrets") { Fault::Status(status) } else { Fault::None }
        });
        site.run(&format!("destroy {}", site.via(&blind))).prints("holder (it may hold secrets: ");
    }
    site.run("destroy --yes").exits(0).prints("Destroyed: 3 objects");
}

#[test]
#[ignore = "needs cluster"]
fn what_arrives_in_a_namespace_during_the_run_keeps_it() {
    let site = Site::new("latecomer");
    let _apis = Cluster::keep_apis_up();
    site.declare(&[("app", "", &[NAMESPACE, &config_map("ours", "")])]);
    site.run("apply").exits(0);
    let cluster = site.cluster;
    let proxy = Server::proxy(&cluster.plain_host, move |request| {
        if request.is("DELETE", "/configmaps/ours") {
            cluster.kubectl("create secret generic late -n latecomer").exits(0);
        }
        Fault::None
    });
    site.run(&format!("destroy --yes {}", site.via(&proxy))).exits(0).says("it holds Secret");
    assert_eq!(site.get("namespace NAME").unwrap()["status"]["phase"], "Active");
}

#[test]
#[ignore = "needs cluster"]
fn whatever_owns_a_claim_needs_consent_and_stays_if_the_claim_must() {
    let site = Site::in_namespace("stateful");
    let rest = [definition("Oven", &["v1"], 1), config_map("a", ""), config_map("b", "")];
    let rest = ("rest", "", &rest.each_ref().map(String::as_str)[..]);
    let set = deployment("db", 1).replace("Deployment", "StatefulSet");
    let set =
        set.replace("replicas: 1", "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}");
    site.declare(&[rest, ("data", "", &[&set, &custom("Oven", "v1", "big", 1)])]);
    site.run("apply").exits(0);
    site.send("create", &[&claim(&child_of(&site, "trays", "ovens.NAME.example big"))]);

    site.declare(&[rest]);
    site.run("apply --prune")
        .exits(2)
        .says("deleting StatefulSet `stateful/db` destroys")
        .says("deleting Oven `stateful/big` destroys");
    site.kubectl("annotate pvc trays helm.sh/resource-policy=keep");
    site.run("apply --prune --allow-destructive")
        .exits(0)
        .prints("keep    Oven stateful/big (it holds PersistentVolumeClaim `stateful/trays`")
        .prints("1 destroyed");
}

#[test]
#[ignore = "needs cluster"]
fn force_replaces_no_definition_under_the_objects_of_others() {
    let site = Site::in_namespace("rescoped");
    let crd = definition("Oven", &["v1"], 1);
    site.declare(&[("app", "", &[&crd])]);
    site.run("apply").exits(0);
    site.until_served();
    site.send("create", &[&custom("Oven", "v1", "by-hand", 1)]);
    site.declare(&[("app", "apply: {force: true}", &[&crd.replace("Namespaced", "Cluster")])]);
    site.run("apply --allow-destructive").exits(2).says("cannot be replaced: it holds Oven");
}

#[test]
#[ignore = "needs cluster"]
fn claims_and_namespaces_are_seen_through_any_number_of_owners() {
    let site = Site::in_namespace("dynasty");
    let _apis = Cluster::keep_apis_up();
    let tenants = definition("Tenant", &["v1"], 1).replace("Namespaced", "Cluster");
    let rest = [tenants, config_map("a", ""), config_map("b", ""), config_map("c", "")];
    let rest = ("rest", "", &rest.each_ref().map(String::as_str)[..]);
    let owners = [&*custom("Tenant", "v1", "big", 1), &custom("Tenant", "v1", "small", 1)];
    site.declare(&[rest, ("data", "", &[owners[0], owners[1], &deployment("web", 1)])]);
    site.run("apply").exits(0);
    let kept = "annotations: {helm.sh/resource-policy: keep}";
    let home = child_of(&site, "dynasty-big", "tenants.NAME.example big");
    site.send("create", &[&NAMESPACE.replace("NAME", &home)]);
    site.cluster.kubectl("create secret generic by-hand -n dynasty-big").exits(0);
    site.send("create", &[&config_map(&child_of(&site, "link", "tenants.NAME.example small"), "")]);
    site.send("create", &[&claim(&child_of(&site, "trays", "configmap link"))]);
    site.send(
        "create",
        &[&claim(&format!("{}, {kept}", child_of(&site, "tins", "deployment web")))],
    );

    site.declare(&[rest]);
    site.run("apply --prune")
        .exits(2)
        .says("deleting Tenant `small` destroys")
        .prints("Tenant big (it holds Secret `dynasty-big/by-hand`, which stays)")
        .prints("Deployment dynasty/web (it holds PersistentVolumeClaim `dynasty/tins`");
}
