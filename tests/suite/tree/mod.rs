//! `drench render` and `drench build`, and the tree that they keep.

mod commands;
mod determinism;
mod errors;
mod failures;
mod files;
mod git;
mod narrowed;
mod ownership;
mod secrets;
mod shards;
mod signals;
mod sops;
mod watch;

use crate::harness::{Run, Sandbox};

const MENU: &str = "rendered/dev/web/shop/configmap_menu.yaml";
const INDEX: &str = "rendered/dev/drench.index";
const WEB: &str = "{name: web, type: kustomize, path: web, tags: [front]}";
const CACHE: &str = "{name: cache, type: kustomize, path: cache, tags: [back], dependsOn: [web]}";

/// A project file with these environments and manifests.
fn project(environments: &[&str], manifests: &[&str]) -> String {
    let mut text =
        "apiVersion: drench/v1\nkind: Project\nmetadata: {name: shop}\nspec:\n  environments:\n"
            .to_owned();
    text.extend(environments.iter().flat_map(|name| ["    ", name, ": {}\n"]));
    text += "  manifests:\n";
    text.extend(manifests.iter().flat_map(|manifest| ["  - ", manifest, "\n"]));
    text
}

/// One document, with the `---` before it.
fn object(api_version: &str, kind: &str, metadata: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n")
}

fn config_map(name: &str, value: &str) -> String {
    let head = object("v1", "ConfigMap", &format!("name: {name}, namespace: shop"));
    format!("{head}data:\n  value: {value}\n")
}

fn oven_crd() -> String {
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: ovens.a.example")
        + "spec: {group: a.example, scope: Cluster, names: {kind: Oven}}\n"
}

fn add_base(sandbox: &Sandbox, dir: &str, objects: &str) {
    sandbox.write(&format!("{dir}/kustomization.yaml"), "resources:\n- objects.yaml\n");
    sandbox.write(&format!("{dir}/objects.yaml"), objects);
}

/// One environment, `dev`, whose manifest `web` holds `objects`.
fn holding(objects: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("drench.yaml", project(&["dev"], &[WEB]));
    add_base(&sandbox, "web", objects);
    sandbox
}

/// `dev` and `prod`, each with the ConfigMaps `hours` and `menu` in `web`, and `sizes` in `cache`.
fn shop() -> Sandbox {
    let sandbox = holding(&(config_map("hours", "early") + &config_map("menu", "rye")));
    sandbox.write("drench.yaml", project(&["dev", "prod"], &[WEB, CACHE]));
    add_base(&sandbox, "cache", &config_map("sizes", "small"));
    sandbox
}

fn rendered_shop() -> Sandbox {
    let sandbox = shop();
    sandbox.run("render").exits(0);
    sandbox
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(from), "{path} does not hold {from:?}");
    sandbox.write(path, text.replace(from, to));
}

fn paths(sandbox: &Sandbox, dir: &str) -> Vec<String> {
    sandbox.snapshot(dir).into_keys().collect()
}

/// Asserts that the tree is what its sources give in an empty directory.
#[track_caller]
fn assert_fresh(sandbox: &Sandbox) {
    let fresh = Sandbox::new();
    Run::of(sandbox.command("render -o").arg(fresh.path(""))).exits(0);
    assert_eq!(sandbox.snapshot("rendered"), fresh.snapshot(""));
}

/// Asserts that the command exits with 2 and leaves every file as it was.
#[track_caller]
fn refused(sandbox: &Sandbox, arguments: &str) -> Run {
    let before = sandbox.snapshot("");
    let run = sandbox.run(arguments).exits(2);
    assert_eq!(run.stdout, "");
    assert_eq!(sandbox.snapshot(""), before);
    run.says("help: ")
}
