//! Each kind of file, in each form that people save it in, gives the same objects.

use std::fs;

use rayon::prelude::*;

use super::{MAP, PROJECT};
use crate::harness::{Case, Run, Sandbox};

type Form = (&'static str, fn(&str) -> Vec<u8>);

const OF_TEXT: &[Form] = &[
    ("byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| crlf(text).into()),
    ("PowerShell", |text| utf16(&crlf(text), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
    ("no final newline", |text| text.trim_end().into()),
];

const OF_YAML: &[Form] = &[
    ("empty documents", |text| format!("---\n---\n# a\n---\n{text}---\n# b\n---\n").into()),
    ("directive and end marker", |text| format!("%YAML 1.1\n---\n{text}...\n").into()),
    ("merge key", |text| format!("<<: &all\n  {}\n", text.trim_end().replace('\n', "\n  ")).into()),
];

/// Where drench does as kustomize and Helm do.
const EXCEPTIONS: [(&str, &str); 3] = [
    ("base/object.yaml", "no final newline"),
    ("base/patch.yaml", "no final newline"),
    ("chart/Chart.yaml", "empty documents"),
];

fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn shop() -> Sandbox {
    Case::named("input", "every-kind").sandbox()
}

#[test]
fn every_form_of_every_kind_of_file_gives_the_same_objects() {
    let files = shop().snapshot("");
    let clean = shop().run("build").exits(0);
    let differing = |(path, text): (&String, &String)| {
        let is_yaml = path.ends_with(".yaml") && !path.contains("templates/");
        let forms = OF_TEXT.iter().chain(OF_YAML.iter().filter(|_| is_yaml));
        let sandbox = shop();
        let differs = |(name, form): &Form| {
            sandbox.write(path, form(text));
            let run = sandbox.run("build");
            ((run == clean) == EXCEPTIONS.contains(&(path, name)))
                .then(|| format!("{path}, {name}: {}", run.stderr))
        };
        forms.filter_map(differs).collect::<Vec<_>>()
    };
    let problems: Vec<String> = files.par_iter().flat_map(differing).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn json_will_do_wherever_yaml_does() {
    let sandbox = Sandbox::with(
        r#"-- drench.yml --
{
	"apiVersion": "drench/v1", "kind": "Project", "metadata": {"name": "shop"},
	"spec": {"vars": {"a": "\ud83c\udf75"}, "environments": {"prod": {"varFiles": ["vars.json"]}},
		"manifests": [{"includes": [{"path": "more.json"}]}]}
}
-- more.json --
{"apiVersion":"drench/v1","kind":"Project","spec":{"manifests":[
{"name":"m","type":"template","path":"t.j2","vars":{"d":"\ud83c\udf75"}},{"name":"n","type":"yaml","path":"n"}]}}
-- vars.json --
{"b":"\ud83c\udf75\/"}
-- drench.hint.yml --
{"vars": {"c": {"type": "string", "default": "\ud83c\udf75"}}}
-- n/cup.YML --
{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"cup"},"data":{"cup":"\ud83c\udf75"}}
"#,
    );
    sandbox.write("t.j2", format!("{MAP}{{{{ vars.a ~ vars.b ~ vars.c ~ vars.d }}}}"));
    let manifest: drench::Manifest = sandbox.run("build").exits(0).stdout.parse().unwrap();
    let data = |at: usize, key| manifest.resources()[at].get::<String>(&["data", key]).unwrap();
    assert_eq!([data(0, "tea"), data(1, "cup")].map(Option::unwrap), ["🍵🍵/🍵🍵", "🍵"]);
}

#[test]
fn names_and_the_working_directory_change_nothing() {
    let (clean, moved) = (shop(), Sandbox::new());
    let renamed = |text: &str| {
        let text = text.replace("base/", "ma base é/").replace("path: base", "path: ma base é");
        let own = ["drench.", "hint.", "kustomization.", "vars.", "more.", "objects.", "patch."];
        own.iter().fold(text, |text, it| text.replace(&format!("{it}yaml"), &format!("{it}yml")))
    };
    for (path, text) in clean.snapshot("") {
        moved.write(&format!("mon café/{}", renamed(&path)), renamed(&text));
    }
    clean.run("render").exits(0);
    for (dir, flags) in [
        ("", "-f 'mon café'"),
        ("", "-f './mon café/drench.yml'"),
        ("mon café", ""),
        ("mon café/chart/templates", ""),
        ("mon café/plain", "-f .."),
    ] {
        Run::of(moved.command(&format!("render {flags}")).current_dir(moved.path(dir))).exits(0);
        assert_eq!(moved.snapshot("mon café/rendered"), clean.snapshot("rendered"), "{dir}");
        fs::remove_dir_all(moved.path("mon café/rendered")).unwrap();
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 8] = [
        (b"a:\n\tb: 1\n", "indented with a tab"),
        ("a:\n  b: 1\n\u{a0}\u{a0}- c\nd: 1\n".as_bytes(), "no-break space"),
        ("a:\u{a0}1\n".as_bytes(), "no-break space"),
        (b"a\0:\0 \x001\0\n\0", "UTF-16 without a byte-order mark"),
        (b"a: caf\xe9\n", "not valid UTF-8"),
        ("a: 1\n\u{feff}b: 1\n".as_bytes(), "byte-order mark"),
        (b"```yaml\na: 1\n```\n", "Markdown fence"),
        (b"a: 1\n<<<<<<< ours\nb: 1\n=======\nb: 2\n>>>>>>> theirs\n", "conflict markers"),
    ];
    let paths =
        ["drench.yaml", "drench.hint.yaml", "vars.yaml", "values.yaml", "base/kustomization.yaml"];
    paths.par_iter().for_each(|path| {
        let sandbox = shop();
        for (text, cause) in cases {
            sandbox.write(path, text);
            sandbox.run("build").exits(2).says(cause).says(&format!("{path}:"));
        }
    });
    for path in ["drench.yaml", "vars.yaml", "values.yaml", "plain/objects.yaml"] {
        let sandbox = shop();
        sandbox.write(path, "a:\n  b: 1\n\u{a0}\u{a0}c: 2\n");
        sandbox.run("build").exits(2).says("no-break spaces").says(&format!("{path}:3"));
    }
}

#[test]
fn the_stand_ins_keep_a_templates_line_endings() {
    let sandbox = shop();
    let clean = sandbox.run("helm template a chart").exits(0).stdout;
    let sum = clean.lines().find(|line| line.contains("sum:")).unwrap();
    let helpers = "chart/templates/_helpers.tpl";
    sandbox.write(helpers, crlf(&sandbox.read(helpers)));
    assert!(!sandbox.run("helm template a chart").exits(0).stdout.contains(sum));
}

fn git(sandbox: &Sandbox, arguments: &str) {
    let arguments = format!("-c user.name=a -c user.email=a@example.com {arguments}");
    Run::of(&mut sandbox.program("git", &arguments)).exits(0);
}

/// Commits `shop/`, and checks it out in `windows/` as git for Windows would.
fn check_out_on_windows(sandbox: &Sandbox) {
    for command in ["init -q", "add .", "commit -qm a", "clone -qc core.autocrlf=true . ../windows"]
    {
        git(sandbox, &format!("-C shop {command}"));
    }
    assert!(sandbox.read("windows/drench.yaml").contains("\r\n"));
}

#[test]
fn every_command_that_reads_a_converted_tree_says_so() {
    let sandbox = Sandbox::new();
    shop()
        .snapshot("")
        .iter()
        .for_each(|(path, text)| sandbox.write(&format!("shop/{path}"), text));
    sandbox.run("render -f shop").exits(0);
    check_out_on_windows(&sandbox);
    let mut applier =
        sandbox.program(env!("CARGO_BIN_EXE_drench-apply"), "plan windows/rendered/prod");
    for run in [
        sandbox.run("render --check -f windows").exits(1),
        sandbox.run("diff -f windows").exits(0),
        sandbox.run("diff -f shop --base windows/rendered").exits(0),
        sandbox.run("push oci-layout://out -f windows").exits(2),
        Run::of(&mut applier).exits(2),
        sandbox.run("render -f windows").exits(0),
    ] {
        run.says("CRLF line endings").says(".gitattributes");
    }
    assert_eq!(sandbox.snapshot("windows/rendered"), sandbox.snapshot("shop/rendered"));
}

#[test]
fn init_keeps_git_from_converting_the_tree() {
    for old in ["", "* text=auto", "* text eol=crlf\r\n"] {
        let sandbox = Sandbox::with("-- shop/ --");
        if !old.is_empty() {
            sandbox.write("shop/.gitattributes", old);
        }
        sandbox.run("init shop").exits(0).prints("Wrote shop/.gitattributes");
        assert!(sandbox.read("shop/.gitattributes").starts_with(old));
        sandbox.run("render -f shop").exits(0);
        check_out_on_windows(&sandbox);
        assert_eq!(sandbox.run("render --check -f windows").exits(0).stderr, "");
        sandbox.run("push oci-layout://out -f windows").exits(0);
    }
}

#[test]
fn init_leaves_alone_attributes_that_it_cannot_or_need_not_add_to() {
    for (archive, warning) in [
        ("-- .gitattributes --\n/rendered/** -text", ""),
        ("-- .gitattributes -> other --\n-- other --", "not a regular file"),
        ("-- .gitattributes (base64) --\n//4qAAoA", "not UTF-8"),
    ] {
        let sandbox = Sandbox::with(archive);
        let before = sandbox.snapshot("");
        sandbox.run("init").exits(0).says(warning);
        let after = sandbox.snapshot("");
        assert!(before.iter().all(|(path, text)| after[path] == *text), "{archive}");
    }
}

#[test]
fn a_template_that_is_included_gains_no_newline() {
    let sandbox = Sandbox::with(&format!(
        "{PROJECT}  manifests: [{{name: m, type: template, path: t.j2}}]\n-- t.j2 --\n\
         {MAP}{{% include 'word' %}}-tea"
    ));
    sandbox.write("word", "green");
    sandbox.run("build").exits(0).prints("tea: green-tea\n");
}

#[test]
fn a_scope_that_kubernetes_would_refuse_is_not_guessed() {
    let sandbox = shop();
    sandbox.write("crd.yaml", sandbox.read("crd.yaml").replace("Cluster", "cluster"));
    sandbox.run("build").exits(2).says("crd.yaml:7").says("`Cluster` or `Namespaced`");
}
