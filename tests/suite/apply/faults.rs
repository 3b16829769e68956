//! Servers that are busy, broken or closed, and runs that are killed.

use super::*;

#[test]
#[ignore = "needs cluster"]
fn a_killed_run_converges_and_paged_lists_prove_the_rest_equal() {
    let site = Site::in_namespace("killed");
    let all: Vec<String> = (0..260).map(|at| config_map(&format!("c{at:03}"), "a: b")).collect();
    let mut all: Vec<&str> = all.iter().map(String::as_str).collect();
    site.declare(&[("app", "", &all)]);

    let stalls = Server::proxy(&site.cluster.plain_host, move |request| {
        match is_write(request)
            && request.path.contains("/configmaps/")
            && !request.path.contains("/c00")
        {
            true => Fault::Status(429),
            false => Fault::None,
        }
    });
    let mut command = site.command("apply");
    command.env("KUBECONFIG", Cluster::kubeconfig_via(&site.sandbox, &stalls.host));
    let mut running = Running::start(command);
    running.until("created ConfigMap killed/c000");
    drop(running);
    assert!(site.names("configmaps").split(' ').count() <= 10);

    // The next run would wait for it to lapse.
    site.cluster.kubectl(&format!("delete -n drench {}", site.lease())).exits(0);

    // No State knows of the one that now leaves the source.
    let web = deployment("web", 1);
    all[0] = &web;
    site.declare(&[("app", "", &all)]);
    site.run("apply --prune").exits(0).prints("destroy ConfigMap killed/c000\n");
    assert_eq!(site.names("configmaps").split(' ').count(), 259);

    site.kubectl(r#"patch configmap c259 -p {"data":{"a":"drifted"}}"#);
    let expires = std::sync::Mutex::new(Some(Fault::Status(410)));
    let is_later_page =
        |it: &Request| it.path.contains("/configmaps?") && it.path.contains("continue=");
    let proxy = Server::proxy(&site.cluster.plain_host, move |request| {
        expires.lock().unwrap().take_if(|_| is_later_page(request)).unwrap_or(Fault::None)
    });
    let kubeconfig = Cluster::kubeconfig_via(&site.sandbox, &proxy.host);
    site.run_with(&kubeconfig, "apply").exits(0).prints("0 added, 1 changed, 0 destroyed");
    let requests = proxy.requests();
    assert_eq!(requests.iter().filter(|it| is_later_page(it)).count(), 2);
    let mut by_name = requests
        .iter()
        .filter(|it| it.path.contains("/namespaces/killed/") && !it.path.contains("labelSelector"));
    assert!(by_name.all(|request| request.path.contains("/configmaps/c259")));
}

#[test]
#[ignore = "needs cluster"]
fn too_many_requests_are_waited_out() {
    let site = Site::in_namespace("busy");
    site.declare(&[("app", "", &[&config_map("menu", "")])]);
    let seen = std::sync::Mutex::new(std::collections::HashSet::new());
    let proxy = Server::proxy(&site.cluster.plain_host, move |request| {
        let is_ours = request.path.starts_with("/api/v1/configmaps") || request.method == "PATCH";
        match is_ours && seen.lock().unwrap().insert(request.path.clone()) {
            true => Fault::Status(429),
            false => Fault::None,
        }
    });
    site.run_with(&Cluster::kubeconfig_via(&site.sandbox, &proxy.host), "apply").exits(0);
    assert_eq!(writes(&proxy), ["PATCH menu", "PATCH menu"]);
    assert_eq!(site.names("configmaps"), "menu");
}

#[test]
#[ignore = "needs cluster"]
fn a_failed_write_prunes_nothing_and_no_dry_run_is_only_a_warning() {
    let site = Site::in_namespace("broken");
    let [old, same, new] = ["old", "same", "new"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&old, &same])]);
    site.run("apply").exits(0);
    site.declare(&[("app", "", &[&new, &same])]);
    let failing = |fails: fn(&Request) -> bool| {
        let fault =
            move |request: &Request| if fails(request) { Fault::Status(500) } else { Fault::None };
        let proxy = Server::proxy(&site.cluster.plain_host, fault);
        site.run_with(&Cluster::kubeconfig_via(&site.sandbox, &proxy.host), "apply --prune")
    };
    failing(|request| request.is("PATCH", "/configmaps/") && is_write(request))
        .exits(2)
        .says("500");
    assert_eq!(site.names("configmaps"), "old same");
    failing(|request| request.path.contains("dryRun"))
        .exits(0)
        .says("warning: the server gives no verdict");
    assert_eq!(site.names("configmaps"), "new same");
}

#[test]
#[ignore = "needs cluster"]
fn an_object_that_is_made_anew_during_the_run_is_not_deleted() {
    let site = Site::in_namespace("reborn");
    let [old, same] = ["old", "same"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&old, &same])]);
    site.run("apply").exits(0);
    site.declare(&[("app", "", &[&same])]);
    let cluster = site.cluster;
    let proxy = Server::proxy(&cluster.plain_host, move |request| {
        if request.method == "DELETE" {
            cluster.kubectl("delete configmap old -n reborn").exits(0);
            cluster.kubectl("create configmap old -n reborn").exits(0);
        }
        Fault::None
    });
    site.run_with(&Cluster::kubeconfig_via(&site.sandbox, &proxy.host), "apply --prune").exits(0);
    assert!(writes(&proxy).contains(&"DELETE old".into()));
    assert_eq!(site.names("configmaps"), "old same");
}

#[test]
#[ignore = "needs cluster"]
fn a_dead_api_service_is_a_warning() {
    let site = Site::in_namespace("dead");
    let service = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.NAME.example},
        spec: {group: NAME.example, version: v1, groupPriorityMinimum: 10, versionPriority: 10,
          service: {namespace: NAME, name: absent}}}";
    let [old, same] = ["old", "same"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&old, &same])]);
    site.run("apply").exits(0);
    site.declare(&[("app", "", &[&same]), ("ovens", "", &[&custom("Oven", "v1", "big", 1)])]);

    let _outage = Cluster::allow_an_outage();
    site.send("create", &[service]);
    let mut plan = site.run("plan");
    while plan.code == 2 && plan.stderr.contains("has no kind Oven") {
        plan = site.run("plan");
    }
    let applied = site.run("apply --prune -m app");
    site.send("delete", &[service]);
    while site.run("plan -m app").stderr.contains("dead.example") {}
    plan.exits(1).prints("Oven big [NOT SUBMITTED]").says("warning: the server cannot say yet");
    applied.exits(0).says("`dead.example/v1`").says("may go unnoticed");
    assert_eq!(site.names("configmaps"), "same");
}

#[test]
#[ignore = "needs cluster"]
fn a_user_of_one_namespace_applies_and_prunes_there() {
    let site = Site::in_namespace("tenant");
    site.kubectl("create serviceaccount baker");
    site.kubectl("create role menus --verb=get,list,create,patch,delete --resource=configmaps");
    site.kubectl("create rolebinding menus --role=menus --serviceaccount=NAME:baker");
    let kubeconfig = site.cluster.kubeconfig_of(&site.sandbox, "tenant", "baker");
    let [old, same] = ["old", "same"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&old, &same])]);
    let first = site.run_with(&kubeconfig, "apply").exits(0).says("this user may not list them");
    first.says("warning: cannot take Lease");
    site.declare(&[("app", "", &[&same])]);
    site.run_with(&kubeconfig, "apply --prune").exits(0).prints("0 added, 0 changed, 1 destroyed");
    assert_eq!(site.names("configmaps"), "same");
}

#[test]
#[ignore = "needs cluster"]
fn a_reader_that_has_gone_stops_no_run() {
    let site = Site::in_namespace("unread");
    let [old, same, new] = ["old", "same", "new"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&old, &same])]);
    let unread = |arguments| Run::unread(&mut site.command(arguments));
    assert_eq!([unread("plan"), unread("apply"), unread("status --format json")], [1, 0, 0]);
    site.declare(&[("app", "", &[&new, &same])]);
    assert_eq!([unread("apply --prune"), unread("apply -m none"), unread("--help")], [0, 2, 0]);
    assert_eq!((site.names("configmaps"), site.holder()), ("new same".into(), Value::Null));
}

#[test]
#[ignore = "needs cluster"]
fn a_kind_that_is_throttled_for_long_costs_a_warning_and_no_wait() {
    let site = Site::in_namespace("throttle");
    site.declare(&[("app", "", &[&config_map("menu", "")])]);
    let upstream = &site.cluster.plain_host;
    let front = Server::start(move |request| match request.path.contains("/limitranges") {
        true => {
            let mut reply = crate::harness::Reply::status(429);
            reply.headers.insert("retry-after".into(), "20".into());
            reply
        }
        false => request.send_to(upstream),
    });
    site.run(&format!("apply {}", site.via(&front))).exits(0).says("`limitranges`");
    assert_eq!(front.requests().iter().filter(|it| it.path.contains("/limitranges")).count(), 1);
}

#[test]
#[ignore = "needs cluster"]
fn a_kind_that_cannot_be_read_waits_for_the_manifest_that_mends_it() {
    let site = Site::in_namespace("unreadable");
    let (operator, secret) =
        (config_map("operator", ""), "{apiVersion: v1, kind: Secret, metadata: {name: a}}");
    site.declare(&[("operator", "", &[&operator]), ("app", "dependsOn: [operator]", &[secret])]);
    let is_up = std::sync::atomic::AtomicBool::new(false);
    let proxy = Server::proxy(&site.cluster.plain_host, move |request| {
        let mends = is_write(request) && request.path.contains("/configmaps/operator");
        match is_up.fetch_or(mends, std::sync::atomic::Ordering::SeqCst) {
            false if request.path.contains("/secrets") => Fault::Status(500),
            _ => Fault::None,
        }
    });
    site.run(&format!("apply {}", site.via(&proxy))).exits(0).prints("(it cannot be read yet)");
    assert_eq!(site.names("configmaps,secrets"), "operator a");
}

#[test]
#[ignore = "needs cluster"]
fn a_large_plan_names_each_cause_once_and_status_lists() {
    let site = Site::in_namespace("crowd");
    let all: Vec<String> = (0..30).map(|at| config_map(&format!("c{at:02}"), "a: b")).collect();
    let all: Vec<&str> = all.iter().map(String::as_str).collect();
    site.send("apply", &all);
    site.declare(&[("one", "", &all[..15]), ("two", "", &all[15..])]);
    let refused =
        site.run("plan").exits(2).prints("update  30 objects [REJECTED]\n").prints(" c29");
    assert_eq!(refused.stderr.matches("error:").count(), 1, "{refused}");
    refused.says("the same goes for 29 other objects");
    let adopted = site.run("apply --adopt").exits(0).prints("30 objects get drench's owner label");
    assert!(adopted.stdout.lines().count() < 8, "{adopted}");

    let proxy = Server::proxy(&site.cluster.plain_host, |_| Fault::None);
    site.run(&format!("status {}", site.via(&proxy))).exits(0).prints("30 of 30 ready");
    assert_eq!(proxy.requests().iter().filter(|it| it.path.contains("configmaps")).count(), 1);
}
