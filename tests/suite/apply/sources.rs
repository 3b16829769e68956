//! The kinds of SOURCE, and what is refused before any of it reaches a cluster.

use std::process::Command;

use super::*;
use crate::harness::{Registry, Reply, Sandbox};

const PROJECT: &str = "\
-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {name: shop}
spec:
  manifests: [{name: app, type: yaml, path: app.yaml}]
-- app.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: menu}, data: {a: one}}
";

/// A rendered project, and a server that has only the kinds ConfigMap and Secret, and no objects.
struct Offline {
    sandbox: Sandbox,
    server: Server,
}

impl Offline {
    fn new() -> Self {
        let kind = |kind: &str| json!({"kind": kind, "name": kind.to_lowercase() + "s", "namespaced": true, "verbs": []});
        let server = Server::start(move |request| {
            let answer = match request.path.as_str() {
                "/api" => json!({"kind": "APIVersions", "versions": ["v1"]}),
                "/apis" => json!({"kind": "APIGroupList"}),
                "/api/v1" => json!({"resources": [kind("ConfigMap"), kind("Secret")]}),
                _ => return Reply::status(404),
            };
            Reply::ok(answer.to_string())
        });
        let sandbox = Sandbox::with(PROJECT);
        sandbox.run("render").exits(0);
        Self { sandbox, server }
    }

    fn run(&self, arguments: &str) -> Run {
        let mut command = self.sandbox.program(env!("CARGO_BIN_EXE_drench-apply"), arguments);
        command.env("KUBECONFIG", Cluster::kubeconfig_via(&self.sandbox, &self.server.host));
        Run::of(command.env("PATH", ""))
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, words: &str) {
        self.run(arguments).exits(2).says(words);
        // The Lease is taken first, and its Namespace made if the server lacks it.
        for request in self.server.requests().iter().filter(|request| request.method != "GET") {
            let path = request.path.split('?').next().unwrap();
            assert!(path.ends_with("/drench/leases") || path == "/api/v1/namespaces", "{path}");
        }
    }
}

#[test]
fn the_context_guards_every_command() {
    let offline = Offline::new();
    let guard = |lines: &str| {
        offline.sandbox.unpack(&PROJECT.replace("spec:\n", &format!("spec:\n  {lines}\n")));
        offline.sandbox.run("render").exits(0);
    };
    guard("context_matches: [throw, away, 'prod-.*']");
    for command in ["plan", "apply", "destroy --yes", "status"] {
        offline
            .run(&format!("{command} rendered/default"))
            .exits(2)
            .says("kube context `throwaway` is not allowed");
    }
    guard("context_matches: ['throw.*', prod]\n  context_match_mode: and");
    offline.run("status rendered/default").exits(2).says("must match all of `throw.*`, `prod`");
    assert!(offline.server.requests().is_empty());

    guard("context_matches: ['throw.*', prod]");
    offline.run("status rendered/default").exits(0).prints("Missing  ConfigMap default/menu\n");
    guard("context_matches: ['throw.*', '.*away']\n  context_match_mode: and");
    offline.run("status rendered/default").exits(0);
}

#[test]
fn a_wrong_source_is_refused_with_a_fix() {
    let offline = Offline::new();
    let sandbox = &offline.sandbox;
    sandbox.write("empty.yaml", "# nothing\n");
    sandbox.write(
        "twice.yaml",
        [config_map("a", ""), config_map("a, namespace: default", "")].join("\n---\n"),
    );
    sandbox.write("versionless.yaml", "{kind: ConfigMap, metadata: {name: a}}");
    sandbox.write("slip.yaml", config_map("a", "").replace("ConfigMap", "ConfigMop"));
    sandbox.write("listed.yaml", config_map("a, labels: [x]", ""));
    for (arguments, words) in [
        ("apply rendered", "name one of `rendered/default`"),
        ("apply rendered --name x", "is not one environment"),
        ("apply rendered/default --name x", "leave `--name` out"),
        ("apply rendered/defualt", "did you mean `rendered/default`?"),
        ("apply rendered/default -m ap", "did you mean `app`?"),
        ("apply rendered/default --verify-key key.pub", "only an artifact in a registry"),
        ("apply app.yaml", "plain YAML needs `--name`"),
        ("apply empty.yaml --name x --prune", "the source has no objects"),
        ("apply - --name x", "the source has no objects"),
        ("apply twice.yaml --name x", "ConfigMap `default/a` is declared twice"),
        ("apply versionless.yaml --name x", "has no `apiVersion`"),
        ("apply slip.yaml --name x", "did you mean ConfigMap?"),
        ("apply listed.yaml --name x", "the `labels` of ConfigMap `default/a` are not a map"),
    ] {
        offline.refuses(arguments, words);
    }
}

#[test]
fn a_tree_that_differs_from_its_index_or_has_placeholders_is_refused() {
    let offline = Offline::new();
    let (file, index) =
        ("rendered/default/app/_default/configmap_menu.yaml", "rendered/default/drench.index");
    let text = offline.sandbox.read(file);
    offline.sandbox.write(file, text.replace("one", "two"));
    offline.refuses("apply rendered/default", "configmap_menu.yaml");

    offline.sandbox.write(file, text);
    let marked =
        offline.sandbox.read(index).replace("  sha256:", "  placeholders: [PIN]\n  sha256:");
    offline.sandbox.write(index, marked);
    offline.refuses("apply rendered/default", "has placeholders");
}

#[test]
fn an_archive_that_escapes_is_refused() {
    let offline = Offline::new();
    let mut header = tar::Header::new_ustar();
    header.as_old_mut().name[..10].copy_from_slice(b"../up.yaml");
    header.set_size(0);
    header.set_cksum();
    offline.sandbox.write("escape.tar", [header.as_bytes(), &[0; 1024][..]].concat());
    offline.refuses("apply escape.tar", "../up.yaml");
}

#[test]
fn a_secret_that_is_still_encrypted_is_never_applied() {
    let offline = Offline::new();
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: till}, stringData: {pin: 'ENC[AES256_GCM,data:x]'}";
    for rest in ["}", ", sops: {mac: 'ENC[AES256_GCM,data:y]'}}"] {
        offline
            .sandbox
            .write("till.yaml", format!("{secret}{rest}\n---\n{}", config_map("menu", "")));
        offline.refuses("apply till.yaml --name x", "cannot decrypt Secret `till`");
    }
}

#[test]
#[ignore = "needs cluster"]
fn a_tar_and_plain_yaml_come_on_standard_input() {
    let site = Site::in_namespace("piped");
    site.declare(&[("app", "", &[&config_map("menu", "a: one")])]);
    let mut tar = tar::Builder::new(Vec::new());
    for (path, text) in site.sandbox.snapshot("rendered/default") {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    site.sandbox.write("tree.tar", tar.into_inner().unwrap());
    let pipe = |file: &str, arguments: &str| {
        let input = std::fs::File::open(site.sandbox.path(file)).unwrap();
        let run = Run::of(site.cluster.applier(&site.sandbox, arguments).stdin(input));
        (run.code, serde_json::from_str::<Value>(&run.stdout).unwrap())
    };
    let (code, applied) = pipe("tree.tar", "apply - -n piped --format json");
    assert_eq!((code, &applied["steps"][0]["done"]), (0, &json!(true)), "{applied}");

    site.sandbox.write("app.yaml", config_map("menu", "a: two"));
    let (code, plan) = pipe("app.yaml", "plan - --name piped -n piped --format json");
    assert_eq!((code, &plan["owner"]), (1, &json!("piped.default")));
    assert_eq!(plan["summary"], json!({"add": 0, "change": 1, "destroy": 0}));
    assert_eq!(
        plan["steps"],
        json!([{
            "action": "update", "manifest": "piped", "apiVersion": "v1", "kind": "ConfigMap",
            "namespace": "piped", "name": "menu", "hook": null, "verdict": "accepted",
            "waitsFor": [], "notes": [], "done": false,
            "changes": [
                {"path": "data.a", "old": "one", "new": "two"},
                {"path": "metadata.annotations[\"drench/manifest\"]", "old": "app", "new": "piped"},
            ],
        }])
    );
    let (code, failed) = pipe("app.yaml", "plan - --name other -n piped --format json");
    assert_eq!(
        (code, &failed["errors"][0]["location"]),
        (2, &json!({"file": "<stdin>", "line": 1}))
    );
}

#[test]
#[ignore = "needs cluster, docker-registry, cosign"]
fn the_whole_way_from_render_to_prune() {
    let site = Site::new("journey");
    let registry = Registry::open();
    let sandbox = &site.sandbox;
    let signing = |mut command: Command| Run::of(command.env("COSIGN_PASSWORD", "pw")).exits(0);
    signing(sandbox.program("cosign", "generate-key-pair"));
    let repository = format!("oci://{}/journey", registry.host);
    let push = |flags: &str| {
        let pushed = signing(sandbox.command(&format!("push {repository} {flags}"))).stdout;
        pushed.trim().strip_prefix("default ").unwrap().to_owned()
    };
    let apply = |reference: &str| {
        site.cluster
            .run(sandbox, &format!("apply {reference} --verify-key cosign.pub --prune -n journey"))
    };

    site.declare(&[(
        "app",
        "",
        &[NAMESPACE, &config_map("menu", "a: one"), &config_map("old", "")],
    )]);
    apply(&push("")).exits(2).says("sign");
    assert_eq!(site.get("namespace NAME"), None);
    let first = push("--sign-key cosign.key");
    apply(&first).exits(0).prints("Applied: 3 added,");

    site.declare(&[("app", "", &[NAMESPACE, &config_map("menu", "a: two")])]);
    sandbox.run(&format!("diff --base {first}")).exits(1).prints("two").prints("old");
    let second = push("--sign-key cosign.key");
    assert_ne!(second, first);

    // Only the first look at the tag is answered, as if it had moved at once.
    let looks = std::sync::atomic::AtomicUsize::new(0);
    let proxy = Server::proxy(&registry.host, move |request| {
        let is_tag = request.path.ends_with("/manifests/default");
        match is_tag && looks.fetch_add(1, std::sync::atomic::Ordering::SeqCst) > 0 {
            true => Fault::Status(404),
            false => Fault::None,
        }
    });
    apply(&format!("oci://{}/journey:default", proxy.host))
        .exits(0)
        .says(second.split_once('@').unwrap().1)
        .prints("Applied: 0 added, 1 changed, 1 destroyed");
    assert_eq!(site.names("configmaps"), "menu");
    assert_eq!(site.get("configmap menu").unwrap()["data"]["a"], "two");
}
