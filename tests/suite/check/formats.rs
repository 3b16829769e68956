//! Users' text in the formats that programs read. `golden/check/formats.txt` has their shapes.

use serde_json::Value;

use super::PROJECT;
use crate::harness::Sandbox;

fn awkward_project() -> Sandbox {
    let sandbox = Sandbox::new();
    let policy = r#"  policies: [{name: p, rule: "false", message: "100% [a](b) {0}\r\n::stop-commands::x"}]"#;
    sandbox.write("drench.yaml", PROJECT.replace("objects.yaml", "objects") + policy);
    sandbox.write(
        "objects/a,b: 5%é.yaml",
        "{apiVersion: v1, kind: ConfigMap, data: {a: é}, metadata: {name: m}}",
    );
    sandbox
}

#[test]
fn an_annotation_stays_one_command() {
    let run = awkward_project().run("check --format github").exits(2);
    let lines: Vec<&str> = run.stdout.lines().collect();
    let start = "::error file=objects/a%2Cb%3A 5%25é.yaml,line=1,col=66,title=drench policy/p::\
        policy `p`: 100%25 [a](b) {0} ::stop-commands::x%0A";
    assert!(lines.len() == 2 && lines[0].starts_with(start), "{run}");
    // The runner reads commands from standard error too.
    assert!(!run.stderr.lines().any(|line| line.trim_start().starts_with("::stop")), "{run}");
}

#[test]
fn sarif_escapes_paths_links_and_placeholders() {
    let run = awkward_project().run("check --format sarif").exits(2);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    let uri = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "objects/a%2Cb%3A%205%25%C3%A9.yaml");
    let text = result["message"]["text"].as_str().unwrap();
    assert!(text.starts_with(r"policy `p`: 100% \[a\](b) {{0}}"), "{text}");
}
