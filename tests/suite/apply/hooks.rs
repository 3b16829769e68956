//! Jobs, and Helm's hooks. No controller runs a Job here, so the test ends each one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use super::*;

fn hooked(name: &str, events: &str, weight: i32, policy: &str) -> String {
    format!(
        "{name}, annotations: {{helm.sh/hook: '{events}', helm.sh/hook-weight: '{weight}', \
         helm.sh/hook-delete-policy: {policy}}}"
    )
}

fn end_job(site: &Site, running: &mut Running, name: &str, succeeds: bool) {
    running.until(&format!("hook Job `{}/{name}`", site.name));
    set_ending(site, name, succeeds);
}

fn set_ending(site: &Site, name: &str, succeeds: bool) {
    let (time, condition) =
        ("2030-01-01T00:00:00Z", |kind| json!({"type": kind, "status": "True"}));
    let status = match succeeds {
        true => json!({"startTime": time, "completionTime": time, "succeeded": 1,
            "conditions": [condition("SuccessCriteriaMet"), condition("Complete")]}),
        false => json!({"startTime": time, "failed": 1,
            "conditions": [condition("FailureTarget"), condition("Failed")]}),
    };
    site.set_status(&format!("job {name}"), status);
}

#[test]
#[ignore = "needs cluster"]
fn hooks_run_by_event_and_weight_when_their_manifest_changes() {
    let site = Site::in_namespace("hooks");
    let declare = |version: &str| {
        let objects = [
            config_map("app", &format!("version: {version}")),
            config_map(&hooked("zeroth", "pre-install", -5, "hook-succeeded"), ""),
            job(&hooked("migrate", "pre-install, pre-upgrade", 1, "before-hook-creation"), version),
            job(&hooked("seed", "post-install", 0, "hook-succeeded"), version),
            job(&hooked("wipe", "pre-delete", 0, "hook-succeeded"), version),
        ];
        site.declare(&[("app", "", &objects.each_ref().map(String::as_str))]);
    };
    declare("one");
    let mut running = site.start("apply");
    running.until("hook Job `hooks/migrate`");
    assert_eq!(site.names("configmaps"), "zeroth");
    set_ending(&site, "migrate", true);
    end_job(&site, &mut running, "seed", false);
    running.finish().exits(2).prints("skip    Job hooks/wipe").says("it is a post-install hook");
    assert_eq!(site.names("configmaps,jobs"), "app migrate seed");

    // The install did not finish, so it is still one.
    let mut running = site.start("apply");
    end_job(&site, &mut running, "migrate", true);
    end_job(&site, &mut running, "seed", true);
    running.finish().exits(0);
    assert_eq!(site.names("configmaps,jobs"), "app migrate");
    site.run("plan --prune").exits(0).prints(NOTHING);

    let first = uid(site.get("job migrate"));
    declare("two");
    let mut running = site.start("apply");
    end_job(&site, &mut running, "migrate", true);
    let upgraded =
        running.finish().exits(0).prints("replace Job hooks/migrate [ACCEPTED] (pre-upgrade hook)");
    in_order(&upgraded.stderr, &["replaced Job hooks/migrate", "updated ConfigMap hooks/app"]);
    assert!(!upgraded.stdout.contains("install hook"), "{upgraded}");
    assert_ne!(uid(site.get("job migrate")), first);

    site.delete_state();
    site.run("plan").exits(1).prints("(pre-upgrade hook)").prints("0 to add, 1 to change");
    site.run("destroy --yes").exits(0);
    assert_eq!(site.names("configmaps,jobs"), "");
}

/// The Job ends and expires just before the look with this number, from 0.
fn apply_while_a_job_expires(site: &Site, look: usize, succeeds: bool, may_watch: bool) -> Run {
    let other = Site::new(site.name);
    let (is_made, looks) = (AtomicBool::new(false), AtomicUsize::new(0));
    let proxy = Server::proxy(&site.cluster.plain_host, move |request| {
        is_made.fetch_or(is_write(request) && request.path.contains("/jobs/"), SeqCst);
        if is_made.load(SeqCst) && request.is("GET", "/jobs/") && looks.fetch_add(1, SeqCst) == look
        {
            set_ending(&other, "migrate", succeeds);
            other.kubectl("delete job migrate");
        }
        let is_refused = !may_watch && request.path.contains("watch=");
        if is_refused { Fault::Status(403) } else { Fault::None }
    });
    site.run(&format!("apply --wait {}", site.via(&proxy)))
}

#[test]
#[ignore = "needs cluster"]
fn a_job_that_expires_unseen_is_judged_by_how_it_ended() {
    let site = Site::in_namespace("expiry");
    let brief = |job: String| job.replacen("spec: {", "spec: {ttlSecondsAfterFinished: 0, ", 1);
    site.declare(&[("app", "", &[&brief(job("migrate", "i"))])]);
    apply_while_a_job_expires(&site, 0, false, true).exits(2).says("migrate`: Failed is True");
    apply_while_a_job_expires(&site, 1, true, true).exits(0);
    // It has run for this release.
    site.run("apply --wait").exits(0).prints("0 added");
    site.run("state drift").exits(0);
    site.run("status").exits(0).prints("Ready    Job expiry/migrate (it has run, and expired)");
    site.declare(&[("app", "", &[&brief(job("migrate", "i:2"))])]);
    apply_while_a_job_expires(&site, 0, true, false).exits(2).says("does not say how it ended");

    let hook = brief(job(&hooked("migrate", "post-install", 0, "before-hook-creation"), "i"));
    site.declare(&[("chart", "", &[&hook])]);
    apply_while_a_job_expires(&site, 1, false, true).exits(2).says("it is a post-install hook");
}

#[test]
#[ignore = "needs cluster"]
fn a_job_that_has_succeeded_and_expired_is_not_run_again_for_a_release_that_keeps_failing() {
    let site = Site::in_namespace("retried");
    let brief = |name| job(name, "i").replacen("spec: {", "spec: {ttlSecondsAfterFinished: 0, ", 1);
    let declare = |replicas| {
        site.declare(&[(
            "app",
            "",
            &[&brief("done"), &brief("open"), &deployment("stuck", replicas)],
        )])
    };
    let apply = || site.run("apply --wait --timeout 50ms").exits(2);
    declare(1);
    apply();
    let (time, condition) =
        ("2026-01-01T00:00:00Z", |name| json!({"type": name, "status": "True"}));
    let conditions = ["SuccessCriteriaMet", "Complete"].map(condition);
    site.set_status("job done", json!({"startTime": time, "completionTime": time, "succeeded": 1, "conditions": conditions}));
    apply();
    for _ in 0..2 {
        site.kubectl("delete jobs --all");
        apply();
        assert_eq!(site.names("jobs"), "open");
    }
    declare(2);
    apply();
    assert_eq!(site.names("jobs"), "done open");
}

#[test]
#[ignore = "needs cluster"]
fn a_hook_that_still_runs_is_awaited_and_keeps_what_it_uses() {
    let site = Site::in_namespace("patient");
    let account = format!(
        "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {}}}}}",
        hooked("migrator", "pre-install", 0, "hook-succeeded")
    );
    let declare = |image| {
        let migrate = job(&hooked("migrate", "pre-install", 1, "hook-failed"), image);
        site.declare(&[("app", "", &[&config_map("app", ""), &account, &migrate])]);
    };
    let uids = || [uid(site.get("job migrate")), uid(site.get("serviceaccount migrator"))];
    declare("i:1");
    site.run("apply --timeout 50ms").exits(2).says("the next apply waits for it");
    let first = uids();
    site.run("apply --timeout 50ms").exits(2).says("which an earlier run started");
    assert_eq!(uids(), first);

    declare("i:2");
    site.run("apply --timeout 1s").exits(2).says("replaced Job");
    let second = uid(site.get("job migrate"));
    let mut running = site.start("apply");
    end_job(&site, &mut running, "migrate", true);
    running.finish().exits(0);
    assert_eq!((uid(site.get("job migrate")), site.names("configmaps")), (second, "app".into()));
}

#[test]
#[ignore = "needs cluster"]
fn without_state_the_cluster_says_whether_hooks_are_due() {
    let site = Site::in_namespace("stateless");
    let proxy = Server::proxy(&site.cluster.plain_host, |request| {
        if request.path.contains("/namespaces/drench/") { Fault::Status(403) } else { Fault::None }
    });
    let declare = |data| {
        let hook = config_map(&hooked("note", "post-upgrade", 0, "before-hook-creation"), "");
        site.declare(&[("app", "", &[&config_map("app", data), &hook])]);
    };
    let run = |command| site.run(&format!("{command} {}", site.via(&proxy)));
    for (data, expected) in [("a: one", "app"), ("a: one", "app"), ("a: two", "app note")] {
        declare(data);
        run("apply").exits(0);
        assert_eq!(site.names("configmaps"), expected);
        run("plan").exits(0);
    }
}

#[test]
#[ignore = "needs cluster"]
fn a_manifest_is_on_record_whatever_becomes_of_its_neighbour_and_a_failed_one_is_not() {
    let site = Site::in_namespace("recorded");
    let hook = config_map(&hooked("seed", "post-install", 0, "before-hook-creation"), "");
    let declare = |replicas| {
        site.declare(&[
            ("base", "", &[&config_map("base", "")]),
            ("db", "dependsOn: [base]", &[&config_map("db", ""), &hook]),
            ("web", "dependsOn: [base]", &[&deployment("web", replicas)]),
        ]);
    };
    declare(1);
    site.run("apply -m web").exits(0);
    declare(2);
    site.run("apply --wait --timeout 50ms").exits(2);
    site.run("plan -m db").exits(0);
    declare(1);
    site.run("state list -m web").exits(0).prints("(a later release is unfinished)");
    site.run("state sync").exits(0).prints("spec.replicas: 2 -> 1");
}

#[test]
#[ignore = "needs cluster"]
fn an_applications_hooks_run_by_their_phases() {
    let site = Site::new("phases");
    let annotated = |name: &str, key: &str, value: &str| {
        format!("{name}, annotations: {{argocd.argoproj.io/{key}: '{value}'}}")
    };
    let objects = [
        config_map(&annotated("app", "sync-wave", "1"), ""),
        job(&annotated("migrate", "hook", "PreSync"), "one"),
        job(&annotated("wipe", "hook", "PostDelete"), "one"),
    ];
    let application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, \
        spec: {destination: {name: in-cluster, namespace: phases}, \
        source: {repoURL: 'https://git.example/shop', path: ., directory: {include: web.yaml}}, \
        syncPolicy: {syncOptions: [CreateNamespace=true]}}}";
    site.render(
        "manifests: [{name: argocd, type: argocd, path: root.yaml, argocd: {self: git.example/shop}}]",
        &[("root", application), ("web", &objects.join("\n---\n"))],
    );
    let mut running = site.start("apply");
    running.until("hook Job `phases/migrate`");
    assert_eq!(site.names("configmaps"), "");
    set_ending(&site, "migrate", true);
    running.finish().exits(0).says("sync waves order only hooks").says("are never run");
    assert_eq!(site.names("configmaps,jobs"), "app migrate");
}
