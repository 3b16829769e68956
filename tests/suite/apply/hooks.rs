//! Helm's hooks. No controller runs a Job here, so the test ends each one.

use super::*;

fn hooked(name: &str, events: &str, weight: i32, policy: &str) -> String {
    format!(
        "{name}, annotations: {{helm.sh/hook: '{events}', helm.sh/hook-weight: '{weight}', \
         helm.sh/hook-delete-policy: {policy}}}"
    )
}

fn end_job(site: &Site, running: &mut Running, name: &str, succeeds: bool) {
    running.until_it_says(&format!("hook Job `{}/{name}`", site.name));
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
fn hooks_run_by_event_and_weight_when_their_manifest_changes() {
    let Some(site) = Site::in_namespace("hooks") else { return };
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
    running.until_it_says("hook Job `hooks/migrate`");
    assert_eq!(site.names("configmaps"), "zeroth");
    end_job(&site, &mut running, "migrate", true);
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
