//! What a `genesissecret` manifest leaves in the tree.

use super::*;

const INDEX: &str = "rendered/default/drench.index";
const CREDS: &str = "spec:
  secrets: [{uri: 'op://host/infra/db', items: {password: {mapTo: PASSWORD}}}]
  outputs: [{kubernetesSecret: {namespace: shop, name: db}}]
";

fn rendered() -> Sandbox {
    let sandbox = project("shop", "", "    - {name: creds, type: genesissecret, path: creds.yaml}");
    sandbox.write("creds.yaml", CREDS);
    sandbox.run("render").exits(0);
    sandbox
}

#[test]
fn rendering_asks_no_provider() {
    let sandbox = rendered();
    store_item(&sandbox, "infra/db", &[["password", "", "hunter2"]]);
    for command in ["render", "build", "check", "diff"] {
        discreetly(&mut with_programs(&sandbox, sandbox.command(command))).exits(0);
    }
    assert!(!sandbox.path("op.log").exists());
}

#[test]
fn a_changed_reference_is_a_difference() {
    let sandbox = rendered();
    sandbox.write("creds.yaml", CREDS.replace("infra/db", "infra/other-db"));
    sandbox.run("diff").exits(1).prints("PASSWORD").prints("other-db");
    sandbox.run("render --check").exits(1).prints("drench.index");
}

#[test]
fn a_manifest_of_references_that_comes_or_goes_is_a_difference() {
    let (sandbox, without) = (rendered(), project("shop", "", "").read("drench.yaml"));
    let with = sandbox.read("drench.yaml");
    for text in [without, with] {
        sandbox.write("drench.yaml", text);
        sandbox.run("diff").exits(1).prints("creds").prints("PASSWORD");
        sandbox.run("render").exits(0);
    }
}

#[test]
fn a_narrowed_render_keeps_the_references_of_other_manifests() {
    let sandbox = rendered();
    let before = sandbox.read(INDEX);
    sandbox.run("render -m space").exits(0);
    assert_eq!(sandbox.read(INDEX), before);
    assert!(before.contains("vault: infra"));
}
