//! The tree under version control.

use super::*;

fn git(sandbox: &Sandbox, arguments: &str) -> Run {
    let identity = "-c user.name=test -c user.email=test@example.com";
    Run::of(
        sandbox.program("git", &format!("{identity} {arguments}")).env("GIT_CONFIG_NOSYSTEM", "1"),
    )
}

fn commit(sandbox: &Sandbox) {
    sandbox.run("render").exits(0);
    git(sandbox, "add -A").exits(0);
    git(sandbox, "commit -m change").exits(0);
}

/// Each file and its new text.
type Change<'a> = &'a [(&'a str, String)];

/// Makes each change on a branch of its own, and merges them.
fn merge(sandbox: &Sandbox, ours: Change, theirs: Change, style: &str) -> Run {
    git(sandbox, "init -b base").exits(0);
    commit(sandbox);
    for (branch, change) in [("theirs", theirs), ("ours", ours)] {
        git(sandbox, &format!("checkout -b {branch} base")).exits(0);
        change.iter().for_each(|(path, text)| sandbox.write(path, text));
        commit(sandbox);
    }
    git(sandbox, &format!("-c merge.conflictStyle={style} merge --no-edit theirs"))
}

/// The manifest `web`, with a file for each of `b`, `d` and `f` that sources can change apart.
fn three_files() -> Sandbox {
    let sandbox = holding("");
    sandbox.write("web/kustomization.yaml", "resources: [b.yaml, d.yaml, f.yaml]\n");
    for name in ["b", "d", "f"] {
        sandbox.write(&format!("web/{name}.yaml"), config_map(name, "old"));
    }
    sandbox
}

#[test]
fn an_edit_merges_cleanly_with_any_change_to_a_neighbour() {
    let with = |name, added| config_map(name, "old") + &config_map(added, "new");
    for (edited, theirs) in [
        ("d", ("web/b.yaml", config_map("b", "new"))),
        ("d", ("web/b.yaml", with("b", "c"))),
        ("d", ("web/f.yaml", with("f", "e"))),
        ("d", ("web/b.yaml", String::new())),
        ("d", ("web/f.yaml", String::new())),
        ("b", ("web/d.yaml", String::new())),
        ("b", ("web/d.yaml", with("d", "a"))),
        ("f", ("web/d.yaml", with("d", "g"))),
    ] {
        let sandbox = three_files();
        let path = format!("web/{edited}.yaml");
        merge(&sandbox, &[(&path, config_map(edited, "ours"))], &[theirs], "merge").exits(0);
        sandbox.run("render --check").exits(0);
    }
}

#[test]
fn render_rebuilds_an_index_in_which_two_branches_added_at_one_place() {
    for style in ["merge", "diff3"] {
        let sandbox = three_files();
        let ours = [("web/b.yaml", config_map("b", "old") + &config_map("c1", "new"))];
        let theirs = [("web/d.yaml", config_map("d", "old") + &config_map("c2", "new"))];
        merge(&sandbox, &ours, &theirs, style).exits(1);
        sandbox.run("render --check").exits(1);
        refused(&sandbox, "render -m web").says("conflict markers");
        // An object that only one side lists is still drench's to remove.
        sandbox.write("web/d.yaml", config_map("d", "old"));
        sandbox.run("render").exits(0).prints(": 1 removed\n");
        assert_fresh(&sandbox);
    }
}

#[test]
fn render_rebuilds_a_generated_object_that_both_branches_changed() {
    let sandbox = holding("");
    let generator =
        "configMapGenerator: [{name: menu, envs: [a.env, z.env], literals: [M=1, N=2]}]\n";
    sandbox.write("web/kustomization.yaml", generator);
    sandbox.write("web/a.env", "A=old\n");
    sandbox.write("web/z.env", "Z=old\n");
    merge(
        &sandbox,
        &[("web/a.env", "A=new\n".into())],
        &[("web/z.env", "Z=new\n".into())],
        "merge",
    )
    .exits(1);
    sandbox.run("render").exits(0).prints(": 1 added, 2 removed\n");
    assert_fresh(&sandbox);
}

#[test]
fn conflict_markers_in_a_file_or_the_index_need_no_force() {
    let conflict = |ours: &str, theirs: &str| {
        format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> theirs\n")
    };
    let sandbox = rendered_shop();
    edit(&sandbox, MENU, "  value: rye\n", &conflict("  value: oat", "  value: spelt"));
    edit(&sandbox, INDEX, "  name: menu\n", &conflict("  name: menu", "  name: other"));
    sandbox.run("render").exits(0).prints(": 1 changed\n");
    assert_fresh(&sandbox);
}

#[test]
fn a_conflict_in_the_index_does_not_excuse_an_edit_to_another_file() {
    let sandbox = rendered_shop();
    edit(
        &sandbox,
        INDEX,
        "  name: hours\n",
        "<<<<<<< a\n  name: hours\n=======\n  name: h\n>>>>>>> b\n",
    );
    edit(&sandbox, MENU, "rye", "by hand");
    refused(&sandbox, "render").says(MENU);
}

#[test]
fn a_tree_with_crlf_is_explained_and_restored_without_force() {
    let sandbox = rendered_shop();
    for (path, text) in sandbox.snapshot("") {
        sandbox.write(&path, text.replace('\n', "\r\n"));
    }
    edit(&sandbox, "web/objects.yaml", "rye", "spelt");
    sandbox.run("render --check").exits(1).says("CRLF line endings in 6 rendered files");
    sandbox.run("render").exits(0).says("put `* -text` in `rendered/.gitattributes`");
    assert_fresh(&sandbox);
}

#[test]
fn the_suggested_attributes_keep_a_converting_checkout_current() {
    let sandbox = shop();
    sandbox.write("rendered/.gitattributes", "* -text\n");
    git(&sandbox, "init").exits(0);
    commit(&sandbox);
    git(&sandbox, "clone -c core.autocrlf=true . windows").exits(0);
    assert!(sandbox.read("windows/web/objects.yaml").contains("\r\n"));
    sandbox.run("render --check -f windows").exits(0);
}
