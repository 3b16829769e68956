//! Runs with `-e`, `-m` and `--tags`.

use super::*;

/// Both manifests have changed since the last render.
fn stale_shop() -> Sandbox {
    let sandbox = rendered_shop();
    sandbox.write("web/objects.yaml", config_map("menu", "spelt"));
    edit(&sandbox, "cache/objects.yaml", "small", "large");
    sandbox
}

#[test]
fn rendering_one_environment_leaves_the_others() {
    let sandbox = stale_shop();
    let prod = sandbox.snapshot("rendered/prod");
    sandbox.run("render -e d*").exits(0).prints("in 1 environment: 2 changed, 1 removed\n");
    assert_eq!(sandbox.snapshot("rendered/prod"), prod);
    sandbox.run("render --check -e dev").exits(0);
    sandbox.run("render --check -e prod").exits(1);
}

#[test]
fn rendering_one_manifest_leaves_the_files_and_entries_of_the_others() {
    for selection in ["-m web", "-m w*", "--tags front"] {
        let sandbox = stale_shop();
        let cache = sandbox.snapshot("rendered/dev/cache");
        sandbox.run(&format!("render {selection}")).exits(0).prints(": 2 changed, 2 removed\n");
        assert_eq!(sandbox.snapshot("rendered/dev/cache"), cache);
        edit(&sandbox, "cache/objects.yaml", "large", "small");
        assert_fresh(&sandbox);
    }
}

#[test]
fn tags_pull_in_no_dependencies() {
    let sandbox = shop();
    sandbox.run("render --tags back -e dev").exits(0);
    assert_eq!(
        paths(&sandbox, "rendered/dev"),
        ["cache/shop/configmap_sizes.yaml", "drench.index"]
    );
    assert!(sandbox.read("rendered/dev/drench.index").contains("\npartial: true\n"));
    sandbox.run("render --tags back,front").exits(0);
    assert_fresh(&sandbox);
}

#[test]
fn narrowed_runs_in_any_order_add_up_to_a_full_one() {
    let sandbox = shop();
    for selection in ["-m cache", "-m web -e prod", "-m web -e dev"] {
        sandbox.run(&format!("render {selection}")).exits(0);
    }
    assert_fresh(&sandbox);
}

#[test]
fn a_broken_source_or_a_hand_edit_elsewhere_does_not_stop_a_narrowed_run() {
    let sandbox = stale_shop();
    sandbox.write("web/objects.yaml", "{");
    edit(&sandbox, MENU, "rye", "by hand");
    sandbox.run("render -m cache").exits(0).prints(": 2 changed\n");
    assert!(sandbox.read(MENU).contains("by hand"));
}

#[test]
fn a_manifest_that_when_turns_off_is_removed_by_a_run_that_names_it() {
    let sandbox = rendered_shop();
    edit(&sandbox, "drench.yaml", "tags: [back]", "tags: [back], when: env == 'prod'");
    sandbox.run("render -m cache").exits(0).prints(": 1 removed\n");
    assert_fresh(&sandbox);
}

#[test]
fn an_object_that_moves_needs_both_manifests() {
    let sandbox = rendered_shop();
    sandbox.write("web/objects.yaml", config_map("hours", "early"));
    sandbox.write("cache/objects.yaml", config_map("menu", "rye"));
    refused(&sandbox, "render -m cache")
        .says("ConfigMap `shop/menu`, which the tree has from `web`");
    sandbox.run("render -m cache -m web").exits(0);
    assert_fresh(&sandbox);
}

#[test]
fn a_crd_in_an_unselected_manifest_still_gives_the_path() {
    let sandbox = shop();
    sandbox.write("web/objects.yaml", object("a.example/v1", "Oven", "name: big"));
    sandbox.write("cache/objects.yaml", oven_crd());
    sandbox.run("render -m web").exits(0);
    assert_eq!(paths(&sandbox, "rendered/dev/web"), ["_cluster/oven.a.example_big.yaml"]);
}

#[test]
fn a_selection_that_matches_nothing_is_an_error() {
    let sandbox = rendered_shop();
    refused(&sandbox, "render --check -e prd").says("no environment matches `prd`").says("`prod`");
    refused(&sandbox, "render --check -m wbe").says("no manifest matches `wbe`").says("`web`");
    refused(&sandbox, "render --check --tags front,side").says("no tag matches `side`");
    refused(&sandbox, "render --check -m web --tags back").says("no manifest fits both");
    refused(&sandbox, "render -e [").says("glob");
}
