use serde_json::{Value, json};

use super::*;

/// Each line is the expected verdict, and the object after its `apiVersion` and `kind`.
const CASES: &str = r#"
ready   apps/v1 Deployment {"spec":{"replicas":2,"progressDeadlineSeconds":600},"status":{"replicas":2,"updatedReplicas":2,"readyReplicas":2,"availableReplicas":2,"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}
ready   apps/v1 Deployment {"spec":{"replicas":0,"progressDeadlineSeconds":2147483647},"status":{"conditions":[{"type":"Available","status":"True"}]}}
waiting apps/v1 Deployment {"spec":{"replicas":0,"progressDeadlineSeconds":600},"status":{"conditions":[{"type":"Available","status":"True"}]}}
waiting apps/v1 Deployment {"spec":{"replicas":0}}
waiting apps/v1 Deployment {"status":{"replicas":2,"updatedReplicas":1,"readyReplicas":2,"availableReplicas":2,"conditions":[{"type":"Available","status":"True"}]}}
waiting apps/v1 Deployment {"status":{"replicas":1,"readyReplicas":1,"availableReplicas":1,"conditions":[{"type":"Available","status":"True"}]}}
waiting apps/v1 Deployment {"status":{"replicas":1,"updatedReplicas":1,"readyReplicas":1,"conditions":[{"type":"Available","status":"True"}]}}
failed  apps/v1 Deployment {"status":{"conditions":[{"type":"Progressing","status":"False","reason":"ProgressDeadlineExceeded"}]}}
waiting apps/v1 Deployment {"metadata":{"generation":2},"status":{"observedGeneration":1,"conditions":[{"type":"Progressing","reason":"ProgressDeadlineExceeded"}]}}
ready   apps/v1 StatefulSet {"spec":{"updateStrategy":{"type":"OnDelete"}}}
ready   apps/v1 StatefulSet {"spec":{"replicas":3,"updateStrategy":{"rollingUpdate":{"partition":2}}},"status":{"replicas":3,"readyReplicas":3,"updatedReplicas":1}}
waiting apps/v1 StatefulSet {"spec":{"replicas":3,"updateStrategy":{"rollingUpdate":{"partition":1}}},"status":{"replicas":3,"readyReplicas":3,"updatedReplicas":1}}
ready   apps/v1 StatefulSet {"status":{"replicas":1,"readyReplicas":1,"currentReplicas":1,"currentRevision":"a","updateRevision":"a"}}
waiting apps/v1 StatefulSet {"status":{"replicas":1,"readyReplicas":1,"currentReplicas":1,"currentRevision":"a","updateRevision":"b"}}
ready   apps/v1 DaemonSet {"status":{"observedGeneration":1,"desiredNumberScheduled":0}}
waiting apps/v1 DaemonSet {"status":{"desiredNumberScheduled":0}}
waiting apps/v1 DaemonSet {"status":{"observedGeneration":1,"desiredNumberScheduled":1,"currentNumberScheduled":1,"numberAvailable":1,"numberReady":1}}
ready   apps/v1 ReplicaSet {"status":{"replicas":1,"fullyLabeledReplicas":1,"availableReplicas":1,"readyReplicas":1}}
waiting apps/v1 ReplicaSet {"spec":{"replicas":0},"status":{"conditions":[{"type":"ReplicaFailure","status":"True"}]}}
ready   v1 Pod {"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}
ready   v1 Pod {"status":{"phase":"Failed"}}
waiting v1 Pod {"status":{"phase":"Running"}}
failed  v1 Pod {"status":{"phase":"Running","containerStatuses":[{"name":"a","state":{"waiting":{"reason":"CrashLoopBackOff"}}}]}}
failed  v1 Pod {"metadata":{"creationTimestamp":"2001-01-01T00:00:00Z"},"status":{"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable"}]}}
waiting v1 Pod {"metadata":{"creationTimestamp":"2999-01-01T00:00:00Z"},"status":{"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable"}]}}
waiting batch/v1 Job {"status":{"startTime":"2001-01-01T00:00:00Z"}}
ready   batch/v1 Job {"spec":{"suspend":true}}
ready   batch/v1 Job {"status":{"conditions":[{"type":"Complete","status":"True"}]}}
failed  batch/v1 Job {"status":{"conditions":[{"type":"Failed","status":"True"}]}}
failed  batch/v1 Job {"metadata":{"deletionTimestamp":"2001-01-01T00:00:00Z"},"status":{"conditions":[{"type":"Failed","status":"True"}]}}
waiting v1 PersistentVolumeClaim {"status":{"phase":"Pending"}}
ready   v1 PersistentVolumeClaim {"status":{"phase":"Bound"}}
ready   v1 Service {"spec":{"type":"LoadBalancer","clusterIP":"10.0.0.1"}}
waiting v1 Service {"spec":{"type":"LoadBalancer"}}
waiting apiextensions.k8s.io/v1 CustomResourceDefinition {"status":{"conditions":[{"type":"Established","status":"False","reason":"Installing"}]}}
failed  apiextensions.k8s.io/v1 CustomResourceDefinition {"status":{"conditions":[{"type":"NamesAccepted","status":"False"}]}}
waiting v1 ConfigMap {"metadata":{"deletionTimestamp":"2001-01-01T00:00:00Z"}}
ready   x.test/v1 Deployment {}
waiting x.test/v1 Oven {"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}
waiting x.test/v1 Oven {"status":{"conditions":[{"type":"Ready","status":"True"},{"type":"Reconciling","status":"True"}]}}
failed  x.test/v1 Oven {"status":{"conditions":[{"type":"Stalled","status":"True"}]}}
ready   x.test/v1 Oven {"metadata":{"generation":2},"status":{"observedGeneration":"abc","conditions":7}}
"#;

#[track_caller]
fn assert_verdicts(health: &Health, cases: &str) {
    for case in cases.trim().lines() {
        let [expected, api_version, kind, rest] = case.split_whitespace().collect::<Vec<_>>()[..]
        else {
            panic!("{case}")
        };
        let mut object: Value = serde_json::from_str(rest).unwrap();
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        let found = match health.judge(&object) {
            Readiness::Ready => "ready",
            Readiness::Failed(_) => "failed",
            _ => "waiting",
        };
        assert_eq!(found, expected, "{case}");
    }
}

#[test]
fn each_kind_follows_kstatus() {
    assert_verdicts(&Health::default(), CASES);
}

#[test]
fn a_hook_must_have_succeeded() {
    let cases = r#"
    ready   v1 Pod {"status":{"phase":"Succeeded"}}
    failed  v1 Pod {"status":{"phase":"Failed"}}
    waiting v1 Pod {"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}
    waiting batch/v1 Job {"spec":{"suspend":true}}"#;
    assert_verdicts(&Health::for_hooks(), cases);
}

#[test]
fn expressions_take_the_place_of_kstatus_in_their_order() {
    let exprs = json!([
        {"apiVersion": "x.test/v9", "current": "data.ok"},
        {"apiVersion": "x.test/v1", "kind": "Oven", "current": "status.heat >= 200",
            "failed": "status.heat > 300", "inProgress": "status.?door.orValue('') == 'open'"},
    ]);
    let health = Health::new(&serde_json::from_value::<Vec<_>>(exprs).unwrap()).unwrap();
    let cases = r#"
    ready   x.test/v2 Oven {"status":{"heat":200,"conditions":[{"type":"Stalled","status":"True"}]}}
    waiting x.test/v1 Oven {"status":{"heat":20}}
    failed  x.test/v1 Oven {"status":{"heat":400}}
    waiting x.test/v1 Oven {"status":{"heat":400,"door":"open"}}
    waiting x.test/v1 Oven {"metadata":{"generation":2},"status":{"heat":200,"observedGeneration":1}}
    waiting x.test/v1 Oven {"data":{"ok":true}}
    ready   x.test/v1 Tray {"data":{"ok":true}}
    waiting x.test/v1 Tray {"data":{"ok":"yes"}}
    ready   y.test/v1 Oven {}"#;
    assert_verdicts(&health, cases);
    let bare = health.judge(&json!({"apiVersion": "x.test/v1", "kind": "Tray"}));
    assert_eq!(bare.to_string(), "not ready: `healthCheckExprs`: there is no `data`");
}

#[test]
fn a_status_that_is_only_a_default_shows_no_operator() {
    let kind = |group: &str| {
        ApiResource::new(&format!("{group}/v1"), "Oven", "ovens", true).with_status(true)
    };
    let is_ready = |kind: &ApiResource, held: Value| {
        let metadata = json!({"managedFields": [{"fieldsV1": held}]});
        let object = json!({"metadata": metadata, "status": {"phase": "New"}});
        Health::default().judge_as(kind, &object) == Readiness::Ready
    };
    assert!(!is_ready(&kind("x.test"), json!({"f:spec": {}})));
    assert!(is_ready(&kind("x.test"), json!({"f:status": {}})));
    assert!(is_ready(&kind("x.test").with_status(false), json!({})));
    assert!(is_ready(&kind("networking.istio.io"), json!({})));
}
