//! Projects and copies that would share an owner.

use super::*;

#[test]
#[ignore = "needs cluster"]
fn a_project_of_the_same_name_in_another_repository_is_refused() {
    let (shop, clone, other) = (Site::in_namespace("twin"), Site::new("twin"), Site::new("twin"));
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| config_map(name, ""));
    let remotes = [
        (&shop, "git@git.example:acme/shop.git"),
        (&clone, "https://git.example/acme/shop"),
        (&other, "git@git.example:acme/till"),
    ];
    for (site, url) in remotes {
        site.sandbox.write(".git/config", format!("[remote \"origin\"]\n\turl = {url}\n"));
        site.declare(&[("app", "", &[&a, &b, &c])]);
    }
    shop.declare(&[("app", "", &[&a, &b, &c, &d])]);
    shop.run("apply").exits(0);
    for command in ["apply", "apply --prune", "destroy --yes"] {
        other.run(command).exits(2).says("another project may be called `twin`");
    }
    clone.run("apply --prune").exits(0).prints("1 destroyed");
}

#[test]
#[ignore = "needs cluster"]
fn a_second_copy_in_another_namespace_is_refused_until_it_is_a_move() {
    let site = Site::in_namespace("copied");
    site.kubectl("create namespace copied-too");
    let in_other =
        |command: &str| site.run_exactly(&format!("{command} rendered/default -n copied-too"));
    site.declare(&[("app", "", &[&config_map("menu", "")])]);
    site.run("apply").exits(0);
    site.declare(&[("app", "", &[&config_map("card", "")])]);
    for command in ["apply", "destroy --yes"] {
        in_other(command).exits(2).says("`copied.default` is in the namespace `copied`");
    }
    site.delete_state();
    site.declare(&[("app", "", &[&config_map("menu", "")])]);
    in_other("apply").exits(2).says("pass `-n copied`");
    in_other("apply --adopt").exits(0);
    in_other("apply --prune").exits(0).prints("destroy ConfigMap copied/menu");
}

#[test]
#[ignore = "needs cluster"]
fn another_environment_of_the_project_suggests_the_wrong_cluster() {
    let site = Site::in_namespace("sibling");
    let spec =
        "environments: {prod: {}, dev: {}}\n  manifests: [{name: a, type: yaml, path: a.yaml}]";
    site.render(spec, &[("a", &site.menu("a", 1))]);
    site.run_exactly("apply rendered/prod").exits(0);
    let refused =
        site.run_exactly("apply rendered/dev").exits(2).says("is this the wrong cluster?");
    assert!(!refused.stderr.contains("--adopt"), "{refused}");
}

#[test]
#[ignore = "needs cluster"]
fn without_state_a_stranger_is_known_by_sharing_nothing_and_a_failed_read_prunes_nothing() {
    let site = Site::in_namespace("amnesia");
    let [a, b, c] = ["a", "b", "c"].map(|name| config_map(name, ""));
    site.declare(&[("app", "", &[&a, &b])]);
    site.run("apply").exits(0);
    site.delete_state();
    site.declare(&[("other", "", &[&c])]);
    site.run("apply").exits(2).says("another project may be called `amnesia`");

    site.declare(&[("app", "", &[&a])]);
    let proxy = Server::proxy(&site.cluster.plain_host, |request| {
        if request.is("GET", "/drench/configmaps") { Fault::Status(500) } else { Fault::None }
    });
    let run = |command| site.run(&format!("{command} {}", site.via(&proxy)));
    run("apply --prune").exits(0).prints("keep    ConfigMap amnesia/b (State cannot be read)");
    run("destroy --yes").exits(2);
    assert_eq!(site.names("configmaps"), "a b");
}

#[test]
#[ignore = "needs cluster"]
fn a_takeover_in_another_namespace_is_no_move() {
    let site = Site::in_namespace("twice");
    site.kubectl("create namespace twice-more");
    let menu = config_map("menu", "");
    site.declare(&[("app", "", &[&menu])]);
    site.run("apply").exits(0);
    site.cluster.kubectl_with("apply -n twice-more -f -", &menu).exits(0);
    let takeover = "apply rendered/default -n twice-more --adopt";
    site.run_exactly(takeover).exits(2).says("is in the namespace `twice`");
    site.run_exactly(&format!("{takeover} --allow-destructive")).exits(0);
}
