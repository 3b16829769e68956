//! Secret values reach no file and no message, unless the project names the Secret.

use super::*;

/// Part of every secret value here, whichever character a slip takes out of it.
const CANARY: &str = "hunter";

fn secret(metadata: &str) -> String {
    object("v1", "Secret", metadata) + "stringData:\n  pin: hunter2\n"
}

fn allow(sandbox: &Sandbox, patterns: &str) {
    let allowed = format!("  secrets: {{allowPlaintext: [{patterns}]}}\n");
    sandbox.write("drench.yaml", project(&["dev"], &[WEB]) + &allowed);
}

#[track_caller]
fn assert_discreet(run: &Run) {
    // The second is the first in base64.
    for value in [CANARY, "aHVudGVy"] {
        assert!(!run.stdout.contains(value) && !run.stderr.contains(value), "{run}");
    }
}

#[test]
fn plain_secrets_are_refused_all_at_once_with_lines_that_allow_them() {
    let sandbox = holding(&(secret("name: till, namespace: shop") + &secret("name: safe")));
    let generator = "secretGenerator: [{name: made, namespace: shop, literals: [pin=hunter2]}]\n";
    sandbox.write("web/kustomization.yaml", sandbox.read("web/kustomization.yaml") + generator);
    let lines = "  secrets:\n    allowPlaintext:\n      \
                 - _default/safe\n      - shop/made\n      - shop/till\n";
    for arguments in ["render", "render --force", "render --check", "build", "build --format json"]
    {
        let run = refused(&sandbox, arguments).says("3 Secrets").says("web/objects.yaml:2");
        assert_discreet(&run.says(lines));
    }
    sandbox.write("drench.yaml", sandbox.read("drench.yaml") + lines);
    assert_discreet(&sandbox.run("render").exits(0));
    assert!(sandbox.read("rendered/dev/web/shop/secret_till.yaml").contains("hunter2"));
    // A new value gives the generated Secret a new hash, and it stays allowed.
    edit(&sandbox, "web/kustomization.yaml", "hunter2", "hunter3");
    sandbox.run("render").exits(0).prints(": 1 added, 1 removed\n");
}

#[test]
fn a_pattern_allows_only_what_it_names() {
    let sandbox = holding(&secret("name: till-2345678bcd, namespace: shop"));
    for pattern in ["shop/till", "cafe/*", "_default/till-*", "SHOP/*"] {
        allow(&sandbox, pattern);
        refused(&sandbox, "build").says("1 Secret would");
    }
    for pattern in ["shop/till-*", "'*/*'", "'*/till-2345678bcd'"] {
        allow(&sandbox, pattern);
        sandbox.run("build").exits(0).prints("hunter2");
    }
    allow(&sandbox, "till");
    refused(&sandbox, "build").says("`till` does not name a Secret").says("drench.yaml:9");
}

#[test]
fn a_secret_without_values_needs_no_permission() {
    let fields = "type: kubernetes.io/service-account-token\nimmutable: true\ndata: {token: ''}\n";
    holding(&(object("v1", "Secret", "name: till") + fields)).run("render").exits(0);
}

#[test]
fn values_in_unusual_places_are_refused_too() {
    let plain = secret("name: till");
    let copy = "name: till, annotations: {kubectl.kubernetes.io/last-applied-configuration: \
                '{\"stringData\":{\"pin\":\"hunter2\"}}'}";
    for objects in [
        plain.replace("stringData", "stringdata"),
        plain.replace("kind: Secret", "kind: secret"),
        plain.replace("apiVersion: v1", "apiVersion: core/v1"),
        plain.replace("hunter2", "ENC[hunter2]"),
        plain.replace("\n  pin:", ""),
        object("v1", "Secret", copy),
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, \
         metadata: {name: till}, data: {pin: aHVudGVyMg==}}]}"
            .to_owned(),
    ] {
        assert_discreet(&refused(&holding(&objects), "render").says("plain data"));
    }
}

#[test]
fn a_key_pasted_without_indentation_is_not_shown() {
    let key = "  key: |\n-----BEGIN KEY-----\nhunter2\nhunter2: hunter2: x\n-----END KEY-----\n";
    for text in [key.to_owned(), key.replace("hunter2\n", "")] {
        let run = refused(&holding(&(secret("name: till") + &text)), "render");
        assert_discreet(&run.says("web/objects.yaml:"));
    }
}

const SOURCES: &str = r#"-- kustomization.yaml --
resources:
- secret.yaml
- list.yaml
- secret.json
secretGenerator:
- name: made
  literals:
  - pin=hunter-hunter
  envs:
  - secret.env
patches:
- path: merge.yaml
- path: operations.yaml
  target:
    name: till
- patch: |
    - op: add
      path: /stringData/inline
      value: hunter-hunter
  target:
    kind: Secret
    name: till
- patch: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: till
    stringData:
      merged: hunter-hunter
-- secret.yaml --
apiVersion: v1
data:
  pin: hunter-hunter
  key: |
    hunter-hunter
    hunter-hunter
kind: Secret
metadata:
  name: till
stringData: {a: "hunter-hunter"}
-- list.yaml --
apiVersion: v1
items:
- apiVersion: v1
  data:
    pin: hunter-hunter
  kind: Secret
  metadata:
    name: listed
kind: List
-- secret.json --
{
  "apiVersion": "v1",
  "data": {"pin": "hunter-hunter"},
  "kind": "Secret",
  "metadata": {"name": "json"}
}
-- secret.env --
PIN=hunter-hunter
hunter-hunter
-- merge.yaml --
apiVersion: v1
kind: Secret
metadata:
  name: till
data:
  patched: hunter-hunter
-- operations.yaml --
- op: add
  path: /data/added
  value: hunter-hunter
"#;

/// What an editor's slip can make of a line.
fn slips(line: &str) -> Vec<String> {
    let mut slips = vec![
        String::new(),
        format!("{line}\n{line}"),
        line.trim_start().to_owned(),
        format!("   {line}"),
        format!("\t{line}"),
        line.replacen(':', "", 1),
        line.replacen("- ", "", 1),
        line.replacen('=', ": ", 1),
    ];
    let values = ["\"", "*", "@", "{", "[", "!!int ", "a: ", "\u{1}", "\"\\q"];
    slips.extend(values.map(|start| line.replacen(CANARY, &format!("{start}{CANARY}"), 1)));
    slips.push(line.replacen("-hunter", ": hunter", 1));
    slips.retain(|slip| slip != line);
    slips.dedup();
    slips
}

#[test]
fn no_slip_in_a_secret_a_generator_or_a_patch_shows_a_value() {
    let sources = Sandbox::with(SOURCES).snapshot("");
    let mut cases = Vec::new();
    for (path, text) in &sources {
        let lines: Vec<&str> = text.lines().collect();
        for (at, line) in lines.iter().enumerate() {
            let with = |slip: &str| [&lines[..at], &[slip], &lines[at + 1..]].concat().join("\n");
            cases.extend(slips(line).iter().map(|slip| (path, with(slip))));
        }
    }
    let mut leaks = Vec::new();
    let mut syntax_errors = 0;
    // Each case is an environment, in runs small enough for every error to be shown.
    for batch in cases.chunks(100) {
        let sandbox = Sandbox::new();
        let names: Vec<String> = (0..batch.len()).map(|at| format!("case{at}")).collect();
        for (name, (changed, slipped)) in names.iter().zip(batch) {
            for (path, text) in &sources {
                let text = if path == *changed { slipped } else { text };
                sandbox.write(&format!("{name}/{path}"), text);
            }
        }
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        sandbox.write(
            "drench.yaml",
            project(&names, &["{name: m, type: kustomize, path: '{{ env }}'}"]),
        );
        let stderr = sandbox.run("build").exits(2).stderr;
        syntax_errors += stderr.matches("invalid YAML").count();
        leaks.extend(stderr.split("\n\n").filter(|one| one.contains(CANARY)).map(str::to_owned));
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n\n"));
    assert!(syntax_errors > 100, "{syntax_errors}");
}
