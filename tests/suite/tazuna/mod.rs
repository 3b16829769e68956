//! `tazuna.yaml`. Each case in `fixtures/tazuna` has its transcript in `golden/tazuna`.

mod cluster;
mod vars;

use crate::harness::{Case, Goldens, Run};

#[test]
fn every_tazuna_project_gives_its_golden_transcript() {
    Goldens::made_by_drench("tazuna").check(&Case::all("tazuna"), |case| {
        let transcript = case.sandbox().transcript(&case.commands("build"));
        if transcript.contains("panicked at") { Err(transcript) } else { Ok(transcript) }
    });
}

#[test]
fn a_drench_project_beside_it_comes_first_and_a_subdirectory_finds_it() {
    let sandbox = Case::named("tazuna", "loading").sandbox();
    let mut from_below = sandbox.command("build");
    Run::of(from_below.current_dir(sandbox.path("web"))).exits(0).prints("# default/web/");
    let own = "{apiVersion: drench/v1, kind: Project, metadata: {name: a},
        spec: {manifests: [{name: own, type: kustomize, path: web}]}}";
    sandbox.write("drench.yaml", own);
    sandbox.run("build").exits(0).prints("# default/own/");
    sandbox.run("build -f tazuna.yaml").exits(0).prints("# default/web/");
}

#[test]
fn the_object_of_tazunas_first_vector_has_its_hash_in_the_index() {
    let sandbox = Case::named("tazuna", "manifests").sandbox();
    let object =
        r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: demo}, data: {q: "a<b&é\n"}}"#;
    sandbox.write("apps/web/map.yaml", object);
    sandbox.run("render").exits(0);
    let hash = "contentHash: fdbfec2aee6c9f79f3d84a5c6ff87bf320e5d772d9e2d09b789b79337fd0c4f8";
    assert!(sandbox.read("rendered/default/drench.index").contains(hash));
}

#[test]
fn the_object_of_tazunas_second_vector_has_its_hash_in_the_index() {
    let sandbox = Case::named("tazuna", "hints").sandbox();
    let object = "apiVersion: x.test/v1\nkind: T\nmetadata: {name: t}
spec: {a: 1.0, b: 0644, c: yes, d: 9007199254740993, e: 1e21, f: 0.0000001, g: null}";
    sandbox.write("chart/templates/values.yaml", object);
    sandbox.run("render -m echo").exits(0);
    let hash = "contentHash: 6d703e77daeccc5ca9d6f0245e3726292253afa1ddb651611270c018e7d526b9";
    assert!(sandbox.read("rendered/default/drench.index").contains(hash));
}
