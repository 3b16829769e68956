//! drench removes and overwrites only what it wrote.

use std::fs;

use super::*;

#[test]
fn a_removed_manifest_takes_its_files_and_leaves_hand_added_ones() {
    let sandbox = rendered_shop();
    sandbox.write("rendered/dev/cache/OWNERS", "the bakers\n");
    sandbox.write("drench.yaml", project(&["dev", "prod"], &[WEB]));
    sandbox.run("render").exits(0).prints(": 2 removed\n");
    assert_eq!(paths(&sandbox, "rendered/dev/cache"), ["OWNERS"]);
    assert!(!sandbox.path("rendered/prod/cache").exists());
    sandbox.run("render --check").exits(0);
}

#[test]
fn an_edited_file_is_overwritten_only_with_force() {
    let sandbox = rendered_shop();
    edit(&sandbox, MENU, "rye", "by hand");
    // The other environment has no edit, and must wait all the same.
    edit(&sandbox, "web/objects.yaml", "early", "late");
    refused(&sandbox, "render")
        .says(&format!("`{MENU}` is not as drench wrote it"))
        .says("--force");
    sandbox.run("render --force").exits(0).prints(": 3 changed\n");
    assert_fresh(&sandbox);
}

#[test]
fn an_edited_file_is_removed_only_with_force() {
    let sandbox = rendered_shop();
    edit(&sandbox, MENU, "rye", "by hand");
    sandbox.write("web/objects.yaml", config_map("hours", "early"));
    refused(&sandbox, "render").says(MENU);
    sandbox.run("render --force").exits(0).prints(": 2 removed\n");
    assert_fresh(&sandbox);
}

#[test]
fn an_edit_that_the_sources_now_make_too_needs_no_force() {
    let sandbox = rendered_shop();
    edit(&sandbox, MENU, "rye", "spelt");
    edit(&sandbox, "web/objects.yaml", "rye", "spelt");
    sandbox.run("render").exits(0);
    assert_fresh(&sandbox);
}

#[test]
fn a_deleted_file_or_index_is_written_again() {
    for path in [MENU, INDEX] {
        let sandbox = rendered_shop();
        fs::remove_file(sandbox.path(path)).unwrap();
        sandbox.run("render --check").exits(1).prints(&format!("added       {path}\n"));
        sandbox.run("render").exits(0);
        assert_fresh(&sandbox);
    }
}

#[test]
fn a_file_that_drench_never_wrote_is_not_overwritten() {
    let sandbox = shop();
    sandbox.write(MENU, "mine\n");
    refused(&sandbox, "render").says(&format!("`{MENU}` is not in the index"));
}

#[test]
fn a_stray_object_stays_even_with_force_and_fails_the_check() {
    let sandbox = rendered_shop();
    let stray = "rendered/dev/web/shop/extra.yaml";
    sandbox.write(stray, config_map("extra", "x"));
    sandbox.run("render --force").exits(0).says(&format!("`{stray}` is not in the index"));
    sandbox.run("render --check").exits(1).prints(&format!("stray       {stray}\n"));
}

#[test]
fn the_tree_of_a_removed_environment_is_reported_and_kept() {
    let sandbox = rendered_shop();
    let before = sandbox.snapshot("rendered");
    sandbox.write("drench.yaml", project(&["dev"], &[WEB, CACHE]));
    sandbox.run("render --force").exits(0).says("`rendered/prod` is the tree of an environment");
    assert_eq!(sandbox.snapshot("rendered"), before);
    sandbox.run("render --check").exits(1).prints("leftover    rendered/prod\n");
    sandbox.run("render --check -e dev").exits(0);
}

#[test]
fn the_tree_of_another_project_is_replaced_only_with_force() {
    let sandbox = rendered_shop();
    edit(&sandbox, "drench.yaml", "name: shop", "name: cafe");
    for arguments in ["render", "render -m web", "render -m web --force"] {
        refused(&sandbox, arguments).says("is the tree of the project `shop`, not of `cafe`");
    }
    sandbox.run("render --force").exits(0).prints("only the index changed");
    assert_fresh(&sandbox);
}

#[test]
fn projects_with_different_environments_can_share_an_output_directory() {
    let sandbox = rendered_shop();
    sandbox.write("cafe.yaml", project(&["kiosk"], &[WEB]).replace("name: shop", "name: cafe"));
    assert_eq!(sandbox.run("render -f cafe.yaml").exits(0).stderr, "");
    sandbox.run("render --check").exits(0);
}

#[test]
fn a_symlink_anywhere_in_the_output_is_refused_even_with_force() {
    for link in ["rendered", "rendered/dev", "rendered/dev/web", MENU, INDEX] {
        let sandbox = rendered_shop();
        fs::rename(sandbox.path(link), sandbox.path("elsewhere")).unwrap();
        sandbox.symlink(link, sandbox.path("elsewhere").to_str().unwrap());
        edit(&sandbox, "web/objects.yaml", "rye", "spelt");
        refused(&sandbox, "render --force").says(&format!("`{link}` is a symlink"));
    }
}

#[test]
fn a_file_where_a_directory_goes_and_the_reverse_are_refused() {
    for (path, named) in [
        ("rendered", "rendered"),
        ("rendered/dev", "rendered/dev"),
        ("rendered/dev/web", "rendered/dev/web"),
        (&format!("{MENU}/inner"), MENU),
        (&format!("{INDEX}/inner"), INDEX),
    ] {
        let sandbox = shop();
        sandbox.write(path, "mine\n");
        refused(&sandbox, "render --force").says(&format!("`{named}`"));
    }
}

#[test]
fn an_index_cannot_make_drench_delete_outside_the_tree() {
    let sandbox = rendered_shop();
    edit(&sandbox, INDEX, "web/shop/configmap_menu.yaml", "../../web/objects.yaml");
    refused(&sandbox, "render").says("a path that drench would not write");
    sandbox.run("render --force").exits(0);
    assert_fresh(&sandbox);
}

#[test]
fn a_damaged_index_is_rebuilt_only_with_force() {
    for (from, to, problem) in [
        ("\n...\n", "", "cut short"),
        ("format: 1\n", "", "not a drench index"),
        ("  manifest: web", "  colour: red", "unknown field `colour`"),
        ("objects:", "objects: [", "invalid YAML"),
    ] {
        let sandbox = rendered_shop();
        edit(&sandbox, INDEX, from, to);
        refused(&sandbox, "render").says(problem).says(&format!("{INDEX}:")).says("--force");
        sandbox.run("render --check").exits(1);
        sandbox.run("render --force").exits(0);
        assert_fresh(&sandbox);
    }
}

#[test]
fn an_index_of_a_later_format_is_never_overwritten() {
    let sandbox = rendered_shop();
    edit(&sandbox, INDEX, "format: 1\n", "format: 2\nnovelty: {\n");
    for arguments in ["render", "render --force", "render --check"] {
        refused(&sandbox, arguments).says("upgrade drench");
    }
}
