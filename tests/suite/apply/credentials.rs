//! Tokens from an `exec` plugin, and secret values that must not be applied as they are.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;
use crate::harness::Reply;

fn script(site: &Site, name: &str, text: &str) {
    site.sandbox.write(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(site.sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
#[ignore = "needs cluster"]
fn a_plugin_runs_once_and_again_after_a_401() {
    let site = Site::in_namespace("plugged");
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(55);
    let status =
        format!(r#"{{\"token\": \"t$(wc -l <runs)\", \"expirationTimestamp\": \"{soon}\"}}"#);
    script(&site, "plugin", &format!(r#"echo >>runs; echo "{{\"status\": {status}}}""#));
    let (upstream, served) = (&site.cluster.plain_host, AtomicUsize::new(0));
    let front = Server::start(move |request| {
        let valid = if served.fetch_add(1, SeqCst) < 10 { "Bearer t1" } else { "Bearer t2" };
        let mut request = request.clone();
        match request.headers.remove("authorization") {
            Some(token) if token == valid => request.send_to(upstream),
            _ => Reply::status(401),
        }
    });
    let path = Cluster::kubeconfig_via(&site.sandbox, &front.host);
    let mut config: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    config["contexts"][0]["context"]["user"] = "me".into();
    config["users"] =
        json!([{"name": "me", "user": {"exec": {"command": site.sandbox.path("plugin")}}}]);
    std::fs::write(&path, config.to_string()).unwrap();
    site.declare(&[("app", "", &[&config_map("menu", "")])]);
    site.run_with(&path, "apply").exits(0);
    assert_eq!(site.sandbox.read("runs").len(), 2);
}

#[test]
#[ignore = "needs cluster"]
fn a_provider_erases_no_live_value_by_accident() {
    let site = Site::in_namespace("erased");
    let spec = "manifests: [{name: creds, type: genesissecret, path: creds.yaml}]";
    let creds = "spec: {secrets: [{uri: 'op://acme/shop/till', items: {pin: {mapTo: pin}}}],
      outputs: [{kubernetesSecret: {namespace: NAME, name: till}}]}";
    site.render(spec, &[("creds", creds)]);
    let apply = |value: &str, flags: &str| {
        script(
            &site,
            "bin/op",
            &format!(r#"echo '{{"fields": [{{"id": "pin", "label": "pin"{value}}}]}}'"#),
        );
        Run::of(site.command(&format!("apply {flags}")).env("PATH", site.sandbox.path("bin")))
    };
    apply(r#", "value": "1234""#, "").exits(0);
    apply("", "--allow-destructive").exits(2).says("has no value");
    apply(r#", "value": """#, "").exits(2).says("would erase `pin`");
    assert_eq!(site.get("secret till").unwrap()["data"]["pin"], "MTIzNA==");
    apply(r#", "value": """#, "--allow-destructive").exits(0);
}

#[test]
#[ignore = "needs cluster"]
fn a_provider_that_hangs_holds_up_only_the_manifest_that_needs_it() {
    let site = Site::in_namespace("hanging");
    let secret = |name: &str| {
        format!(
            "spec: {{secrets: [{{uri: 'op://acme/shop/{name}', items: {{pin: {{mapTo: pin}}}}}}],
          outputs: [{{kubernetesSecret: {{namespace: NAME, name: {name}}}}}]}}"
        )
    };
    let spec = "manifests: [{name: slow, type: genesissecret, path: slow.yaml},
      {name: quick, type: genesissecret, path: quick.yaml}, {name: web, type: yaml, path: web.yaml}]";
    site.render(
        spec,
        &[("slow", &secret("slow")), ("quick", &secret("quick")), ("web", &site.menu("a", 1))],
    );
    let hang = r#"case "$*" in *slow*) while [ -e locked ]; do sleep 0.1; done; esac"#;
    script(
        &site,
        "bin/op",
        &format!(
            r#"{hang}; echo '{{"fields": [{{"id": "pin", "label": "pin", "value": "1234"}}]}}'"#
        ),
    );
    site.sandbox.write("locked", "");
    let mut command = site.command("reconcile");
    command.env("PATH", format!("{}:/usr/bin:/bin", site.sandbox.path("bin").display()));
    let mut running = Running::start(command);
    running.until("created");
    running.until("created");
    assert_eq!(site.names("secrets,configmaps"), "quick a");

    std::fs::remove_file(site.sandbox.path("locked")).unwrap();
    running.until("3 added");
    assert_eq!(site.get("secret slow").unwrap()["data"]["pin"], "MTIzNA==");
    running.signal("HUP");
    running.until("0 added, 0 changed");
}

#[test]
#[ignore = "needs cluster, sops, age-keygen"]
fn no_variable_or_ciphertext_is_left_in_a_decrypted_object() {
    let site = Site::in_namespace("opened");
    let tool =
        |name, arguments: &str| Run::of(&mut site.sandbox.program(name, arguments)).exits(0).stdout;
    tool("age-keygen", "-o key");
    let recipient = tool("age-keygen", "-y key");
    let apply = |rule: &str, overlay: &str| {
        let object = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: menu\ndata:\n  # hush\n  url: db.${ZONE}\n";
        site.sandbox.write("a.yaml", object);
        site.sandbox.write(
            ".sops.yaml",
            format!("creation_rules: [{{age: {}, {rule}}}]", recipient.trim()),
        );
        tool("sops", "encrypt --in-place a.yaml");
        site.render(
            &format!("manifests: [{{name: a, type: yaml, path: a.yaml, overlay: {{{overlay}}}}}]"),
            &[],
        );
        Run::of(site.command("apply").env("SOPS_AGE_KEY_FILE", site.sandbox.path("key")))
    };
    let refused = apply("encrypted_regex: url", "postBuild: {substitute: {ZONE: eu}}").exits(2);
    assert!(!refused.says("which `postBuild` cannot reach").stderr.contains("db.$"));
    apply("encrypted_comment_regex: hush", "namePrefix: new-").exits(2).says("cannot decrypt");
    assert_eq!(site.names("configmaps"), "");
    apply("encrypted_regex: url", "namePrefix: new-").exits(0);
}
