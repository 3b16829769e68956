//! What the transcripts in `golden/projects` cannot show: bytes, permissions and links.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::{Run, Sandbox};

/// `from` and `to` are the var files of two environments.
fn project(from: &str, to: impl AsRef<[u8]>, ending: &str) -> Sandbox {
    let sandbox = Sandbox::with(&format!(
        "-- drench.yaml --\napiVersion: drench/v1\nkind: Project\nmetadata: {{name: p}}\nspec:\n  \
         environments: {{a: {{varFiles: [a.yaml]}}, b: {{varFiles: [b.{ending}]}}}}\n  \
         manifests: [{{name: m, type: kustomize, path: m}}]\n"
    ));
    sandbox.write("a.yaml", from);
    sandbox.write(&format!("b.{ending}"), to);
    sandbox
}

#[test]
fn promote_keeps_the_layout_around_the_value() {
    let cases = [
        ("v: new", "v: 'old' # c\nw: 1\n", "v: 'new' # c\nw: 1\n"),
        ("v: 'no'", "v: old\n", "v: \"no\"\n"),
        ("v: 'a: b'", "v: old\n", "v: \"a: b\"\n"),
        ("v: a,b", "{v: old, w: 1}\n", "{v: \"a,b\", w: 1}\n"),
        ("v: 2", "é: ü\n\"v\" : \"1\"\n", "é: ü\n\"v\" : 2\n"),
        ("v: 2", "v: # c\nw: 1\n", "v: 2 # c\nw: 1\n"),
        ("v:", "v: 1\n", "v: null\n"),
        ("v: 2", "---\nv:\n  1\n...\n", "---\nv:\n  2\n...\n"),
        ("v: 2", "v: &unused !!str 1\n", "v: &unused 2\n"),
        ("v: one", "v: >- # c\n  a\n  b\n\nw: 1\n", "v: one # c\n\nw: 1\n"),
        ("v: \"a\\n\\nb\"", "v: |\n  old\n\n# c\nw: 1\n", "v: |-\n  a\n\n  b\n\n# c\nw: 1\n"),
        ("v: \"a\\nb\\n\"", "v: old", "v: \"a\\nb\\n\""),
        ("v: \"a\\nb\\n\"", "v: old\n    # c\n", "v: \"a\\nb\\n\"\n    # c\n"),
        ("v: [a, c]", "v:\n- a # 1\n- b # 2\n- c # 3\n", "v:\n- a # 1\n- c # 3\n"),
        ("v: [a, b]", "v: [ a ] # c\n", "v: [ a, b ] # c\n"),
        ("v: [a, b, c]", "v: [\n  a, # 1\n  b, # 2\n]\n", "v: [\n  a, # 1\n  b, # 2\n  c,\n]\n"),
        ("v: [a, b]", "v: [\n  a # 1\n]\n", "v: [\n  a, # 1\n  b\n]\n"),
        ("v: [a]", "v: [\n  a, # 1\n  b, # 2\n]\n", "v: [\n  a, # 1\n]\n"),
        ("v: [b]", "v: [\n  a, # 1\n  # 2\n  b\n]\n", "v: [\n  # 2\n  b\n]\n"),
        ("v: []", "v: # c\n  - a\nw: 1\n", "v: [] # c\nw: 1\n"),
        ("v: [{a: 1, b: 3}]", "v:\n  - a: 1 # c\n    b: 2\n", "v:\n  - a: 1 # c\n    b: 3\n"),
        ("v: {b: 2}", "v: {a: 1, b: 2, c: 3}\n", "v: {b: 2}\n"),
        ("v:\n  a:\n    b: 1", "v: 1\nw:\n    x: 1\n", "v:\n    a:\n        b: 1\nw:\n    x: 1\n"),
        ("v: '{{ env }}'", "v: old\n", "v: \"{{ env }}\"\n"),
    ];
    for (from, before, after) in cases {
        let sandbox = project(from, before, "yaml");
        sandbox.run("promote a b --var v").exits(0).prints("Edited b.yaml\n");
        assert_eq!(sandbox.read("b.yaml"), after, "{from:?} into {before:?}");
    }
}

#[test]
fn promote_keeps_json_json() {
    let sandbox = project("v: [a, {b: c}]", "{\n  \"v\": [\n    \"a\"\n  ]\n}\n", "json");
    sandbox.run("promote a b --var v").exits(0);
    assert_eq!(sandbox.read("b.json"), "{\n  \"v\": [\n    \"a\",\n    {\"b\": \"c\"}\n  ]\n}\n");
}

#[test]
fn promote_keeps_the_encoding_and_line_endings() {
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let sandbox = project("v: [a, ß]", encode("# é 🥖\nv:\n  - a\n"), "yaml");
        sandbox.run("promote a b --var v").exits(0);
        assert_eq!(fs::read(sandbox.path("b.yaml")).unwrap(), encode("# é 🥖\nv:\n  - a\n  - ß\n"));
    }
}

#[test]
fn promote_keeps_permissions_and_links_and_leaves_nothing_behind() {
    let sandbox = project("v: 2", "", "yaml");
    fs::remove_file(sandbox.path("b.yaml")).unwrap();
    sandbox.write("real/b.yaml", "v: 1\n");
    sandbox.symlink("b.yaml", "real/b.yaml");
    fs::set_permissions(sandbox.path("b.yaml"), fs::Permissions::from_mode(0o640)).unwrap();
    let mut expected = sandbox.snapshot("");
    expected.insert("real/b.yaml".into(), "v: 2\n".into());
    sandbox.run("promote a b --var v").exits(0);
    assert_eq!(sandbox.snapshot(""), expected);
    assert_eq!(fs::metadata(sandbox.path("b.yaml")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn promote_changes_no_file_if_one_cannot_be_written() {
    let sandbox = project("{v: 2, w: 2}", "v: 1\n", "yaml");
    sandbox.write(".drench.yaml.drench-new/in-the-way", "");
    let before = sandbox.snapshot("");
    sandbox.run("promote a b --var v w").exits(2).says("cannot write `drench.yaml`");
    assert_eq!(sandbox.snapshot(""), before);
}

#[test]
fn promotions_at_the_same_time_all_arrive() {
    let file = |value| (0..6).map(|at| format!("v{at}: {value}\n")).collect::<String>();
    let sandbox = project(&file(2), file(1), "yaml");
    let start = |at| sandbox.command(&format!("promote a b --var v{at}")).spawn().unwrap();
    for child in (0..6).map(start).collect::<Vec<_>>() {
        Run::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(sandbox.read("b.yaml"), file(2));
}

#[test]
fn promote_edits_the_file_that_a_parent_names_after_the_target() {
    let sandbox = project("v: 2", "v: 1\n", "yaml");
    let (own, named) = (
        "{varFiles: [b.yaml]}",
        "{extends: [c]}, c: {abstract: true, varFiles: ['{{ env }}.yaml']}",
    );
    sandbox.write("drench.yaml", sandbox.read("drench.yaml").replace(own, named));
    sandbox.run("promote a b --var v").exits(0).prints("Edited b.yaml\n");
    assert_eq!(sandbox.read("b.yaml"), "v: 2\n");
}
