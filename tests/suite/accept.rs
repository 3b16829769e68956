//! `spec.accept`, and the rules that it names.

use serde_json::Value;

use crate::harness::Sandbox;

/// Each of its warnings is of another sort: about a var, a file, a kind and an object.
const PROJECT: &str = "\
-- shop/app/kustomization.yaml --
resources: [all.yaml, more.yaml]
images: [{name: kiln, newTag: '2'}]
patches: [{path: ports.yaml}]
-- shop/app/all.yaml --
{apiVersion: mill.example/v1, kind: Stone, metadata: {name: granite, namespace: a}}
---
{apiVersion: v1, kind: Service, metadata: {name: door, namespace: a}, spec: {ports: [{name: a, port: 1}]}}
-- shop/app/more.yaml --
{apiVersion: mill.example/v1, kind: Stone, metadata: {name: slate, namespace: a}}
-- shop/app/ports.yaml --
apiVersion: v1
kind: Service
metadata: {name: door, namespace: a}
spec:
  ports: [{name: b, port: 53}, {name: c, port: 53, protocol: UDP}]
-- shop/drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  vars: {old: 1, older: 2}
  environments: {dev: {}, prod: {abstract: true}, prod-eu: {extends: [prod]}}
  manifests: [{name: app, type: kustomize, path: app}]
";

fn accepting(entries: &str) -> Sandbox {
    Sandbox::with(&format!("{PROJECT}  accept: [{entries}]\n"))
}

fn findings(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let run = sandbox.run(&format!("check -f shop --format json {flags}"));
    serde_json::from_str::<Value>(&run.stdout).unwrap()["findings"].as_array().unwrap().clone()
}

/// Each finding's rule, and its environments.
fn rules(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let describe = |finding: &Value| {
        let names = finding["environments"].as_array().unwrap().iter();
        let words = [&finding["rule"]].into_iter().chain(names).map(|it| it.as_str().unwrap());
        words.collect::<Vec<_>>().join(" ")
    };
    findings(sandbox, flags).iter().map(describe).collect()
}

#[test]
fn the_lines_that_check_prints_make_it_pass_and_quiet_a_render() {
    let sandbox = Sandbox::with(PROJECT);
    let run = sandbox.run("check -f shop --strict").exits(2);
    let (_, lines) = run.stderr.split_once("in the project file:\n\n").unwrap();
    sandbox.write("shop/drench.yaml", sandbox.read("shop/drench.yaml") + lines);
    for command in ["check -f shop --strict", "render -f shop", "check -f shop --shard 1/2"] {
        assert_eq!(sandbox.run(command).exits(0).stderr, "", "{command}");
    }
}

#[test]
fn refusals_and_warnings_share_one_block() {
    let emptied = "environments: {a: {filter: {kind: X}}, b: {filter: {kind: X}}, dev";
    for command in ["check -f shop --strict", "render -f shop"] {
        let sandbox = Sandbox::with(&PROJECT.replace("environments: {dev", emptied));
        let run = sandbox.run(command).exits(2);
        let [_, lines] = run.stderr.split("  accept:\n").collect::<Vec<_>>()[..] else {
            panic!("{}", run.stderr)
        };
        assert_eq!(lines.matches("rule: empty-environment").count(), 2, "{lines}");
        sandbox.write("shop/drench.yaml", sandbox.read("shop/drench.yaml") + "  accept:\n" + lines);
        sandbox.run("render -f shop").exits(0);
    }
}

#[test]
fn a_pasted_entry_does_not_hide_the_next_slip_in_its_file() {
    let sandbox = Sandbox::with(PROJECT);
    let entries = findings(&sandbox, "");
    let entries: String = entries.iter().map(|it| it["accept"].as_str().unwrap()).collect();
    sandbox.write("shop/drench.yaml", sandbox.read("shop/drench.yaml") + "  accept:\n" + &entries);
    let file = "shop/app/kustomization.yaml";
    sandbox
        .write(file, sandbox.read(file).replace("images: [", "images: [{name: ovn, newTag: a}, "));
    assert_eq!(rules(&sandbox, ""), ["unmatched-rule"]);
}

#[test]
fn each_printed_entry_silences_its_own_finding_and_no_other() {
    let all = findings(&Sandbox::with(PROJECT), "");
    assert_eq!(all.len(), 5);
    for finding in &all {
        let entry = finding["accept"].as_str().unwrap();
        let left = findings(&Sandbox::with(&format!("{PROJECT}  accept:\n{entry}")), "");
        let others: Vec<_> = all.iter().filter(|it| *it != finding).cloned().collect();
        assert_eq!(left, others, "{entry}");
    }
}

#[test]
fn an_entry_holds_only_where_all_its_fields_fit() {
    let lost = |fields: &str| {
        let sandbox = accepting(&format!("{{rule: lost-item, reason: known, {fields}}}"));
        let is_shown = sandbox.run("build -f shop").exits(0).stderr.contains("loses this item");
        let mut rules = rules(&sandbox, "");
        rules.retain(|rule| rule.starts_with("lost-item") || rule == "unused-acceptance");
        assert_eq!(is_shown, !rules.is_empty(), "{fields}");
        rules.join(", ")
    };
    for fitting in ["match: {kind: Service}", "file: 'app/*.yaml'", "manifests: ['a*']"] {
        assert_eq!(lost(fitting), "", "{fitting}");
    }
    assert_eq!(lost("environments: [prod]"), "lost-item dev");
    assert_eq!(lost("environments: ['d*'], match: {name: door}"), "lost-item prod-eu");
    for other in ["match: {kind: Stone}", "file: '*.yaml'", "manifests: [web]", "about: x"] {
        assert_eq!(lost(other), "lost-item dev prod-eu, unused-acceptance", "{other}");
    }
}

#[test]
fn a_narrowed_check_calls_no_entry_dead() {
    let sandbox = accepting("{rule: lost-item, environments: [prod-eu], reason: known}");
    for flags in ["-e dev", "--shard 1/2", "--shard 2/2"] {
        assert!(!rules(&sandbox, flags).contains(&"unused-acceptance".to_owned()), "{flags}");
    }
    let sandbox = accepting("{rule: fixed-clock, reason: known}");
    assert!(rules(&sandbox, "--shard 1/2").contains(&"unused-acceptance".to_owned()));
}

#[test]
fn an_error_is_never_silenced() {
    let sandbox = accepting("{rule: schema, reason: known}");
    sandbox.write(
        "shop/app/all.yaml",
        sandbox.read("shop/app/all.yaml").replace("port: 1", "prot: 1"),
    );
    assert!(rules(&sandbox, "").contains(&"schema dev prod-eu".to_owned()));
}

#[test]
fn a_wrong_entry_is_refused_at_its_line() {
    for (entry, problem) in [
        ("rule: unread-vars, reason: r", "did you mean `unread-var`?"),
        ("rule: missing-file, reason: r", "is an error, which cannot be accepted"),
        ("rule: policy/mine, reason: r", "the policy's own `match`"),
        ("rule: unused-acceptance, reason: r", "cannot be accepted"),
        ("rule: unread-var", "reason"),
        ("rule: unread-var, reason: ' '", "the `reason` is empty"),
        ("rule: unread-var, reason: r, environments: [prd]", "did you mean `prod`?"),
        ("rule: unread-var, reason: r, environments: []", "the list is empty"),
        ("rule: unread-var, reason: r, match: {kind: service}", "this is not a kind"),
    ] {
        let run = accepting(&format!("{{{entry}}}")).run("render -f shop");
        run.exits(2).says(problem).says("shop/drench.yaml:8:");
    }
}

#[test]
fn an_error_has_the_rule_of_its_cause() {
    for (manifest, files, rule) in [
        ("type: yaml, path: lost.yaml", "", "missing-file"),
        ("type: yaml, path: a.yaml", "-- shop/a.yaml --\na: [", "invalid-yaml"),
        ("type: yaml, path: a.yaml", "-- shop/a.yaml --\n", "empty-manifest"),
        ("type: yaml, path: 'https://a.example/a.yaml'", "", "not-vendored"),
        ("type: template, path: a.j2", "-- shop/a.j2 --\n{{ vars.lost }}", "template-error"),
        (
            "type: kustomize, path: k",
            "-- shop/k/kustomization.yaml --\nbase: []",
            "kustomize-error",
        ),
        ("type: helm, path: c", "-- shop/c/Chart.yaml --\nname: c", "helm-error"),
        ("type: yam", "", "invalid-project"),
    ] {
        let (head, _) = PROJECT.split_once("  vars:").unwrap();
        let sandbox =
            Sandbox::with(&format!("{head}  manifests: [{{name: m, {manifest}}}]\n{files}"));
        assert_eq!(findings(&sandbox, "")[0]["rule"], rule, "{manifest}");
    }
}

#[test]
fn a_var_that_only_the_settings_of_the_index_read_is_read() {
    let sandbox = Sandbox::with(
        "-- shop/menu.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: menu, namespace: a}}
-- shop/drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  vars: {patience: 5m, cluster: kind, space: a, spare: 1}
  context_matches: ['{{ vars.cluster }}']
  secrets: {allowPlaintext: ['{{ vars.space }}/*']}
  manifests: [{name: app, type: yaml, path: menu.yaml, apply: {timeout: '{{ vars.patience }}'}}]
",
    );
    let messages = |it: &Value| it["message"].as_str().unwrap().to_owned();
    let found: Vec<_> = findings(&sandbox, "").iter().map(messages).collect();
    assert_eq!(found, ["nothing reads the var `spare`"]);
    assert_eq!(sandbox.run("build -f shop --set patience=1m").exits(0).stderr, "");
}
