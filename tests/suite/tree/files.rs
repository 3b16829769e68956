//! Each object's path and text.

use super::*;

fn rendered_paths(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run("render").exits(0);
    paths(sandbox, "rendered/dev/web")
}

fn role(name: &str) -> String {
    object("rbac.authorization.k8s.io/v1", "Role", &format!("name: '{name}', namespace: shop"))
}

/// What follows `metadata` in the file of a ConfigMap with this `data`.
fn printed(data: &str) -> String {
    let sandbox = holding(&(object("v1", "ConfigMap", "name: menu, namespace: shop") + data));
    sandbox.run("render").exits(0);
    sandbox.read(MENU).split_once("  namespace: shop\n").unwrap().1.to_owned()
}

#[test]
fn a_path_is_manifest_namespace_kind_group_and_name() {
    let objects = [
        object("apps/v1", "Deployment", "name: web, namespace: shop"),
        object("v1", "Service", "name: web"),
        object("v1", "Namespace", "name: shop"),
    ];
    assert_eq!(
        rendered_paths(&holding(&objects.concat())),
        [
            "_cluster/namespace_shop.yaml",
            "_default/service_web.yaml",
            "shop/deployment.apps_web.yaml"
        ]
    );
}

#[test]
fn names_that_differ_in_case_or_punctuation_get_distinct_portable_files() {
    let sandbox = holding(&["ops:Read", "ops:read", "ops-read"].map(role).concat());
    assert_eq!(
        rendered_paths(&sandbox),
        [
            "shop/role.rbac.authorization.k8s.io_ops-read.yaml",
            "shop/role.rbac.authorization.k8s.io_ops-read_1763807565.yaml",
            "shop/role.rbac.authorization.k8s.io_ops-read_4333adce94.yaml",
        ]
    );
}

#[test]
fn one_name_in_two_namespaces_or_groups_gets_two_files_and_renames_none() {
    let first = object("a.example/v1beta1", "Oven", "name: big, namespace: shop");
    let sandbox = holding(&first);
    assert_eq!(rendered_paths(&sandbox), ["shop/oven.a.example_big.yaml"]);
    let others = [first.replace("shop", "cafe"), first.replace("a.example", "b.example")];
    sandbox.write("web/objects.yaml", first.replace("v1beta1", "v1") + &others.concat());
    sandbox.run("render").exits(0).prints(": 2 added, 1 changed\n");
    assert_eq!(
        paths(&sandbox, "rendered/dev/web"),
        [
            "cafe/oven.a.example_big.yaml",
            "shop/oven.a.example_big.yaml",
            "shop/oven.b.example_big.yaml"
        ]
    );
}

#[test]
fn reserved_and_long_names_get_portable_paths() {
    let long = "a".repeat(252);
    let objects = [
        object("v1", "ConfigMap", "name: aux, namespace: aux"),
        config_map(&format!("{long}x"), "x"),
        config_map(&format!("{long}y"), "z"),
    ];
    let stem = &long[..117];
    assert_eq!(
        rendered_paths(&holding(&objects.concat())),
        [
            "aux_321f68140e/configmap_aux.yaml".to_owned(),
            format!("shop/configmap_{stem}_40bd869fa6.yaml"),
            format!("shop/configmap_{stem}_af42530c2c.yaml"),
        ]
    );
}

#[test]
fn a_name_or_namespace_that_leads_upwards_is_refused() {
    for metadata in
        ["name: ../up", "name: ..", "name: a, namespace: ../up", "name: a, namespace: .."]
    {
        let sandbox = holding(&object("v1", "ConfigMap", metadata));
        refused(&sandbox, "render").says("cannot be the name").says("web/objects.yaml:4");
    }
}

#[test]
fn a_crd_gives_its_kind_a_scope_and_an_unknown_kind_warns_once() {
    let ovens =
        ["big", "small"].map(|name| object("a.example/v1", "Oven", &format!("name: {name}")));
    let sandbox = holding(&ovens.concat());
    let run = sandbox.run("render").exits(0).says("`spec.crds`");
    assert_eq!(run.stderr.matches("warning: ").count(), 1);
    assert!(sandbox.path("rendered/dev/web/_default/oven.a.example_big.yaml").exists());

    sandbox.write("crd.yaml", oven_crd());
    sandbox.write("drench.yaml", sandbox.read("drench.yaml") + "  crds: [crd.yaml]\n");
    assert_eq!(sandbox.run("render").exits(0).stderr, "");
    assert_eq!(
        paths(&sandbox, "rendered/dev/web"),
        ["_cluster/oven.a.example_big.yaml", "_cluster/oven.a.example_small.yaml"]
    );
}

#[test]
fn identity_comes_first_and_other_keys_are_sorted() {
    let sandbox = holding(
        "immutable: true\ndata: {b: x, a10: x, a2: x, B: x, kind: x}\n\
         metadata: {namespace: shop, name: menu}\nkind: ConfigMap\napiVersion: v1\n",
    );
    sandbox.run("render").exits(0);
    assert_eq!(
        sandbox.read(MENU),
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: menu\n  namespace: shop\n\
         data:\n  B: x\n  a10: x\n  a2: x\n  b: x\n  kind: x\nimmutable: true\n"
    );
}

#[test]
fn strings_that_some_yaml_version_would_retype_are_quoted() {
    let texts = ["0o17", "1:30", "1_000", "1e3", "2031-04-05", "<<", "=", "NO", "on", "y", "~"];
    let data = |quote: char| {
        let line = |(key, text)| format!("  key-{key}: {quote}{text}{quote}\n");
        format!("data:\n{}", ('a'..).zip(texts).map(line).collect::<String>())
    };
    assert_eq!(printed(&data('\'')), data('"'));
    assert_eq!(printed("data: {'on': a, '1:30': a}\n"), "data:\n  \"1:30\": a\n  \"on\": a\n");
}

#[test]
fn lines_become_a_block_scalar_with_trailing_spaces_kept() {
    assert_eq!(printed("data: {a: \"tea \\ncake\\n\"}\n"), "data:\n  a: |\n    tea \n    cake\n");
}

#[test]
fn a_long_line_is_never_folded() {
    let data = format!("data:\n  a: {}end\n", "word ".repeat(200));
    assert_eq!(printed(&data), data);
}

#[test]
fn the_index_holds_both_hashes_of_each_object_and_what_the_applier_needs() {
    let demo = object("v1", "ConfigMap", "name: demo, namespace: shop");
    let sandbox = holding(&(demo + "data: {q: \"a<b&é\\n\"}\n"));
    add_base(&sandbox, "cache", "");
    let cache = CACHE.replace("path:", "allowEmpty: true, path:");
    let guards = "  context_matches: ['^{{ env }}-', 'eu: 1']\n  context_match_mode: and\n";
    sandbox.write("drench.yaml", project(&["dev"], &[WEB, &cache]) + guards);
    sandbox.run("render").exits(0);
    assert_eq!(
        sandbox.read(INDEX),
        "# Written by `drench render`. Do not edit.
format: 1
project: shop
environment: dev
contextMatches:
- ^dev-
- 'eu: 1'
contextMatchMode: and

manifests:

- name: web
  tags:
  - front

- name: cache
  tags:
  - back
  dependsOn:
  - web

objects:

- path: web/shop/configmap_demo.yaml
  manifest: web
  apiVersion: v1
  kind: ConfigMap
  namespace: shop
  name: demo
  sha256: af1ecc7bbeac525375c18f9a70fd0f1832b4f0bc78dff8313663857bdc4445bf
  contentHash: fdbfec2aee6c9f79f3d84a5c6ff87bf320e5d772d9e2d09b789b79337fd0c4f8

...
"
    );
}
