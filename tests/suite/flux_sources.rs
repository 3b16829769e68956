//! Which files a Flux source holds, and how Flux reads them.

use crate::harness::Sandbox;

const PROJECT: &str = "-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: t}
spec: {manifests: [{name: flux, type: flux, path: cluster}]}
";

fn config_map(name: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: shop}}}}\n")
}

#[test]
fn one_rule_anywhere_turns_the_default_exclusions_off() {
    let sandbox = Sandbox::with(PROJECT);
    sandbox.write("cluster/menu.yaml", config_map("menu"));
    sandbox.write("cluster/cloudbuild.yaml", config_map("excluded"));
    for (rules, is_packed) in [("# none\n\n", false), ("*.txt\n", true)] {
        sandbox.write("far/.away/.sourceignore", rules);
        let run = sandbox.run("build").exits(0).prints("menu");
        assert_eq!(run.stdout.contains("excluded"), is_packed, "{rules}");
    }
}

#[test]
fn rules_that_cannot_be_read_are_an_error() {
    for path in [".sourceignore", "cluster/.sourceignore", "cluster/deep/.sourceignore"] {
        let sandbox = Sandbox::with(PROJECT);
        sandbox.write("cluster/deep/draft.yaml", config_map("draft"));
        sandbox.write(path, b"# caf\xe9\ndraft.yaml\n");
        sandbox.run("build").exits(2).says("not valid UTF-8").says(path);
    }
}

const SOURCES: &str = "-- cluster/all.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: Bucket
metadata: {name: flux-system, namespace: flux-system}
spec: {bucketName: settings}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: packed, namespace: flux-system}
spec: {path: packed, sourceRef: {kind: Bucket, name: flux-system}}
---
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: merger, namespace: flux-system}
spec:
  sources: [{alias: own, kind: Bucket, name: flux-system}]
  artifacts:
    - name: merged
      copy:
        - {from: '@own/parts/base.yaml', to: '@artifact/map.yaml'}
        - {from: '@own/parts/more.yaml', to: '@artifact/map.yaml', strategy: Merge}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: merged, namespace: flux-system}
spec: {sourceRef: {kind: ExternalArtifact, name: merged}}
-- parts/more.yaml --
data: {bread: rye}
---
data: {cake: plum}
";

#[test]
fn a_bucket_has_only_the_rules_at_its_top_and_a_merge_takes_every_document() {
    let sandbox = Sandbox::with(&[PROJECT, SOURCES].concat());
    sandbox.write("parts/base.yaml", config_map("merged"));
    sandbox.write("packed/cloudbuild.yaml", config_map("by-default"));
    sandbox.write("packed/draft.yaml", config_map("draft"));
    sandbox.run("build").exits(0).prints("by-default").prints("bread: rye").prints("cake: plum");
    for (path, is_packed) in [("packed/.sourceignore", true), (".sourceignore", false)] {
        sandbox.write(path, "draft.yaml\n");
        assert_eq!(sandbox.run("build").exits(0).stdout.contains("draft"), is_packed, "{path}");
    }
}

const RELEASE: &str = "-- cluster/all.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: flux-system}
spec:
  valuesFrom: [{kind: ConfigMap, name: more}]
  chart:
    spec:
      chart: shop
      sourceRef: {kind: GitRepository, name: flux-system}
      valuesFiles: [values/one.yaml, values/absent.yaml]
      ignoreMissingValuesFiles: true
---
apiVersion: v1
kind: ConfigMap
metadata: {name: more, namespace: flux-system}
data: {values.yaml: \"from: >\\n  map\"}
-- shop/Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- shop/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  values: {{ toJson .Values | squote }}
";

#[test]
fn values_are_read_with_a_plain_parser() {
    let sandbox = Sandbox::with(&[PROJECT, RELEASE].concat());
    for text in ["file: one\n---\nfile: two\n", "file: |\n  one"] {
        sandbox.write("values/one.yaml", text);
        sandbox.run("build").exits(0).prints(r#"{"file":"one","from":"map"}"#);
    }
}

#[test]
fn an_optional_file_that_cannot_be_looked_at_is_not_missing() {
    let sandbox = Sandbox::with(&[PROJECT, RELEASE].concat());
    sandbox.write("values/one.yaml", "file: one\n");
    sandbox.write("values/.sourceignore", b"\xff\n");
    sandbox.run("build").exits(2).says("values/.sourceignore");
}

const AT_THE_TOP: &str = "-- flux-system/gotk-sync.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {path: ., sourceRef: {kind: GitRepository, name: flux-system}}
-- .github/workflows/test.yaml --
on: push
-- apps/namespace.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
";

#[test]
fn init_keeps_flux_off_its_files_and_changes_nothing_else_of_the_source() {
    let sandbox = Sandbox::with(AT_THE_TOP);
    sandbox.run("init").exits(0).prints("Wrote .sourceignore");
    let rules = sandbox.read(".sourceignore");
    assert!(
        rules.contains("\n/drench.yaml\n/rendered\n/vendor\n") && rules.contains("\n.github/\n")
    );
    assert_eq!(sandbox.run("render").exits(0).stderr.matches("warning").count(), 0);

    sandbox.write(".sourceignore", rules.replace("/rendered\n", ""));
    sandbox.run("render").exits(0).says("add these lines to `.sourceignore`").says("/rendered");
}

#[test]
fn the_users_own_rules_and_vendor_directory_are_kept() {
    let sandbox = Sandbox::with(AT_THE_TOP);
    sandbox.write(".sourceignore", ".github");
    sandbox.write("vendor/theirs.yaml", config_map("theirs"));
    sandbox.run("init").exits(0);
    let rules = sandbox.read(".sourceignore");
    let rules: Vec<_> = rules.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(rules, [".github", "/drench.yaml", "/rendered"]);
    sandbox.run("build").exits(0).prints("theirs");
}
