//! Ciphertext that nothing will decrypt.

use super::*;

const SEALED: &str = "ENC[AES256_GCM,data:cnll,iv:aXY=,tag:dGFn,type:str]";
const APP: &str = "    - {name: app, type: kustomize, path: app}";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: till}, \
                   spec: {containers: [{name: a, image: a, args: [x]}]}}";

fn shop(spec: &str, manifest: &str, kustomization: &str) -> Sandbox {
    let sandbox = project("shop", spec, manifest);
    sandbox.write("app/kustomization.yaml", format!("namespace: shop\n{kustomization}"));
    sandbox.write("app/till.env", format!("CRUMB={SEALED}\nsops_mac={SEALED}\n"));
    sandbox.write("app/pod.yaml", POD);
    sandbox
}

const COPIED: &str = "resources: [pod.yaml]
secretGenerator: [{name: made, envs: [till.env]}]
replacements:
- source: {kind: Secret, fieldPath: data.CRUMB}
  targets: [{select: {kind: Pod}, fieldPaths: [spec.containers.0.args.0]}]";

#[track_caller]
fn assert_refused(sandbox: &Sandbox, rule: &str) {
    assert_eq!(sandbox.run("build").exits(2).stdout, "");
    sandbox.run("check --format json").exits(2).prints(&format!("\"{rule}\""));
}

#[test]
fn an_encrypted_value_outside_its_secret_is_an_error() {
    for kustomization in ["configMapGenerator: [{name: a, envs: [till.env]}]", COPIED] {
        assert_refused(&shop("", APP, kustomization), "encrypted-value");
    }
}

#[test]
fn an_encrypted_file_in_a_config_map_must_be_accepted() {
    let generator = "configMapGenerator: [{name: a, files: [till.env]}]";
    assert_refused(&shop("", APP, generator), "encrypted-file");
    let accept = "accept: [{rule: encrypted-file, match: {kind: ConfigMap}, reason: it runs sops}]";
    let accepted = shop(accept, APP, generator);
    accepted.run("render").exits(0);
    accepted.run("check --strict").exits(0);
}

#[test]
fn a_file_that_a_chart_reads_is_found_at_any_offset_in_base64() {
    let sandbox = shop("", "    - {name: app, type: helm, path: app}", "");
    sandbox.write("app/Chart.yaml", "{apiVersion: v2, name: till, version: 1.0.0}");
    let template = |kind: &str| {
        let data = "data:\n  a: {{ .Files.Get \"a.env\" | b64enc }}";
        let text = format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\n{data}");
        sandbox.write("app/templates/a.yaml", text);
    };
    template("ConfigMap");
    for key in ["A", "AB", "ABC"] {
        sandbox.write("app/a.env", format!("{key}={SEALED}\n"));
        assert_refused(&sandbox, "encrypted-file");
    }
    sandbox.write("app/a.env", "grep -F 'ENC[AES256_GCM,' *\n");
    sandbox.run("build").exits(0);
    template("Secret");
    sandbox.write("app/a.env", sandbox.read("app/till.env"));
    sandbox.run("build").exits(0);
}

#[test]
fn flux_decrypts_only_the_files_of_a_secret_generator() {
    let flux = |kustomization: &str| {
        let manifest = "    - {name: flux, type: flux, path: cluster}";
        let sandbox = shop("secrets: {allowPlaceholders: true}", manifest, kustomization);
        let unit = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
                    metadata: {name: app, namespace: flux-system}\n\
                    spec: {sourceRef: {kind: GitRepository, name: flux-system}, path: app, \
                    decryption: {provider: sops}}";
        sandbox.write("cluster/app.yaml", unit);
        sandbox
    };
    let map = "configMapGenerator: [{name: a, envs: [till.env]}]";
    assert_refused(&flux(map), "encrypted-value");
    let built = flux(&format!("{COPIED}\n{map}")).run("build").exits(0);
    let built = built.prints("CRUMB: drench-placeholder-crumb").prints("- drench-placeholder-args");
    assert!(!built.stdout.contains("sops_mac"), "{built}");
}
