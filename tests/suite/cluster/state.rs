//! State, its commands, and taking over from Tazuna.

use serde_json::{Value, json};

use super::Site;
use crate::harness::Server;

const TWO: &str =
    "manifests: [{name: a, type: yaml, path: a.yaml}, {name: b, type: yaml, path: b.yaml}]";

impl Site {
    fn stored(&self) -> Vec<Value> {
        let listed =
            self.cluster.get(&format!("cm -n drench -l drench/state-of={}.default", self.name));
        listed.and_then(|list| list["items"].as_array().cloned()).unwrap_or_default()
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --format json")).stdout).unwrap()
    }
}

#[test]
#[ignore = "needs cluster"]
fn state_records_what_was_applied_and_sync_applies_what_differs() {
    let site = Site::in_namespace("state-sync");
    let (a, b) = (site.menu("a", 1), site.menu("b", 1));
    site.render(TWO, &[("a", &(a + &site.menu("old", 1))), ("b", &b)]);
    site.run("state list").exits(0).prints("a: no State");
    site.run("state diff").exits(1).prints("State: 3 added, 0 modified, 0 removed");
    site.run("state sync").exits(0).prints("3 added");
    site.run("state diff").exits(0);

    // SHA-256 of {"apiVersion":"v1","data":{"v":"1"},"kind":"ConfigMap","metadata":{"name":"b","namespace":"state-sync"}}
    let hash = "22672c6591c996fc24c126a29a75ba5e8c7c23d46f68169ffbc498b3467ebc5d";
    let before = site.stored();
    assert_eq!(
        before[1]["data"]["b____v1__ConfigMap__state-sync__b"],
        json!({"contentHash": hash}).to_string()
    );
    let listed = site.run("state list -m b").exits(0).prints("b: 1 object, synced by drench at 2");
    assert!(
        listed.stdout.ends_with(&format!("Z\n  {hash} b//v1/ConfigMap/state-sync/b\n")),
        "{listed}"
    );
    site.run("apply").exits(0);
    assert_eq!(site.stored(), before);

    site.render(TWO, &[("a", &(site.menu("a", 2) + &site.menu("new", 1)))]);
    let expected = "added       a//v1/ConfigMap/state-sync/new\nmodified    a//v1/ConfigMap/state-sync/a\n\
        removed     a//v1/ConfigMap/state-sync/old\nState: 1 added, 1 modified, 1 removed\n";
    assert_eq!(site.run("state diff").exits(1).stdout, expected);
    site.kubectl(r#"patch cm b -p '{"data": {"v": "7"}}'"#);
    site.run("state sync").exits(0).prints("1 added, 1 changed, 0 destroyed");
    assert_eq!(["a", "b", "old"].map(|name| site.version(name)), [Some(2), Some(7), Some(1)]);
    site.run("state sync --prune").exits(0).prints("0 added, 0 changed, 1 destroyed");

    site.render("manifests: [{name: a, type: yaml, path: a.yaml}]", &[]);
    let removed =
        json!([{"manifest": "b", "type": "removed", "key": "b//v1/ConfigMap/state-sync/b"}]);
    assert_eq!(site.json("state diff")["differences"], removed);
    site.run("state diff -m a").exits(0);
    site.run("state sync --prune").exits(0).prints("1 destroyed");
    assert_eq!(site.stored().len(), 1);
    site.run("destroy --yes").exits(0);
    assert_eq!(site.stored().len(), 0);
}

#[test]
#[ignore = "needs cluster"]
fn a_second_sync_gets_past_no_test_or_wait_that_the_first_failed() {
    let site = Site::in_namespace("state-gates");
    let spec = "manifests:
  - name: a
    type: yaml
    path: a.yaml
    tests:
    - {type: exist-nonexist, minConsecutiveFailureCount: 1,
       existNonExist: {resource: {apiVersion: v1, kind: Secret}, namespace: NAME, name: proof, shouldExist: true}}
  - name: b
    type: yaml
    path: b.yaml
    dependsOn: [a]
    apply: {healthCheckExprs: [{apiVersion: v1, current: 'false'}]}";
    site.render(spec, &[("a", &site.menu("a", 1)), ("b", &site.menu("b", 1))]);
    for _ in 0..2 {
        site.run("state sync").exits(2).says("Secret `state-gates/proof` exists failed");
    }
    assert_eq!(site.version("b"), None);
    site.kubectl("create secret generic proof");
    for _ in 0..2 {
        site.run("state sync --wait --timeout 50ms").exits(2).says("`current` is false");
    }
}

#[test]
#[ignore = "needs cluster"]
fn sync_marks_the_objects_of_a_manifest_that_is_to_be_kept() {
    let site = Site::in_namespace("state-keep");
    site.render(TWO, &[("a", &site.menu("a", 1)), ("b", &site.menu("b", 1))]);
    site.run("state sync").exits(0);
    site.render(&TWO.replace("b.yaml", "b.yaml, apply: {prune: false}"), &[]);
    site.run("state diff").exits(1).prints("modified    b//v1/ConfigMap/state-keep/b");
    site.run("state sync").exits(0).prints("1 changed");
    site.run("state diff").exits(0);
    site.render("manifests: [{name: a, type: yaml, path: a.yaml}]", &[]);
    site.run("state sync --prune").exits(0).prints("0 destroyed");
    assert_eq!(site.version("b"), Some(1));
}

#[test]
#[ignore = "needs cluster"]
fn drift_is_in_declared_fields_whoever_changed_them() {
    let site = Site::in_namespace("state-drift");
    let rest = "
{apiVersion: v1, kind: Secret, metadata: {name: till, namespace: NAME}, stringData: {pin: 'hunter2'}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: NAME}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: NAME}, spec: {hard: {cpu: 0.5}}}";
    let spec = format!("{TWO}\n  secrets: {{allowPlaintext: ['*/till']}}");
    site.render(&spec, &[("a", &(site.menu("a", 1) + &site.menu("gone", 1))), ("b", rest)]);
    site.run("apply").exits(0);
    site.kubectl(
        r#"patch cm a -p '{"data": {"extra": "x"}, "metadata": {"labels": {"team": "x"}}}'"#,
    );
    assert_eq!(site.run("state drift").exits(0).stdout, "Drift: 0 drifted, 0 missing\n");

    site.kubectl(r#"patch cm a --field-manager an-operator -p '{"data": {"v": "7"}}'"#);
    site.kubectl(r#"patch secret till -p '{"stringData": {"pin": "swordfish"}}'"#);
    site.kubectl("delete cm gone");
    let run = site.run("state drift").exits(1).prints("Drift: 2 drifted, 1 missing");
    let run =
        run.prints("live-drifted ConfigMap state-drift/a\n").prints("data.v").prints("data.pin");
    let run = run.prints("live-missing ConfigMap state-drift/gone\n");
    for hidden in ["extra", "hunter2", "aHVudGVyMg", "swordfish", "c3dvcmRmaXNo"] {
        assert!(!run.to_string().contains(hidden), "{run}");
    }
    let first = &site.json("state drift -m a")["drift"][0];
    assert_eq!(first["changes"], json!([{"path": "data.v", "old": "7", "new": "1"}]));
    site.run("state diff").exits(0);
    assert_eq!(site.version("a"), Some(7));
}

#[test]
#[ignore = "needs cluster"]
fn a_generated_secret_is_always_synced_and_leaves_no_hash() {
    let site = Site::in_namespace("state-secret");
    let spec = "providers: [{name: file, type: envfile, envfile: {path: .env}}]
  manifests: [{name: creds, type: genesissecret, path: creds.yaml}]";
    let creds = "spec: {provider: file, secrets: [{items: {PIN: {mapTo: pin}}}],
      outputs: [{kubernetesSecret: {namespace: NAME, name: till}}]}";
    site.render(spec, &[("creds", creds)]);
    for (pin, encoded) in [("1234", "MTIzNA=="), ("5678", "NTY3OA==")] {
        site.sandbox.write(".env", format!("PIN={pin}\n"));
        site.run("state sync").exits(0);
        assert_eq!(site.get("secret till").unwrap()["data"]["pin"], encoded);
    }
    assert_eq!(site.stored()[0]["data"]["creds____v1__Secret__state-secret__till"], "{}");
    site.run("state diff").exits(0).prints("always-sync creds//v1/Secret/state-secret/till");
}

/// Applying thousands of objects would be slow, so the proxy only pretends to.
#[test]
#[ignore = "needs cluster"]
fn a_large_record_is_sharded_and_a_damaged_one_is_noticed() {
    let site = Site::in_namespace("state-shards");
    let upstream = &site.cluster.plain_host;
    let proxy =
        Server::start(move |request| match request.is("PATCH", "/namespaces/state-shards/") {
            true => crate::harness::Reply::ok(request.body.clone()),
            false => request.send_to(upstream),
        });
    // The first names give keys that are too long for a ConfigMap.
    let name = |at: usize| format!("n{at}{}", "x".repeat(if at < 5 { 250 } else { 200 }));
    let run = |count: usize, command: &str| {
        let menus: String = (0..count).map(|at| site.menu(&name(at), 1)).collect();
        site.sandbox.write("many.yaml", menus);
        site.run_exactly(&format!("{command} many.yaml --name state-shards {}", site.via(&proxy)))
    };
    run(950, "apply").exits(0);
    let stored = site.stored();
    assert_eq!(stored.len(), 2);
    run(950, "state diff").exits(0);

    site.cluster
        .kubectl(&format!(
            "-n drench delete cm {}",
            stored[1]["metadata"]["name"].as_str().unwrap()
        ))
        .exits(0);
    run(1, "state list").exits(0).prints("(incomplete or edited)");
    run(1, "apply").exits(0);
    run(1, "state diff").exits(0);
    assert_eq!(site.stored().len(), 1);
}

#[test]
#[ignore = "needs cluster"]
fn tazunas_objects_are_adopted_in_place_and_its_records_stay() {
    let site = Site::in_namespace("state-tazuna");
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'state-tazuna:read'}}\n";
    let job = "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j, namespace: state-tazuna}, spec: {template:
        {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}\n";
    let applied = format!(
        "{role}{}{}",
        site.menu("a", 1).replace("'1'", "'1', stale: x"),
        site.menu("other", 1)
    );
    site.cluster.kubectl_with("apply --server-side --field-manager tazuna -f -", &applied).exits(0);
    site.cluster.kubectl_with("create --field-manager tazuna -f -", job).exits(0);
    let record = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "tazuna-state-legacy", "namespace": "tazuna"},
        "data": {
            "_metadata": r#"{"gitCommitHash":"","lastSyncedAt":"2026-05-01T09:00:00Z"}"#,
            "legacy____v1__ConfigMap__state-tazuna__a": r#"{"contentHash":"aa"}"#,
            "legacy__batch__v1__Job__state-tazuna__j": r#"{"contentHash":"bb"}"#,
            "legacy__rbac.authorization.k8s.io__v1__ClusterRole__state-tazuna__state-tazuna_x3aread": r#"{"contentHash":"cc"}"#,
        },
    });
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: tazuna}}";
    site.cluster
        .kubectl_with("apply --server-side -f -", &format!("---\n{namespace}\n---\n{record}"))
        .exits(0);
    let theirs = || site.cluster.get("cm tazuna-state-legacy -n tazuna").unwrap();
    let objects =
        || ["cm a", "job j", "clusterrole state-tazuna:read"].map(|what| site.get(what).unwrap());
    let (record, before) = (theirs(), objects());

    let spec = "manifests: [{name: legacy, type: yaml, path: a.yaml}]";
    let source = format!("{role}{job}{}", site.menu("a", 2));
    site.render(spec, &[("a", &format!("{source}{}", site.menu("other", 2)))]);
    site.run("apply").exits(2).says("state-tazuna/other").says("--adopt");
    site.render(spec, &[("a", &source)]);
    site.run("state list")
        .exits(0)
        .prints("legacy: 3 objects, synced by tazuna at 2026-05-01T09:00:00Z")
        .prints("ClusterRole/state-tazuna:read");
    site.run("apply --prune").exits(0).prints("0 added, 3 changed, 0 destroyed");
    for (old, new) in before.iter().zip(objects()) {
        assert_eq!(old["metadata"]["uid"], new["metadata"]["uid"]);
        assert_eq!(new["metadata"]["labels"]["drench/owner"], "state-tazuna.default");
    }
    assert_eq!(objects()[0]["data"], json!({"v": "2"}));
    site.run("plan").exits(0);
    site.run("destroy --yes").exits(0);
    assert_eq!((theirs(), site.version("other")), (record, Some(1)));
}
