//! A base on disk, in every state that a tree can be in.

use std::fs;

use super::*;

const MENU: &str = "rendered/dev/app/shop/configmap_menu.yaml";
const INDEX: &str = "rendered/dev/drench.index";

fn current() -> Sandbox {
    between(&["dev"], &config_map("menu", "rye"), &config_map("menu", "rye"))
}

#[test]
fn the_files_count_and_not_what_the_index_says_of_them() {
    let sandbox = current();
    sandbox.write(MENU, config_map("menu", "edited"));
    sandbox.run("diff").exits(1).prints("edited → rye");
    for index in ["", "format: 1\nobjects:\n- path: [\n", "<<<<<<< a\n=======\n>>>>>>> b\n"] {
        sandbox.write(INDEX, index);
        sandbox.run("diff").exits(1).prints("edited → rye");
    }
    fs::remove_file(sandbox.path(INDEX)).unwrap();
    sandbox.run("diff").exits(1).prints("edited → rye");

    let sandbox = current();
    fs::remove_file(sandbox.path(MENU)).unwrap();
    sandbox.run("diff").exits(1).prints("+ ConfigMap shop/menu");
}

#[test]
fn how_a_file_was_saved_is_no_difference() {
    let sandbox = current();
    let saved: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let clean = [MENU, INDEX].map(|path| (path, sandbox.read(path)));
    for (at, save) in saved.into_iter().enumerate() {
        clean.iter().for_each(|(path, text)| sandbox.write(path, save(text)));
        let warnings = sandbox.run("diff").exits(0).stderr;
        match at {
            0 => assert!(warnings.starts_with("warning: found CRLF line endings"), "{warnings}"),
            _ => assert_eq!(warnings, ""),
        }
    }
}

#[test]
fn a_file_that_holds_no_object_is_an_error_that_names_it() {
    let conflict = format!("<<<<<<< a\n{}=======\n>>>>>>> b\n", config_map("menu", "oat"));
    for (bytes, message) in [
        (conflict.as_bytes(), "has conflict markers"),
        (b"", "expected a Kubernetes object"),
        (b"kind: [", "configmap_menu.yaml:1"),
        (b"kind: \xff", "not valid UTF-8"),
    ] {
        let sandbox = current();
        sandbox.write(MENU, bytes);
        sandbox.run("diff").exits(2).says(message).says(MENU).says("drench render --force");
    }
}

#[test]
fn a_stray_is_named_but_is_no_removal_and_other_projects_are_left_out() {
    let sandbox = current();
    sandbox.write("rendered/dev/app/shop/extra.yaml", config_map("extra", "x"));
    sandbox.write("rendered/dev/OWNERS", "ann\n");
    sandbox.write(
        "rendered/theirs/drench.index",
        sandbox.read(INDEX).replace("project: shop", "project: x"),
    );
    sandbox.write("rendered/theirs/app/shop/configmap_menu.yaml", sandbox.read(MENU));
    sandbox.run("diff").exits(0).says("no index lists them: `rendered/dev/app/shop/extra.yaml`");
}

#[test]
fn a_symlink_and_a_later_format_are_refused() {
    let sandbox = current();
    sandbox.write(INDEX, sandbox.read(INDEX).replace("format: 1", "format: 2"));
    sandbox.run("diff").exits(2).says("a later drench wrote this index");

    let sandbox = current();
    fs::rename(sandbox.path(MENU), sandbox.path("outside.yaml")).unwrap();
    sandbox.symlink(MENU, "../../../../outside.yaml");
    sandbox.run("diff").exits(2).says("is a symlink");
}

#[test]
fn a_directory_is_a_base_and_one_a_level_off_is_corrected() {
    let sandbox = current();
    sandbox.run("render -o old/rendered").exits(0);
    sandbox.write("app.yaml.j2", config_map("menu", "oat"));
    sandbox.run("render").exits(0);
    sandbox.run("diff --base old/rendered").exits(1).prints("rye → oat").prints("old/rendered/");
    for wrong in ["old", "old/rendered/dev"] {
        sandbox.run(&format!("diff --base {wrong}")).exits(2).says("pass `--base old/rendered`");
    }
    sandbox.run("diff --base nowhere").exits(2).says("`nowhere` is not a directory");
    sandbox.run("diff --base oci://shop").exits(2).says("needs both a registry and a repository");
}

#[test]
fn with_no_tree_everything_is_new_and_nothing_is_written() {
    let sandbox = project(&["dev"], "type: yaml, path: app.yaml");
    sandbox.write("app.yaml", config_map("menu", "rye"));
    sandbox.run("diff").exits(1).says("holds no rendered tree").prints("+ Environment dev");
    assert!(!sandbox.path("rendered").exists());
}
