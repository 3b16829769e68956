//! What is deleted, and what never is.

use super::*;

#[test]
#[ignore = "needs cluster"]
fn children_that_inherit_the_label_are_never_pruned() {
    let site = Site::in_namespace("heirs");
    site.declare(&[("app", "", &[&config_map("parent", "")])]);
    site.run("apply").exits(0);
    let parent = site.get("configmap parent").unwrap()["metadata"].take();
    let child = |metadata| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string()
    };
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": parent["uid"], "controller": true});
    let labelled = child(
        json!({"name": "labelled", "labels": parent["labels"], "annotations": parent["annotations"]}),
    );
    let cloned = child(
        json!({"name": "cloned", "labels": parent["labels"], "annotations": parent["annotations"],
        "managedFields": parent["managedFields"], "ownerReferences": [reference]}),
    );
    site.send("create --field-manager=operator", &[&labelled, &cloned]);
    assert!(site.get("configmap cloned").unwrap().to_string().contains(r#""manager":"drench""#));
    assert_eq!(site.run("plan --prune").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn an_object_that_moves_between_manifests_and_versions_is_kept() {
    let site = Site::in_namespace("moves");
    let (old, new) = (definition("Oven", &["v1"], 1), definition("Oven", &["v1", "v2"], 1));
    site.declare(&[("crds", "", &[&old]), ("a", "", &[&custom("Oven", "v1", "big", 1)])]);
    site.run("apply").exits(0);
    let before = uid(site.get("ovens.NAME.example big"));

    site.declare(&[
        ("crds", "", &[&new]),
        ("a", "", &[]),
        ("b", "", &[&custom("Oven", "v2", "big", 1)]),
    ]);
    assert_eq!(site.run("plan --prune -m a").exits(0).stdout, NOTHING);
    site.run("apply --prune").exits(0).prints("Applied: 0 added, 2 changed, 0 destroyed");
    let live = site.get("ovens.NAME.example big").unwrap();
    assert_eq!(live["metadata"]["annotations"]["drench/manifest"], "b");
    assert_eq!(live["metadata"]["uid"], before);
    assert_eq!(site.run("plan --prune").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn a_narrowed_run_prunes_only_its_selection() {
    let site = Site::in_namespace("narrow");
    let [a, b, c, d, e] = ["a", "b", "c", "d", "e"].map(|name| config_map(name, ""));
    site.declare(&[
        ("one", "tags: [x]", &[&a, &b]),
        ("two", "", &[&c, &d]),
        ("three", "tags: [x]", &[&e]),
    ]);
    site.run("apply").exits(0);
    site.declare(&[("one", "tags: [x]", &[&a]), ("two", "", &[&c])]);

    site.run("apply").exits(0).prints("orphan  ConfigMap narrow/e (`--prune` destroys it)");
    site.run("plan").exits(1).prints("3 to destroy");
    site.run("apply --prune").exits(2).says("this deletes most of the environment: 3 of 5 objects");
    assert_eq!(site.names("configmaps"), "a b c d e");
    site.run("apply --prune --tags x").exits(0);
    assert_eq!(site.names("configmaps"), "a c d e");
    site.run("destroy --yes -m one").exits(0);
    assert_eq!(site.names("configmaps"), "c d e");
    site.run("apply --prune --allow-destructive").exits(0);
    assert_eq!(site.names("configmaps"), "a c");
}

#[test]
#[ignore = "needs cluster"]
fn what_holds_data_goes_only_with_consent() {
    let site = Site::new("consent");
    let _apis = Cluster::keep_apis_up();
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk},
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let (spare, crd) = (NAMESPACE.replace("NAME", "NAME-spare"), definition("Oven", &["v1"], 1));
    let stay = ["a", "b", "c"].map(|name| config_map(name, ""));
    let stay = stay.each_ref().map(String::as_str);
    site.declare(&[("base", "", &[NAMESPACE, &spare, &crd, claim]), ("app", "", &stay)]);
    site.run("apply").exits(0);

    site.declare(&[("app", "", &[stay[0], stay[1], stay[2], &config_map("d", "")])]);
    site.run("apply --prune")
        .exits(2)
        .prints("keep    Namespace consent (it holds ConfigMap `consent/a`, which stays)")
        .says("deleting Namespace `consent-spare` destroys all that it holds")
        .says("deleting PersistentVolumeClaim `consent/disk`")
        .says("deleting CustomResourceDefinition `ovens.consent.example`");
    assert_eq!(site.names("configmaps,persistentvolumeclaims"), "a b c disk");

    let applied = site.run("apply --prune --allow-destructive").exits(0).prints("3 destroyed");
    in_order(
        &applied.stderr,
        &["created ConfigMap", "destroyed PersistentVolumeClaim", "destroyed Namespace"],
    );
    assert_eq!(site.get("namespace NAME").unwrap()["status"]["phase"], "Active");
    assert!(
        site.get("pvc disk").is_none_or(|claim| claim["metadata"]["deletionTimestamp"].is_string())
    );
}

#[test]
#[ignore = "needs cluster"]
fn prune_and_deletion_policy_outlive_their_manifest() {
    let site = Site::in_namespace("policies");
    let [auto, never, left, firm, rest] =
        ["auto", "never", "left", "firm", "rest"].map(|name| config_map(name, ""));
    let pinned = config_map("pinned, labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}", "");
    site.declare(&[
        ("auto", "apply: {prune: true}", &[&auto, &pinned]),
        ("never", "apply: {prune: false}", &[&never]),
        ("left", "apply: {prune: true, deletionPolicy: Orphan}", &[&left]),
        ("firm", "apply: {prune: false, deletionPolicy: WaitForTermination}", &[&firm]),
        ("rest", "", &[&rest]),
    ]);
    site.run("apply").exits(0);

    site.declare(&[("rest", "apply: {suspend: true, prune: true}", &[&config_map("new", "")])]);
    site.run("apply")
        .exits(0)
        .prints("keep    ConfigMap policies/never (`prune: false`)")
        .says("`rest` is suspended");
    assert_eq!(site.names("configmaps"), "left never pinned rest");
    site.run("plan --prune").exits(0).prints("keep    ConfigMap policies/left").prints(NOTHING);
    site.run("destroy --yes").exits(0).prints("Destroyed: 0 objects");
}

#[test]
#[ignore = "needs cluster"]
fn an_object_that_is_being_deleted_is_made_again_once_it_has_gone() {
    let site = Site::in_namespace("lingers");
    site.declare(&[("app", "", &[&config_map("menu, finalizers: [NAME.example/hold]", "")])]);
    site.run("apply").exits(0);
    let before = uid(site.get("configmap menu"));
    site.run("destroy --yes --wait --timeout 100ms").exits(2).says("lingers.example/hold");

    let mut running = site.start("apply");
    running.until("waiting for the old ConfigMap");
    site.kubectl(r#"patch configmap menu --type=merge -p {"metadata":{"finalizers":null}}"#);
    running.finish().exits(0).prints("1 added");
    assert_ne!(uid(site.get("configmap menu")), before);
}

#[test]
#[ignore = "needs cluster"]
fn a_tree_that_lacks_some_manifests_does_not_prune_them() {
    let site = Site::in_namespace("partial");
    let [a, b, c] = ["a", "b", "c"].map(|name| config_map(name, ""));
    let prunes = "apply: {prune: true}";
    site.declare(&[("one", prunes, &[&a, &b]), ("two", prunes, &[&c])]);
    site.run("apply").exits(0);
    let apply = |source: &str| {
        site.cluster.run(&site.sandbox, &format!("apply {source} -n partial")).exits(0)
    };

    site.sandbox.run("render -m one -o fresh").exits(0);
    apply("fresh/default --prune").prints("0 destroyed");
    apply("one.yaml --name partial").prints("orphan  ConfigMap partial/c");

    // The environment is suspended as `two` leaves it.
    site.declare(&[("one", prunes, &[&a, &b])]);
    let suspended = "  environments: {default: {apply: {suspend: true}}}\n";
    site.sandbox.write("drench.yaml", site.sandbox.read("drench.yaml") + suspended);
    site.sandbox.run("render").exits(0);
    site.run("apply --prune").exits(0);
    site.run("destroy --yes").exits(0);
    assert_eq!(site.names("configmaps"), "a b c");
}

#[test]
#[ignore = "needs cluster"]
fn a_namespace_or_crd_stays_while_another_owner_has_something_in_it() {
    let site = Site::new("landlord");
    let _apis = Cluster::keep_apis_up();
    site.declare(&[("base", "", &[NAMESPACE, &definition("Oven", &["v1"], 1)])]);
    site.run("apply").exits(0);
    site.until_served();
    let oven = custom("Oven", "v1", "big, namespace: default", 1);
    site.sandbox.write("guest.yaml", site.own(&[config_map("menu", ""), oven].join("\n---\n")));
    let guest = |command: &str| {
        let arguments = format!("{command} guest.yaml --name lodger -n landlord");
        site.cluster.run(&site.sandbox, &arguments).exits(0);
    };
    guest("apply");

    site.declare(&[("base", "", &[])]);
    site.run("apply --prune").exits(2).says("the source has no objects");
    for command in ["apply --prune --allow-destructive", "destroy --yes"] {
        site.run(command)
            .exits(0)
            .prints("keep    Namespace landlord (it holds ConfigMap `landlord/menu`, which stays)")
            .prints("ovens.landlord.example (it holds Oven `default/big`, which stays)");
    }
    guest("plan");
    guest("destroy --yes");
    site.run("destroy --yes").exits(0).prints("Destroyed: 2 objects");
}

#[test]
#[ignore = "needs cluster"]
fn the_marks_of_helm_and_argo_cd_and_a_label_set_by_hand_keep_an_object() {
    let site = Site::in_namespace("marked");
    let objects = [
        "argo, annotations: {argocd.argoproj.io/sync-options: 'Replace=true, Prune=false'}",
        "helm, annotations: {helm.sh/resource-policy: keep}",
        "plain",
    ];
    let objects = objects.map(|metadata| config_map(metadata, ""));
    site.declare(&[("app", "", &objects.each_ref().map(String::as_str))]);
    site.run("apply").exits(0);
    site.sandbox.write("theirs.yaml", config_map("theirs", ""));
    site.cluster.run(&site.sandbox, "apply theirs.yaml --name relabelled -n marked").exits(0);
    site.kubectl("label configmap theirs --overwrite drench/owner=NAME.default");

    site.run("destroy --yes").exits(0).prints("marked/helm (`helm.sh/resource-policy: keep`)");
    assert_eq!(site.names("configmaps"), "argo helm theirs");
}

#[test]
#[ignore = "needs cluster"]
fn an_object_that_is_served_as_two_kinds_is_no_orphan_of_the_second() {
    let site = Site::in_namespace("aliased");
    let event = "{apiVersion: v1, kind: Event, metadata: {name: opened},
        involvedObject: {kind: ConfigMap, name: menu, namespace: NAME}}";
    let menu = config_map("menu", "");
    site.declare(&[("a", "", &[&menu, event]), ("b", "", &[])]);
    site.run("apply").exits(0);
    site.declare(&[("a", "", &[&menu]), ("b", "", &[event])]);
    assert_eq!(site.run("plan --prune -m a").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn an_operator_stays_until_its_resource_is_finalized_however_often_the_run_is_repeated() {
    let site = Site::in_namespace("finalized");
    let oven = custom("Oven", "v1", "big, finalizers: [NAME.example/cool]", 1);
    let crd = definition("Oven", &["v1"], 1);
    site.declare(&[("app", "", &[&crd, &deployment("operator", 1), &oven])]);
    site.run("apply").exits(0);
    for _ in 0..2 {
        site.run("destroy --yes --timeout 100ms").exits(2).says("finalized.example/cool");
        assert_eq!(site.names("deployments"), "operator");
    }
    site.kubectl(
        r#"patch ovens.NAME.example big --type=merge -p {"metadata":{"finalizers":null}}"#,
    );
    site.run("destroy --yes").exits(0).prints("Destroyed: 2 objects");
}

#[test]
#[ignore = "needs cluster"]
fn the_environment_can_forbid_pruning_in_the_release_that_a_manifest_leaves() {
    let site = Site::in_namespace("forbidden");
    let render = |apply: &str, more: &str| {
        let manifests = format!("manifests: [{{name: a, type: yaml, path: a.yaml}}, {more}]");
        let files = ["a", "b", "c"].map(|name| (name, site.menu(name, 1)));
        let files = files.each_ref().map(|(name, text)| (*name, text.as_str()));
        site.render(
            &format!("environments: {{default: {{apply: {apply}}}}}\n  {manifests}"),
            &files,
        );
    };
    render(
        "{prune: true}",
        "{name: b, type: yaml, path: b.yaml}, {name: c, type: yaml, path: c.yaml, apply: {prune: true}}",
    );
    site.run("apply").exits(0);
    render("{prune: false}", "");
    site.run("apply --prune").exits(0).prints("keep    ConfigMap forbidden/b (`prune: false`)");
    assert_eq!(site.names("configmaps"), "a b");
}

#[test]
#[ignore = "needs cluster"]
fn a_manifest_that_leaves_runs_until_its_replacement_does() {
    let site = Site::in_namespace("renamed");
    let [a, b] = ["a", "b"].map(|name| config_map(name, ""));
    let rest = ("rest", "", &[&*a, &*b][..]);
    site.declare(&[rest, ("old", "", &[&deployment("old", 1)])]);
    site.run("apply").exits(0);
    site.declare(&[rest, ("new", "apply: {wait: true}", &[&deployment("new", 1)])]);
    for _ in 0..2 {
        site.run("apply --prune --timeout 50ms").exits(2).says("`old` is not pruned until `new`");
    }
    site.declare(&[rest, ("new", "", &[&deployment("new", 1)])]);
    site.run("apply --prune").exits(0);
    assert_eq!(site.names("deployments"), "new");
}

#[test]
#[ignore = "needs cluster"]
fn an_unchanged_release_reads_its_own_objects_afresh_and_finds_orphans_anywhere() {
    let site = Site::in_namespace("settled");
    site.kubectl("create namespace NAME-far");
    let (menu, far) = (config_map("menu", "a: b"), config_map("old, namespace: NAME-far", ""));
    let [a, b] = ["a", "b"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&menu, &a, &b, &far, &deployment("old", 1)])]);
    site.run("apply").exits(0);
    site.declare(&[("app", "", &[&menu, &a, &b])]);
    site.run("apply").exits(0);
    site.run("apply --prune").exits(0).prints("2 destroyed");

    site.kubectl(r#"patch configmap menu --type=merge -p {"data":{"a":"edited"}}"#);
    let proxy = Server::proxy(&site.cluster.plain_host, |_| Fault::None);
    site.run(&format!("apply {}", site.via(&proxy))).exits(0).prints("1 changed");
    let lists = proxy.requests().into_iter().filter(|it| it.path.contains("drench%2Fowner"));
    let fresh = lists.filter(|it| !it.path.contains("resourceVersion=0"));
    let paths = fresh.map(|it| it.path.split('?').next().unwrap().to_owned());
    // The kinds of other tests come and go meanwhile.
    let paths: Vec<_> = paths.filter(|path| path.starts_with("/api/v1/")).collect();
    assert_eq!(paths, ["/api/v1/namespaces/settled/configmaps"]);
}
