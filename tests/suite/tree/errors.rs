//! Bad sources: exit 2, the file, the line and a fix, and the old tree whole.

use super::*;

/// Breaks `path` in a rendered project whose first manifest also has a sound change waiting.
#[track_caller]
fn broken(path: &str, from: &str, to: &str) -> Run {
    let sandbox = rendered_shop();
    edit(&sandbox, "web/objects.yaml", "rye", "spelt");
    edit(&sandbox, path, from, to);
    let run = refused(&sandbox, "render");
    for arguments in ["render --force", "render --check", "build"] {
        assert_eq!(refused(&sandbox, arguments), run);
    }
    run
}

#[test]
fn a_wrong_path_is_shown_with_the_likely_one() {
    broken("drench.yaml", "path: cache", "path: cahce").says("drench.yaml:10").says("`cache`");
    broken("cache/kustomization.yaml", "objects", "objcts")
        .says("cache/kustomization.yaml:2")
        .says("did you mean `objects.yaml`")
        .says("in environments `dev`, `prod`; manifest `cache`");
}

#[test]
fn bad_yaml_is_shown_at_its_line() {
    broken("cache/objects.yaml", "  value", "\tvalue").says("cache/objects.yaml:6").says("tab");
    broken("cache/kustomization.yaml", "- objects", "- @objects").says("kustomization.yaml:2");
    broken("drench.yaml", "kind: Project", "kind: a: b").says("drench.yaml:2");
}

#[test]
fn a_cycle_is_spelled_out() {
    broken("cache/kustomization.yaml", "objects.yaml", ".")
        .says("cycle")
        .says("kustomization.yaml:2");
    broken("drench.yaml", "[front]", "[front], dependsOn: [cache]")
        .says("web -> cache -> web")
        .says("drench.yaml:10");
    broken("drench.yaml", "dev: {}", "dev: {extends: [dev]}")
        .says("dev -> dev")
        .says("drench.yaml:6");
}

#[test]
fn an_unknown_field_is_shown_with_the_likely_one() {
    broken("drench.yaml", "dependsOn", "dependOn").says("drench.yaml:10").says("`dependsOn`");
    broken("cache/kustomization.yaml", "resources", "resorces")
        .says("cache/kustomization.yaml:1")
        .says("`resources`");
}

#[test]
fn two_manifests_that_emit_one_object_are_both_named() {
    broken("cache/objects.yaml", "sizes", "menu")
        .says("the manifests `web` and `cache` both emit ConfigMap `shop/menu`")
        .says("cache/objects.yaml:4")
        .says("web/objects.yaml:10");
}

#[test]
fn two_versions_of_one_object_are_one_object() {
    let versions = ["policy/v1", "policy/v1beta1"];
    let sandbox =
        holding(&versions.map(|one| object(one, "PodDisruptionBudget", "name: a")).concat());
    refused(&sandbox, "render").says("emits PodDisruptionBudget `a` twice");
}

#[test]
fn kinds_that_differ_only_in_case_cannot_share_a_file() {
    let sandbox =
        holding(&["Oven", "OVEN"].map(|kind| object("a.example/v1", kind, "name: a")).concat());
    refused(&sandbox, "render")
        .says("would both be written to `web/_default/oven.a.example_a.yaml`");
}

#[test]
fn an_object_needs_an_api_version() {
    broken("cache/objects.yaml", "apiVersion: v1\n", "").says("has no `apiVersion`");
}

#[test]
fn a_manifest_that_yields_nothing_needs_allow_empty() {
    let sandbox = rendered_shop();
    sandbox.write("cache/objects.yaml", "# All gone.\n");
    refused(&sandbox, "render").says("`cache` has no objects").says("allowEmpty: true");
    edit(&sandbox, "drench.yaml", "path: cache", "path: cache, allowEmpty: true");
    sandbox.run("render").exits(0).prints(": 2 removed\n");
}

#[test]
fn one_failure_hides_no_other() {
    let sandbox = shop();
    sandbox.write("web/objects.yaml", "{");
    sandbox.write("cache/objects.yaml", "[");
    refused(&sandbox, "render").says("web/objects.yaml:1").says("cache/objects.yaml:1");
}
