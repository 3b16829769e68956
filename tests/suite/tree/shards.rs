//! `--shard`: the parts together are one run.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;

const ENVIRONMENTS: [&str; 5] = ["dev", "qa", "stage", "prod-eu", "prod-us"];

fn five() -> Sandbox {
    let sandbox = shop();
    sandbox.write("drench.yaml", project(&ENVIRONMENTS, &[WEB, CACHE]));
    sandbox
}

fn shards(sandbox: &Sandbox, arguments: &str, count: usize) -> Vec<Run> {
    let start = |at| sandbox.command(&format!("{arguments} --shard {at}/{count}")).spawn().unwrap();
    let children: Vec<_> = (1..=count).map(start).collect();
    children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect()
}

#[test]
fn shards_render_the_tree_of_one_run_and_no_environment_twice() {
    for count in [1, 2, 3, 7] {
        let sandbox = five();
        let environments = |run: Run| {
            let summary: Value = serde_json::from_str(&run.exits(0).stdout).unwrap();
            summary["environments"].as_u64().unwrap()
        };
        let runs = shards(&sandbox, "render --format json", count);
        let sizes: Vec<u64> = runs.into_iter().map(environments).collect();
        assert_eq!(sizes.iter().sum::<u64>(), 5);
        assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1);
        assert_fresh(&sandbox);
    }
}

#[test]
fn a_shard_is_a_part_of_the_selected_environments() {
    let sandbox = five();
    sandbox.run("render -e prod-* --shard 2/2").exits(0);
    assert!(paths(&sandbox, "rendered").iter().all(|path| path.starts_with("prod-us/")));
    assert!(sandbox.path("rendered/prod-us/drench.index").exists());
}

#[test]
fn the_first_shard_alone_reports_a_leftover_tree() {
    let sandbox = five();
    sandbox.run("render").exits(0);
    edit(&sandbox, "drench.yaml", "    qa: {}\n", "");
    let [first, second] = shards(&sandbox, "render --check", 2).try_into().unwrap();
    first.exits(1).prints("leftover    rendered/qa\n");
    second.exits(0);
}

#[test]
fn shards_push_the_artifacts_of_one_run() {
    let sandbox = five();
    sandbox.run("render").exits(0);
    let command = "push oci://registry.example/shop --dry-run";
    let lines = |runs: Vec<Run>| {
        let printed: String = runs.into_iter().map(|run| run.exits(0).stdout).collect();
        let mut lines: Vec<String> = printed.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let whole = lines(vec![sandbox.run(command)]);
    assert_eq!(whole.len(), 5);
    assert_eq!(lines(shards(&sandbox, command, 2)), whole);
    assert_eq!(lines(shards(&sandbox, command, 6)), whole);
}

#[test]
fn shards_never_write_the_same_tag() {
    let sandbox = shop();
    sandbox.write("drench.yaml", project(&["prod", "prod-eu"], &[WEB]));
    sandbox.run("render").exits(0);
    refused(&sandbox, "push oci-layout://out:v1 --shard 1/2").says("every shard would write");
    refused(&sandbox, "push oci-layout://out --shard 1/2 --also-tag eu-1 --also-tag 1")
        .says("the tag `prod-eu-1` would be written twice");
}

#[test]
fn shards_find_what_one_check_finds() {
    let sandbox = five();
    let settings = "spec:
  vars: {unread: 1, onlyInQa: 2}
  policies:
  - {name: idle, match: {kind: Job}, rule: 'true'}
  - {name: for-qa, match: {name: extra}, rule: 'false'}
";
    edit(&sandbox, "drench.yaml", "spec:\n", settings);
    let extra = "  - {name: extra, type: template, path: extra, when: env == 'qa'}\n";
    sandbox.write("drench.yaml", sandbox.read("drench.yaml") + extra);
    sandbox.write("extra/extra.yaml.j2", config_map("extra", "{{ vars.onlyInQa }}"));
    let findings = |runs: Vec<Run>| -> BTreeSet<String> {
        let reports = runs.iter().map(|run| serde_json::from_str::<Value>(&run.stdout).unwrap());
        let all = reports.flat_map(|report| report["findings"].as_array().unwrap().clone());
        all.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
    };
    let whole = findings(vec![sandbox.run("check --format json")]);
    assert_eq!(whole.len(), 4, "{whole:#?}");
    assert!(whole.contains("nothing reads the var `unread`"));
    assert!(whole.contains("policy `idle` matches no object"));
    for count in [2, 6] {
        assert_eq!(findings(shards(&sandbox, "check --format json", count)), whole);
    }
}

#[test]
fn a_shard_that_cannot_exist_is_refused() {
    let sandbox = shop();
    for shard in ["0/4", "5/4", "1/0"] {
        sandbox.run(&format!("render --shard {shard}")).exits(2).says("numbered from 1 to N");
    }
    sandbox.run("check --shard 2").exits(2).says("as in 2/4");
}
