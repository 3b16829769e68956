//! `--wait`, `healthChecks`, `healthCheckExprs` and `tests`, with the test as the controller.

use super::{Running, Site};
use crate::harness::Sandbox;

const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NAME}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: 'web:1'}]}}
";
const ROLLED_OUT: &str = r#"{"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1,
    "readyReplicas": 1, "availableReplicas": 1, "conditions": [{"type": "Available", "status": "True"},
    {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}"#;
const STUCK: &str = r#"{"status": {"conditions": [{"type": "Progressing", "status": "False",
    "reason": "ProgressDeadlineExceeded", "message": "web-1 has timed out"}]}}"#;

#[test]
#[ignore = "needs cluster"]
fn a_wait_ends_with_readiness_failure_or_the_time() {
    let site = Site::in_namespace("ready-wait");
    site.render("manifests: [{name: web, type: yaml, path: web.yaml}]", &[("web", WEB)]);
    let set_status = |status| {
        site.kubectl(&format!("patch deploy web --subresource status --type merge -p '{status}'"))
    };
    site.run("apply --wait --timeout 100ms")
        .exits(2)
        .says("1 object still not ready after 100ms")
        .says("Deployment `ready-wait/web`: 0 of 1 Pods exist");

    let mut waiting = Running::start(site.command("apply --wait"));
    waiting.until("waiting for");
    set_status(ROLLED_OUT);
    assert_eq!(waiting.finish().code, 0);

    set_status(STUCK);
    site.run("apply --wait").exits(2).says("1 object failed").says("web-1 has timed out");
}

#[test]
#[ignore = "needs cluster"]
fn health_checks_wait_for_others_objects_by_the_projects_rules() {
    let site = Site::in_namespace("ready-checks");
    let spec = "manifests:
  - name: web
    type: yaml
    path: web.yaml
    apply:
      healthChecks: [{apiVersion: v1, kind: ConfigMap, name: gate, namespace: NAME}]
      healthCheckExprs:
      - {apiVersion: v1, kind: ConfigMap, current: \"data.state == 'open'\", failed: \"data.state == 'broken'\"}";
    site.render(spec, &[("web", WEB)]);
    let apply = || site.run("apply --timeout 100ms");
    let set = |state: &str| {
        site.kubectl(&format!(r#"patch cm gate -p '{{"data": {{"state": "{state}"}}}}'"#))
    };
    apply().exits(2).says("ConfigMap `ready-checks/gate`: missing");
    site.kubectl("create configmap gate");
    apply().exits(2).says("`healthCheckExprs`: there is no `data`");
    set("broken");
    apply().exits(2).says("`failed` is true");
    set("open");
    apply().exits(0);
}

#[test]
#[ignore = "needs cluster"]
fn tests_run_in_their_phase_and_stop_the_run() {
    let site = Site::in_namespace("ready-tests");
    let spec = "manifests:
  - name: a
    type: yaml
    path: a.yaml
    tests:
    - {type: ExistNonExist, phase: before, minConsecutiveFailureCount: 1,
       existNonExist: {resource: {apiVersion: v1, kind: ConfigMap}, namespace: NAME, name: freeze}}
    - {type: wait-until, minConsecutiveFailureCount: 1,
       waitUntil: {resource: {apiVersion: v1, kind: ConfigMap}, namespace: NAME, name: a, condition: 'int(object.data.v) > 1'}}
  - {name: b, type: yaml, path: b.yaml, dependsOn: [a]}
  tests:
  - {type: exist-nonexist, timeoutSeconds: 1,
     existNonExist: {resource: {apiVersion: v1, kind: Secret}, namespace: NAME, name: proof, shouldExist: true}}";
    let render =
        |version| site.render(spec, &[("a", &site.menu("a", version)), ("b", &site.menu("b", 1))]);
    render(1);
    site.kubectl("create configmap freeze");
    site.run("apply")
        .exits(2)
        .says("the test that ConfigMap `ready-tests/freeze` does not exist failed");
    assert_eq!(site.version("a"), None);

    site.kubectl("delete configmap freeze");
    site.run("apply")
        .exits(2)
        .says("meets `int(object.data.v) > 1` failed")
        .says("the condition was false");
    assert_eq!((site.version("a"), site.version("b")), (Some(1), None));
    site.run("state sync -m a").exits(2).says("the condition was false");

    render(2);
    site.run("apply").exits(2).says("Secret `ready-tests/proof` exists failed after 1s");
    assert_eq!(site.version("b"), Some(1));
    site.kubectl("create secret generic proof");
    site.render(&spec.replace("timeoutSeconds: 1", "timeoutSeconds: 100"), &[]);
    site.run("apply").exits(0);
}

#[test]
#[ignore = "needs cluster"]
fn a_misspelt_kind_does_not_pass_for_absent() {
    let site = Site::in_namespace("ready-typo");
    let spec = "manifests: [{name: a, type: yaml, path: a.yaml}]
  tests:
  - {type: ExistNonExist, minConsecutiveFailureCount: 1,
     existNonExist: {resource: {apiVersion: v1, kind: Configmap}, name: a}}";
    site.render(spec, &[("a", &site.menu("a", 1))]);
    site.run("apply").exits(2).says("the server had no Configmap in `v1`");
}

#[test]
#[ignore = "needs cluster"]
fn successes_must_come_in_a_row() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use crate::harness::{Reply, Server};
    let site = Site::in_namespace("ready-row");
    let spec = "manifests: [{name: a, type: yaml, path: a.yaml}]
  tests:
  - {type: ExistNonExist, minConsecutiveSuccessCount: 2, minConsecutiveFailureCount: 2, intervalSeconds: 1,
     existNonExist: {resource: {apiVersion: v1, kind: Secret}, namespace: NAME, name: flicker}}";
    site.render(spec, &[("a", &site.menu("a", 1))]);
    let (asked, upstream) = (AtomicUsize::new(0), &site.cluster.plain_host);
    let server = Server::start(move |request| {
        match request.is("GET", "/flicker") && asked.fetch_add(1, SeqCst) == 1 {
            true => Reply::status(403),
            false => request.send_to(upstream),
        }
    });
    site.run(&format!("apply {}", site.via(&server))).exits(0);
    assert_eq!(server.requests().iter().filter(|request| request.is("GET", "/flicker")).count(), 4);
}

#[test]
fn render_points_at_a_condition_that_is_not_cel() {
    let project = |field: &str| {
        Sandbox::with(&format!(
            "-- a.yaml --\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}\n-- drench.yaml --\n\
             apiVersion: drench/v1\nkind: Project\nmetadata: {{name: p}}\nspec:\n  manifests:\n  \
             - name: a\n    type: yaml\n    path: a.yaml\n    {field}\n"
        ))
    };
    let test = "tests: [{type: wait-until, waitUntil: {resource: {apiVersion: v1, kind: Pod}, name: a, condition: objct.ok}}]";
    project(test).run("render").exits(2).says("did you mean `object`?").says("drench.yaml:9");
    let expr =
        "apply: {wait: true, healthCheckExprs: [{apiVersion: x.test/v1, current: 'status.a = 1'}]}";
    project(expr).run("render").exits(2).says("not valid CEL").says("drench.yaml:9");
    let render = |rule| project(&expr.replace("status.a = 1", rule)).run("render");
    render("object.status.ready").exits(2).says("has no `object`").says("drench.yaml:9");
    for rule in ["size(status.pods)", "status.pods.filter(pod, pod.ready)", "1"] {
        render(rule).exits(2).says("can never be true or false").says("drench.yaml:9");
    }
    for rule in ["status.ready", "status.all(self, self != 1)", "cel.bind(a, [1], 1 in a)"] {
        render(rule).exits(0);
    }
}

#[test]
fn render_points_at_a_flux_condition_that_the_applier_cannot_use() {
    let sandbox = Sandbox::with(
        "-- drench.yaml --
{apiVersion: drench/v1, kind: Project, metadata: {name: p}, spec: {manifests: [{name: c, type: flux, path: c}]}}
-- apps/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
-- c/apps.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  {interval: 1h, prune: true, path: apps, sourceRef: {kind: GitRepository, name: flux-system},
   healthCheckExprs: [{apiVersion: x.test/v1, failed: '', current: 'status.a.exsts(b, b)'}]}
",
    );
    let run = sandbox.run("render").exits(0).says("unknown function `exsts`").says("c/apps.yaml:6");
    assert_eq!(run.stderr.matches("warning: cannot use").count(), 1, "{run}");
}
