//! Runs that meet on one environment.

use super::*;

const GATED: &str = "apply: {healthChecks: [{apiVersion: v1, kind: Secret, name: gate}]}";

#[test]
#[ignore = "needs cluster"]
fn a_second_run_waits_for_the_first_and_plans_from_what_that_left() {
    let site = Site::in_namespace("queue");
    let [old, same, new] = ["old", "same", "new"].map(|name| config_map(name, ""));
    site.declare(&[("app", GATED, &[&same]), ("late", "", &[&old])]);
    let mut first = site.start("apply --prune");
    first.until("waiting for `app`");

    site.declare(&[("app", "", &[&same]), ("late", "", &[&new])]);
    let mut second = site.start("apply --prune");
    second.until("standing by: `apply@");
    for writer in ["state sync", "destroy --yes"] {
        site.start(writer).until("standing by");
    }
    site.run("plan").exits(1);
    assert_eq!(site.names("configmaps"), "same");

    site.kubectl("create secret generic gate");
    first.finish().exits(0);
    second.finish().exits(0).prints("1 added, 0 changed, 1 destroyed");
    assert_eq!((site.names("configmaps"), site.holder()), ("new same".into(), Value::Null));
}

#[test]
#[ignore = "needs cluster"]
fn a_run_stops_when_its_lease_is_taken_and_the_next_outlasts_a_silent_holder() {
    let site = Site::in_namespace("ousted");
    site.declare(&[("app", GATED, &[&config_map("a", "")]), ("late", "", &[&config_map("b", "")])]);
    let mut first = site.start("apply");
    first.until("waiting for `app`");
    let taken = json!({"spec": {"holderIdentity": "ghost", "leaseDurationSeconds": 1}});
    let patch = format!("patch -n drench {} --type merge -p '{taken}'", site.lease());
    site.cluster.kubectl(&patch).exits(0);
    first.finish().exits(2).says("another has taken Lease");
    assert_eq!((site.names("configmaps"), site.holder()), ("a".into(), json!("ghost")));

    site.kubectl("create secret generic gate");
    site.run("apply").exits(0).says("standing by: `ghost`").prints("1 added");
}

#[test]
#[ignore = "needs cluster"]
fn a_run_that_wakes_after_another_has_come_and_gone_writes_no_more() {
    let site = Site::in_namespace("sleeper");
    site.declare(&[("app", GATED, &[&config_map("a", "")]), ("late", "", &[&config_map("b", "")])]);
    let mut first = site.start("apply");
    first.until("waiting for `app`");
    first.signal("STOP");
    site.kubectl("create secret generic gate");
    site.run("apply -m app").exits(0).says("standing by");
    first.signal("CONT");
    first.finish().exits(2).says("another has taken Lease");
    assert_eq!(site.names("configmaps"), "a");
}
