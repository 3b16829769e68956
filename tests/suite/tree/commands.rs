//! Flags, output and exit codes.

use serde_json::{Value, json};

use super::*;

fn json_of(run: Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn check_without_a_tree_exits_1_and_creates_nothing() {
    let sandbox = shop();
    sandbox.run("render --check").exits(1).prints("Checked 6 objects in 2 environments: 6 added\n");
    assert!(!sandbox.path("rendered").exists());
}

#[test]
fn check_lists_each_difference_and_writes_nothing() {
    let sandbox = rendered_shop();
    let same = sandbox.run("render --check").exits(0);
    assert_eq!(same.stdout, "Checked 6 objects in 2 environments: no changes\n");
    sandbox.write("web/objects.yaml", config_map("menu", "spelt") + &config_map("news", "none"));
    let before = sandbox.snapshot("");
    assert_eq!(
        sandbox.run("render --check -e dev").exits(1).stdout,
        "changed     rendered/dev/drench.index\n\
         removed     rendered/dev/web/shop/configmap_hours.yaml\n\
         changed     rendered/dev/web/shop/configmap_menu.yaml\n\
         added       rendered/dev/web/shop/configmap_news.yaml\n\
         Checked 3 objects in 1 environment: 1 added, 1 changed, 1 removed\n"
    );
    assert_eq!(sandbox.snapshot(""), before);
}

#[test]
fn check_sees_a_hand_edit_and_a_change_to_the_index_alone() {
    let sandbox = rendered_shop();
    edit(&sandbox, MENU, "rye", "by hand");
    sandbox.run("render --check").exits(1).prints(&format!("changed     {MENU}\n"));
    edit(&sandbox, MENU, "by hand", "rye");
    edit(&sandbox, "drench.yaml", "[front]", "[window]");
    sandbox.run("render --check").exits(1).prints("only the index changed");
}

#[test]
fn check_and_force_do_not_go_together() {
    shop().run("render --check --force").exits(2).says("cannot be used with");
}

#[test]
fn the_json_summary_lists_each_change_from_the_root_of_the_tree() {
    let sandbox = rendered_shop();
    edit(&sandbox, "web/objects.yaml", "rye", "spelt");
    let changes = json!([
        {"path": "dev/drench.index", "change": "changed"},
        {"path": "dev/web/shop/configmap_menu.yaml", "change": "changed"},
    ]);
    let expected = json!({"objects": 3, "environments": 1, "changes": changes});
    assert_eq!(json_of(sandbox.run("render -e dev --format json --check").exits(1)), expected);
    assert_eq!(json_of(sandbox.run("render -e dev --format json").exits(0)), expected);
    assert_eq!(json_of(sandbox.run("render -e dev --format json").exits(0))["changes"], json!([]));
}

#[test]
fn output_is_relative_to_the_project_and_the_flag_to_the_working_directory() {
    let sandbox = shop();
    sandbox.write("drench.yaml", sandbox.read("drench.yaml") + "  output: deploy/wet\n");
    for arguments in ["render", "render -o out"] {
        Run::of(sandbox.command(arguments).current_dir(sandbox.path("web"))).exits(0);
    }
    assert_eq!(paths(&sandbox, "deploy/wet").len(), 8);
    assert_eq!(sandbox.snapshot("web/out"), sandbox.snapshot("deploy/wet"));
    assert!(!sandbox.path("rendered").exists());
}

#[test]
fn a_glob_reads_neither_the_tree_of_the_project_nor_that_of_the_flag() {
    let sandbox = Sandbox::new();
    sandbox
        .write("drench.yaml", project(&["dev"], &["{name: all, type: yaml, path: '**/*.yaml'}"]));
    sandbox.write("menu.yaml", config_map("menu", "rye"));
    sandbox.run("render").exits(0);
    sandbox.run("render -o out").exits(0);
    sandbox.run("render -o out --check").exits(0).prints("Checked 1 object");
}

#[test]
fn a_link_that_a_manifest_would_not_read_may_lead_anywhere() {
    for path in ["plain", "'plain/*.yaml'"] {
        let (sandbox, manifest) =
            (Sandbox::new(), format!("{{name: a, type: yaml, path: {path}}}"));
        sandbox.write("drench.yaml", project(&["dev"], &[&manifest]));
        sandbox.write("plain/menu.yaml", config_map("menu", "rye"));
        sandbox.symlink("plain/README.md", "../../elsewhere");
        sandbox.run("render").exits(0);
        sandbox.symlink("plain/more.yaml", "../../elsewhere");
        refused(&sandbox, "render").says("leads outside the project");
    }
}

#[test]
fn an_expression_in_output_is_refused() {
    let sandbox = shop();
    sandbox.write("drench.yaml", sandbox.read("drench.yaml") + "  output: wet/{{ env }}\n");
    refused(&sandbox, "render").says("cannot hold an expression").says("drench.yaml:11");
}

#[test]
fn build_prints_the_files_of_the_tree_and_writes_nothing() {
    let sandbox = shop();
    let built = sandbox.run("build").exits(0).stdout;
    assert!(!sandbox.path("rendered").exists());
    sandbox.run("render").exits(0);
    let mut tree = sandbox.snapshot("rendered");
    tree.retain(|path, _| path.ends_with(".yaml"));
    let file = |document: &str| {
        let (comment, text) = document.split_once('\n').unwrap();
        (comment.strip_prefix("# ").unwrap().to_owned(), text.to_owned())
    };
    assert_eq!(built.split("---\n").map(file).collect::<std::collections::BTreeMap<_, _>>(), tree);
}

#[test]
fn build_as_json_is_one_list() {
    let sizes = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "sizes", "namespace": "shop"},
        "data": {"value": "small"},
    });
    assert_eq!(
        json_of(shop().run("build -e dev -m cache --format json").exits(0)),
        json!({"apiVersion": "v1", "kind": "List", "items": [sizes]})
    );
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_no_difference() {
    let sandbox = shop();
    for (arguments, code) in [("build", 0), ("render --check", 1), ("render", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Run::of(sandbox.command(arguments).stdout(writer)).exits(code).stderr, "");
    }
    assert_fresh(&sandbox);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = Run::of(shop().command("build").stdout(full));
    run.exits(2).says("cannot write the output");
}
