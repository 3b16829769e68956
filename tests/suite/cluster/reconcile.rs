//! `reconcile`. Most tests start each round with SIGHUP, and so wait for no clock.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use super::{Running, Site};
use crate::harness::{Fault, Reply, Run, Server, repository};

const ONE: &str = "manifests: [{name: a, type: yaml, path: a.yaml}]";

impl Site {
    fn release(&self, version: u32) {
        self.render(ONE, &[("a", &self.menu("a", version))]);
    }

    fn reconcile(&self, arguments: &str) -> Running {
        Running::start(
            self.applier(&format!("reconcile {arguments}").replace("SOURCE", "rendered/default")),
        )
    }

    fn tamper(&self) {
        self.kubectl(r#"patch cm a -p '{"data": {"v": "99"}}'"#);
    }
}

/// A proxy, and the switch that takes it down.
fn breakable(upstream: &str, fault: Fault) -> (Server, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(false));
    let switch = is_down.clone();
    (
        Server::proxy(upstream, move |_| if is_down.load(SeqCst) { fault } else { Fault::None }),
        switch,
    )
}

#[test]
#[ignore = "needs cluster"]
fn it_follows_a_directory_at_its_interval_and_repairs_drift() {
    let site = Site::in_namespace("loop-dir");
    let spec = "manifests:
  - {name: a, type: yaml, path: a.yaml, apply: {interval: 200ms, prune: true}}
  - {name: b, type: yaml, path: b.yaml}";
    let mut running = site.reconcile("SOURCE");
    running.until("error");
    site.render(
        spec,
        &[("a", &(site.menu("a", 1) + &site.menu("old", 1))), ("b", &site.menu("b", 1))],
    );
    running.until("3 added");

    site.kubectl("delete cm b");
    site.tamper();
    running.until("updated ConfigMap loop-dir/a");
    assert_eq!(
        (site.version("a"), site.version("b")),
        (Some(1), None),
        "`b` is not due for ten minutes"
    );

    site.render(spec, &[("a", &site.menu("a", 2))]);
    running.until("destroyed ConfigMap loop-dir/old");
    assert_eq!((site.version("a"), site.version("b")), (Some(2), Some(1)));
    assert!(site.holder().is_string());
    running.signal("TERM");
    assert_eq!((running.finish().code, site.holder()), (0, Value::Null));
}

#[test]
#[ignore = "needs cluster"]
fn it_follows_a_tag_through_an_outage_of_the_registry_and_logs_json() {
    let site = Site::in_namespace("loop-tag");
    let registry = Server::registry();
    let (front, is_down) = breakable(&registry.host, Fault::Status(503));
    let push = |version| {
        site.release(version);
        let pushed =
            site.sandbox.run(&format!("push oci://{}/shop", registry.host)).exits(0).stdout;
        pushed.trim().split_once('@').unwrap().1.to_owned()
    };
    let source = format!("oci://{}/shop:default --http-retries 0", front.host);
    let first = push(1);
    let mut running = site.reconcile(&format!("{source} --format json"));
    let round = |running: &mut Running| {
        serde_json::from_str::<Value>(&running.until(r#""outcome""#)).unwrap()
    };
    assert_eq!(round(&mut running)["digest"], first);

    is_down.store(true, SeqCst);
    let second = push(2);
    site.tamper();
    running.signal("HUP");
    running.until("as it was last read");
    let repair = round(&mut running);
    assert_eq!((&repair["digest"], &repair["summary"]["change"]), (&json!(first), &json!(1)));
    assert_eq!(site.version("a"), Some(1));

    is_down.store(false, SeqCst);
    running.signal("HUP");
    assert_eq!((&round(&mut running)["digest"], site.version("a")), (&json!(second), Some(2)));
    running.signal("INT");
    assert_eq!(running.finish().code, 0);
    for line in &running.log {
        let entry: Value = serde_json::from_str(line).expect(line);
        assert!(["time", "level", "message"].iter().all(|key| entry[key].is_string()), "{line}");
    }

    // The runbook's way back.
    site.run_exactly(&format!("state list {source}")).exits(0).prints(&format!(" from {second}"));
    site.run_exactly(&format!("apply oci://{}/shop@{first} --prune", front.host)).exits(0);
    assert_eq!(site.version("a"), Some(1));
}

#[test]
#[ignore = "needs cluster"]
fn a_standby_acts_only_once_the_leader_cannot() {
    let site = Site::in_namespace("loop-lease");
    site.release(1);
    let (front, is_down) = breakable(&site.cluster.plain_host, Fault::Cut);
    let mut first = site.reconcile(&format!("SOURCE --lease-duration 8s {}", site.via(&front)));
    first.until("1 added");
    let mut second = site.reconcile("SOURCE --lease-duration 8s");
    second.until("standing by");
    site.release(2);
    second.signal("HUP");
    assert_eq!(site.version("a"), Some(1));

    is_down.store(true, SeqCst);
    let (lost, taken) = (first.until("cannot renew"), second.until("leading"));
    assert!(lost[..24] < taken[..24], "{lost}\n{taken}");
    second.until("1 changed");

    is_down.store(false, SeqCst);
    first.until("standing by");
    site.tamper();
    second.signal("TERM");
    assert_eq!(second.finish().code, 0);
    first.until("reconciled");
    assert_eq!(site.version("a"), Some(2));
}

#[test]
#[ignore = "needs cluster"]
fn a_failed_round_is_tried_again_and_a_second_signal_abandons_one() {
    let site = Site::in_namespace("loop-retry");
    let spec = "manifests:
  - name: a
    type: yaml
    path: a.yaml
    apply: {retryInterval: 200ms, healthChecks: [{apiVersion: v1, kind: Secret, name: never, namespace: NAME}]}";
    site.render(spec, &[("a", &site.menu("a", 1))]);
    site.kubectl("create configmap a");
    site.kubectl("label configmap a drench/owner=another");
    let mut running = site.reconcile("SOURCE");
    running.until("cannot reconcile `loop-retry.default`");
    site.kubectl("delete configmap a");
    running.until("waiting for");
    running.signal("TERM");
    running.until("stopping");
    running.signal("TERM");
    running.until("abandoned");
    assert_eq!((running.finish().code, site.holder()), (0, Value::Null));
}

#[test]
#[ignore = "needs cluster"]
fn it_stays_with_the_context_that_it_began_with() {
    let site = Site::in_namespace("loop-context");
    site.release(1);
    let other = Server::start(|_| Reply::status(500));
    let config = |current: &str| {
        let hosts = [("here", &site.cluster.plain_host), ("other", &other.host)];
        let contexts = hosts.map(|(name, _)| json!({"name": name, "context": {"cluster": name}}));
        let clusters = hosts.map(
            |(name, host)| json!({"name": name, "cluster": {"server": format!("http://{host}")}}),
        );
        json!({"current-context": current, "contexts": contexts, "clusters": clusters}).to_string()
    };
    site.sandbox.write("config", config("here"));
    let mut running = site.reconcile("SOURCE --kubeconfig config");
    running.until("1 added");
    site.sandbox.write("config", config("other"));
    site.release(2);
    running.signal("HUP");
    running.until("`loop-context.default`");
    assert_eq!((site.version("a"), other.requests().len()), (Some(2), 0));
}

/// The runbook's way around a broken manifest, here one whose test has no limit of its own.
#[test]
#[ignore = "needs cluster"]
fn a_test_that_never_passes_ends_and_suspending_its_manifest_ships_the_rest() {
    let site = Site::in_namespace("loop-broken");
    let spec = "manifests:
  - name: a
    type: yaml
    path: a.yaml
    apply: {suspend: false}
    tests:
    - {type: exist-nonexist, existNonExist: {resource: {apiVersion: v1, kind: ConfigMap}, namespace: NAME, name: a}}
  - {name: b, type: yaml, path: b.yaml, dependsOn: [a]}";
    site.render(spec, &[("a", &site.menu("a", 1)), ("b", &site.menu("b", 1))]);
    let mut running = site.reconcile("SOURCE --timeout 1s --prune");
    running.until("does not exist failed after 1s");
    running.until("cannot reconcile");
    assert_eq!(site.version("b"), None);
    site.render(&spec.replace("false", "true"), &[]);
    running.signal("HUP");
    running.until("1 added, 0 changed, 0 destroyed");
    assert_eq!((site.version("a"), site.version("b")), (Some(1), Some(1)));
}

#[test]
#[ignore = "needs cluster"]
fn the_wrong_cluster_or_source_ends_it_before_any_request() {
    let site = Site::in_namespace("loop-guard");
    site.render(&format!("{ONE}\n  context_matches: [prod]"), &[("a", &site.menu("a", 1))]);
    let server = Server::start(|_| Reply::status(500));
    for command in ["reconcile", "state list", "state diff", "state drift", "state sync"] {
        site.run(&format!("{command} {}", site.via(&server)))
            .exits(2)
            .says("`throwaway` is not allowed for");
    }
    let artifact = format!("oci://{}/shop:prod", server.host);
    let mistakes = [
        ("-", "standard input cannot be followed"),
        ("SOURCE --lease-duration 9ms", "at least a second"),
        ("SOURCE --verify-key key.pub", "only an artifact"),
        (&format!("{artifact} --verify-key key.pub"), "cannot read `key.pub`"),
        (&artifact.replace("oci", "http"), "start with `oci://`"),
    ];
    for (arguments, complaint) in mistakes {
        let mut running = site.reconcile(&format!("{arguments} {}", site.via(&server)));
        running.until(complaint);
        assert_eq!(running.finish().code, 2);
    }
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs cluster"]
fn a_silent_server_meets_the_request_timeout() {
    let site = Site::in_namespace("loop-silent");
    site.release(1);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = crate::harness::Cluster::kubeconfig_via(
        &site.sandbox,
        &listener.local_addr().unwrap().to_string(),
    );
    let flags = format!("--kubeconfig {} --request-timeout 50ms", config.display());
    site.run(&format!("plan {flags}")).exits(2).says("within 50ms").says("--request-timeout");
}

/// The shipped one, with this cluster in the place of what a Pod finds around it.
fn pods_kubeconfig(site: &Site) -> PathBuf {
    let ask = |arguments| site.cluster.kubectl(arguments).exits(0).stdout;
    site.sandbox.write("account/token", ask("create token drench-apply -n drench"));
    let authority = site.cluster.kubeconfig().with_file_name("apiserver.crt");
    site.sandbox.write("account/ca.crt", fs::read(authority).unwrap());
    let server = ask("config view -o jsonpath={.clusters[0].cluster.server}");
    let shipped = fs::read_to_string(repository("deploy/kubeconfig")).unwrap();
    let config = shipped
        .replace("https://kubernetes.default.svc", &server)
        .replace("/var/run/secrets/kubernetes.io/serviceaccount", "account");
    assert!(config.contains("server: https://127.0.0.1:"), "{config}");
    site.sandbox.write("kubeconfig", config);
    site.sandbox.path("kubeconfig")
}

/// No Pod can run here, so its command runs outside, as its ServiceAccount.
#[test]
#[ignore = "needs cluster"]
fn the_shipped_manifests_are_accepted_and_give_the_rights_that_it_needs() {
    let site = Site::in_namespace("loop-deploy");
    let built =
        Run::of(site.sandbox.command("kustomize build").arg(repository("deploy"))).exits(0).stdout;
    // The namespace makes a Pod template that is not `restricted` a warning.
    site.cluster.kubectl_with("apply --server-side --warnings-as-errors -f -", &built).exits(0);
    site.cluster.kubectl("delete clusterrolebinding drench-apply").exits(0);
    site.cluster.kubectl("-n drench create serviceaccount loop-deploy").exits(0);
    site.kubectl("create role writer --verb * --resource configmaps");
    site.kubectl("create rolebinding writer --role writer --serviceaccount drench:loop-deploy");

    let deployment = site.cluster.get("deployment drench-apply -n drench").unwrap();
    let arguments =
        deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    let arguments: Vec<_> = arguments.iter().map(|one| one.as_str().unwrap()).collect();
    site.release(1);
    let arguments = arguments.join(" ").replace(":8080", "127.0.0.1:0");
    let mut command = site.applier(&arguments.replace("$(SOURCE)", "rendered/default"));
    command.args(["--default-service-account", "loop-deploy"]);
    command.env("KUBECONFIG", pods_kubeconfig(&site));
    let mut running = Running::start(command);
    assert!(running.until(r#""outcome""#).contains("succeeded"), "{:#?}", running.log);
    site.release(2);
    running.signal("HUP");
    running.until("1 changed");
    site.run("state diff").exits(0);
    assert!(!running.log.iter().any(|line| line.contains("Event")), "{:#?}", running.log);
}

#[test]
#[ignore = "needs cluster"]
fn a_rejected_object_holds_back_only_its_manifest_and_new_releases_of_what_follows() {
    let site = Site::in_namespace("loop-rejected");
    let release = |bad: &str, version, own: &[&str]| {
        let own: String = own.iter().map(|name| site.menu(name, version)).collect();
        site.declare(&[
            ("bad", "", &[&site.menu("bad", version), bad]),
            ("settled", "dependsOn: [bad]", &[&site.menu("a", 1)]),
            ("follower", "dependsOn: [settled]", &[&site.menu("follower", version)]),
            ("apart", "", &[&own]),
        ]);
    };
    release("", 1, &["apart", "old"]);
    let mut running = site.reconcile("SOURCE --prune");
    running.until("5 added");

    let unknown = "{apiVersion: none.example/v1, kind: Oven, metadata: {name: a}}";
    for (bad, version) in [(&*site.menu("Not_A_Name", 1), 2), (unknown, 3)] {
        site.tamper();
        release(bad, version, &["apart"]);
        running.signal("HUP");
        running.until("in manifest `bad`");
        running.until("failing: `bad`, `follower`");
        let versions = ["bad", "a", "follower", "apart", "old"].map(|name| site.version(name));
        assert_eq!(versions, [Some(1), Some(1), Some(1), Some(version), None]);
    }
    release("", 3, &["apart"]);
    running.signal("HUP");
    running.until("0 added, 2 changed, 0 destroyed");
}
