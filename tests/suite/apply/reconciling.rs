//! A reconciler among manifests that are stuck, refused or swapped.

use std::time::{Duration, Instant};

use super::*;

const STUCK: &str = "apply: {wait: true}";

#[test]
#[ignore = "needs cluster"]
fn a_release_reaches_and_prunes_the_others_while_one_manifest_waits() {
    let site = Site::in_namespace("unstuck");
    let registry = Server::registry();
    let never_ready = deployment("stuck", 1);
    let stuck = ("stuck", STUCK, &[&*never_ready][..]);
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| site.menu(name, 1));
    let push = || site.sandbox.run(&format!("push oci://{}/shop", registry.host)).exits(0);
    site.declare(&[stuck, ("web", "", &[&a, &b, &c]), ("old", "", &[&d])]);
    push();
    let arguments =
        format!("reconcile oci://{}/shop:default -n NAME --prune --poll 300ms", registry.host);
    let mut running = Running::start(site.applier(&arguments));
    running.until("waiting for `stuck`");
    registry.requests();
    // The first poll opens the connection, and each later one is a single request.
    let (mut asked, start) = (Vec::new(), Instant::now());
    while asked.len() < 5 {
        assert!(start.elapsed() < Duration::from_secs(60), "it does not poll: {asked:?}");
        std::thread::sleep(Duration::from_millis(100));
        asked.extend(registry.requests().iter().map(|it| format!("{} {}", it.method, it.path)));
    }
    assert_eq!(asked[1..5], ["HEAD /v2/shop/manifests/default"; 4]);

    site.declare(&[stuck, ("web", "", &[&site.menu("a", 2), &b])]);
    push();
    let start = Instant::now();
    running.until("destroyed ConfigMap");
    running.until("destroyed ConfigMap");
    eprintln!("the release was through after {:?}", start.elapsed());
    assert_eq!((site.names("configmaps"), site.version("a")), ("a b".into(), Some(2)));
}

#[test]
#[ignore = "needs cluster"]
fn drift_is_repaired_beside_a_wait_and_beside_a_deletion_that_lacks_consent() {
    let site = Site::in_namespace("busy-loop");
    let (often, menu) = ("apply: {interval: 200ms}", site.menu("menu", 1));
    let volume = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk},
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    site.declare(&[("data", "", &[volume]), ("web", often, &[&menu])]);
    site.run("apply").exits(0);
    let never_ready = deployment("stuck", 1);
    let stuck = ("stuck", STUCK, &[&*never_ready][..]);
    site.declare(&[stuck, ("data", "", &[&site.menu("card", 1)]), ("web", often, &[&menu])]);
    let mut running = site.start("reconcile --prune");
    running.until("deleting PersistentVolumeClaim");
    running.until("failing: `data`");
    site.kubectl("delete configmap menu");
    running.until("created ConfigMap busy-loop/menu");
    assert_eq!(site.names("configmaps,persistentvolumeclaims"), "card menu disk");

    let events =
        "get events -n drench --field-selector involvedObject.name=LEASE -o jsonpath={..reason}";
    let events = events.replace("LEASE", site.lease().rsplit('/').next().unwrap());
    assert_eq!(site.cluster.kubectl(&events).exits(0).stdout, "ManifestFailed ReleaseFound");
}

#[test]
#[ignore = "needs cluster"]
fn a_source_of_another_environment_is_refused_and_no_round_succeeds_meanwhile() {
    let site = Site::in_namespace("loyal");
    site.declare(&[("app", "", &[&site.menu("a", 1)])]);
    let mut running = site.start("reconcile --format json");
    running.until(r#""outcome":"succeeded""#);
    let index = "rendered/default/drench.index";
    site.sandbox
        .write(index, site.sandbox.read(index).replace("environment: default", "environment: dev"));
    site.kubectl("delete configmap a");
    running.signal("HUP");
    running.until("the source is now that of `loyal.dev`");
    assert!(running.until(r#""outcome""#).contains(r#""outcome":"failed""#));
    assert_eq!(
        site.get("configmap a").unwrap()["metadata"]["labels"]["drench/owner"],
        "loyal.default"
    );
}

#[test]
#[ignore = "needs cluster"]
fn a_reconciler_that_starts_on_a_swapped_tag_applies_nothing() {
    let site = Site::in_namespace("retagged");
    let registry = Server::registry();
    let push = |environment: &str| {
        let spec = format!(
            "environments: {{{environment}: {{}}}}\n  manifests: [{{name: app, type: yaml, path: app.yaml}}]"
        );
        site.render(&spec, &[("app", &site.menu(environment, 1))]);
        site.sandbox.run(&format!("push oci://{}/shop --also-tag eu", registry.host)).exits(0);
    };
    let on_the_tag =
        |command| site.applier(&format!("{command} oci://{}/shop:dev-eu", registry.host));
    // The second push takes the tag of the first environment.
    push("dev-eu");
    Running::start(on_the_tag("reconcile --lease-duration 1s")).until("reconciled");
    push("dev");
    let mut running = Running::start(on_the_tag("reconcile"));
    running.until("holds `retagged.dev`, but this cluster got `retagged.dev-eu` from it");
    running.signal("TERM");
    running.finish().exits(0);
    assert_eq!(site.names("configmaps"), "dev-eu");

    Run::of(&mut on_the_tag("apply")).exits(0);
    Running::start(on_the_tag("reconcile")).until("reconciled");
}

#[test]
#[ignore = "needs cluster"]
fn a_reconciler_that_finds_another_environment_in_its_place_applies_nothing() {
    let site = Site::in_namespace("misplaced");
    let manifests =
        "manifests: [{name: a, type: yaml, path: a.yaml}, {name: b, type: yaml, path: b.yaml}]";
    site.render(
        &format!("environments: {{prod: {{}}, dev: {{}}}}\n  {manifests}"),
        &[("a", &site.menu("a", 1)), ("b", &site.menu("b", 1))],
    );
    site.run_exactly("apply rendered/prod -m a").exits(0);
    let mut running = Running::start(site.applier("reconcile rendered/dev"));
    running.until("has the environment `prod`, and has never had `dev`");
    running.until("cannot reconcile");
    assert_eq!(site.names("configmaps"), "a");
}

#[test]
#[ignore = "needs cluster"]
fn a_stuck_finalizer_keeps_only_the_workloads_that_could_remove_it() {
    let site = Site::in_namespace("held-back");
    site.kubectl("create role keeper --verb=patch --resource=configmaps");
    site.kubectl("create rolebinding keeper --role=keeper --serviceaccount=NAME:keeper");
    let keeper =
        deployment("keeper", 1).replace("{containers", "{serviceAccountName: keeper, containers");
    let (web, stuck) =
        (deployment("web", 1), config_map("stuck, finalizers: [NAME.example/hold]", ""));
    let [a, b, c] = ["a", "b", "c"].map(|name| site.menu(name, 1));
    site.declare(&[
        ("operator", "", &[&a, &keeper]),
        ("web", "", &[&b, &web]),
        ("data", "", &[&c, &stuck]),
    ]);
    site.run("apply").exits(0);
    site.declare(&[("operator", "", &[&a]), ("web", "", &[&b]), ("data", "", &[&c])]);
    let mut running = site.start("reconcile --prune --timeout 1s");
    running.until("`operator` is not pruned further until `data` has been");
    running.until("cannot reconcile");
    assert_eq!(site.names("deployments"), "keeper");
}

/// The status line and all that follows it.
fn fetch(address: &str, path: &str) -> String {
    let mut socket = std::net::TcpStream::connect(address).unwrap();
    std::io::Write::write_all(
        &mut socket,
        format!("GET {path} HTTP/1.1\r\nHost: a\r\n\r\n").as_bytes(),
    )
    .unwrap();
    std::io::read_to_string(socket).unwrap()
}

#[test]
#[ignore = "needs cluster"]
fn it_serves_its_health_and_the_metrics_that_the_alerts_use() {
    let site = Site::in_namespace("watched");
    let mut running = site.start("reconcile --listen 127.0.0.1:0");
    let address = running.until("listening on").rsplit(' ').next().unwrap().to_owned();
    let _idle = std::net::TcpStream::connect(&address).unwrap();
    let codes =
        || ["/healthz", "/readyz", "/other"].map(|path| fetch(&address, path)[9..12].to_owned());
    assert_eq!(codes(), ["200", "503", "404"]);
    site.run(&format!("reconcile --listen {address}")).exits(2).says("cannot listen on");

    let (menu, bad) = (site.menu("menu", 1), site.menu("Not_A_Name", 1));
    site.declare(&[("bad", "", &[&bad]), ("web", "", &[&menu])]);
    running.signal("HUP");
    running.until("cannot reconcile");
    site.kubectl("delete configmap menu");
    running.signal("HUP");
    running.until("1 added");
    assert_eq!(codes(), ["200", "200", "404"]);
    let metrics = fetch(&address, "/metrics");
    for line in [
        r#"drench_manifest_ready{manifest="bad"} 0"#,
        r#"drench_manifest_ready{manifest="web"} 1"#,
        r#"drench_manifest_drift_repaired_total{manifest="web"} 1"#,
        r#"drench_manifest_last_success_timestamp_seconds{manifest="web"} "#,
        r#"drench_source_info{owner="watched.default",digest=""} 1"#,
    ] {
        assert!(metrics.contains(line), "{line} is not in {metrics}");
    }
    let alerts = std::fs::read_to_string(crate::harness::repository("deploy/alerts.yaml")).unwrap();
    let words = alerts.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    for name in words.filter(|word| word.starts_with("drench_")) {
        assert!(metrics.contains(&format!("\n{name}")), "{name} is not in {metrics}");
    }

    site.declare(&[("web", "", &[&menu])]);
    running.signal("HUP");
    running.until("reconciled");
    assert!(!fetch(&address, "/metrics").contains("bad"));
}
