//! Vars from the environment and from 1Password, for which a script stands in.

use std::collections::BTreeMap;
use std::io::Read;
use std::process::Stdio;

use crate::harness::{Cluster, Run, Sandbox};
use crate::secrets::{applier, assert_hidden, discreetly, live_data, store_item, with_programs};

const PROJECT: &str = "-- tazuna.yaml --
metadata: {name: tazuna-vars}
spec:
  manifests:
    - {name: space, type: kustomize, path: space}
    - name: open
      type: helmfile
      path: open.yaml
      helmfile:
        defaultNamespace: tazuna-vars
        vars: {pin: {from: env, env: SHOP_ZONE}, spare: {from: env, env: SHOP_EMPTY}}
    - name: closed
      type: helmfile
      path: closed.yaml
      helmfile:
        defaultNamespace: tazuna-vars
        vars:
          pin: {from: op, op: {key: label, vault: infra, item: db, field: password}}
          spare: {from: op, op: {key: id, vault: infra, item: db, field: k2}}
-- space/kustomization.yaml --
resources: [space.yaml]
-- space/space.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: tazuna-vars}}
-- open.yaml --
releases: [{name: open, chart: ./chart, values: [{{ toJson .Values }}]}]
-- closed.yaml --
releases: [{name: closed, chart: ./chart, values: [{{ toJson .Values }}, {secret: true}]}]
-- chart/Chart.yaml --
{apiVersion: v2, name: till, version: 1.0.0}
-- chart/templates/all.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {pin: {{ quote .Values.pin }}, spare: {{ quote .Values.spare }}}
{{- if .Values.secret }}
---
{apiVersion: v1, kind: Secret, metadata: {name: closed}, stringData: {pin: {{ .Values.pin }}}}
{{- end }}
";

fn project() -> Sandbox {
    let sandbox = Sandbox::with(PROJECT);
    store_item(
        &sandbox,
        "infra/db",
        &[["k1", "password", "hunter1"], ["k2", "password", "hunter2"]],
    );
    sandbox
}

fn drench(sandbox: &Sandbox, arguments: &str) -> std::process::Command {
    let mut command = with_programs(sandbox, sandbox.command(arguments));
    command.envs([("SHOP_ZONE", "007"), ("SHOP_EMPTY", "")]);
    command
}

/// `drench build --with-secrets BUILD | drench-apply COMMAND -`.
fn piped(cluster: &Cluster, sandbox: &Sandbox, build: &str, command: &str) -> Run {
    let mut build = drench(sandbox, &format!("build --with-secrets {build}"));
    let mut build = build.stderr(Stdio::null()).spawn().unwrap();
    let mut applier = applier(cluster, sandbox, &format!("{command} -"));
    let run = discreetly(applier.stdin(build.stdout.take().unwrap()));
    assert!(build.wait().unwrap().success());
    run
}

#[test]
fn the_summary_lists_the_variables_that_were_read() {
    let sandbox = project();
    let line = "Read from the environment: `SHOP_EMPTY`, `SHOP_ZONE`\n";
    Run::of(&mut drench(&sandbox, "render -m open")).exits(0).prints(line);
    Run::of(&mut drench(&sandbox, "build -m open"))
        .exits(0)
        .says(line)
        .prints("pin: \"007\"\n  spare: \"\"");
    let json = Run::of(&mut drench(&sandbox, "render -m open --format json")).exits(0).stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["environmentVariables"], serde_json::json!(["SHOP_EMPTY", "SHOP_ZONE"]));
    assert!(!sandbox.run("render -m space").exits(0).stdout.contains("Read from"));
}

#[test]
fn only_a_build_with_secrets_into_a_pipe_asks_1password() {
    let sandbox = project();
    for command in ["render", "build", "diff", "explain ConfigMap/closed"] {
        discreetly(&mut drench(&sandbox, command)).says("comes from 1Password");
    }
    for command in ["check", "vendor"] {
        discreetly(&mut drench(&sandbox, command)).exits(0);
    }
    let file = std::fs::File::create(sandbox.path("out.tar")).unwrap();
    discreetly(drench(&sandbox, "build --with-secrets").stdout(file))
        .exits(2)
        .says("only to a pipe");
    assert_eq!(sandbox.read("out.tar"), "");
    assert!(!sandbox.path("op.log").exists() && !sandbox.path("rendered").exists());

    let before = sandbox.snapshot("");
    let Run { stdout, stderr, .. } =
        Run::of(&mut drench(&sandbox, "build --with-secrets")).exits(0);
    assert_hidden(&stderr);
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(stdout.as_bytes()).entries().unwrap() {
        let (mut entry, mut text) = (entry.unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        files.insert(entry.path().unwrap().display().to_string(), text);
    }
    assert!(
        files["closed/tazuna-vars/configmap_closed.yaml"]
            .contains("pin: hunter1\n  spare: hunter2")
    );
    assert_eq!(files["drench.index"].matches("sensitive: true").count(), 2);
    let mut after = sandbox.snapshot("");
    assert_eq!(after.remove("op.log").unwrap().lines().count(), 1);
    assert_eq!(after, before);
}

#[test]
fn a_message_from_a_template_shows_no_value() {
    let sandbox = project();
    let template = r#"{{ fail (printf "bad %s, or %s" .Values.pin (b64enc .Values.pin)) }}"#;
    sandbox.write("chart/templates/all.yaml", template);
    discreetly(&mut drench(&sandbox, "build --with-secrets")).exits(2).says("bad ***, or ***");
}

#[test]
fn a_value_that_yaml_takes_apart_is_hidden_in_its_parts() {
    let sandbox = project();
    store_item(&sandbox, "infra/db", &[["k2", "password", "x\nhunterB: y"]]);
    sandbox.write("closed.yaml", "releases:\n- chart: ./chart\n  name: {{ .Values.pin }}\n");
    discreetly(&mut drench(&sandbox, "build --with-secrets")).says("`***` is ignored");
}

#[test]
fn a_message_shows_no_credential_from_the_environment_or_from_terraform() {
    let sandbox = project();
    sandbox.unpack(
        r#"-- tazuna.yaml --
spec:
  tfstates: [{name: main, backend: {type: local, local: {path: main.tfstate}}}]
  manifests:
    - name: open
      type: helmfile
      path: open.yaml
      helmfile:
        vars:
          pin: {from: env, env: DB_PASSWORD}
          spare: {from: tfstate, tfstate: {source: main, address: db.main.code}}
-- typed.yaml --
spec:
  tfstates: [{name: main, backend: {type: local, local: {path: main.tfstate}}}]
  manifests: [{name: open, type: '{{ tfstate "main" "db.main.code" }}'}]
-- main.tfstate --
{"version": 4, "resources": [{"mode": "managed", "type": "db", "name": "main", "instances": [
  {"attributes": {"code": "hunter2"}, "sensitive_attributes": [[{"type": "get_attr", "value": "code"}]]}]}]}
-- chart/templates/all.yaml --
{{ fail (printf "bad %s, or %s" .Values.pin .Values.spare) }}
"#,
    );
    discreetly(drench(&sandbox, "render").env("DB_PASSWORD", "hunter1"))
        .exits(2)
        .says("`db.main.code` is sensitive")
        .says("bad ***, or ***");
    discreetly(&mut drench(&sandbox, "render -f typed.yaml")).exits(2).says("no type `***`");
}

#[test]
fn a_build_with_secrets_takes_one_environment() {
    let sandbox = project();
    sandbox.write(
        "tazuna.yaml",
        sandbox.read("tazuna.yaml") + "  environments: {dev: {}, prod: {}}\n",
    );
    discreetly(&mut drench(&sandbox, "build --with-secrets"))
        .exits(2)
        .says("`dev`, `prod` with `-e`");
    assert!(!sandbox.path("op.log").exists());
}

#[test]
#[ignore = "needs cluster"]
fn the_applier_takes_such_a_build_and_shows_and_stores_no_value() {
    let cluster = Cluster::shared();
    let sandbox = project();
    let piped = |build, command| piped(cluster, &sandbox, build, command);
    piped("", "apply").exits(0);
    assert_eq!(live_data(cluster, "tazuna-vars", "closed"), ["pin=hunter1"]);
    piped("", "plan").exits(0);
    let stored = || {
        let all = cluster.kubectl("get configmaps -n drench -o json").exits(0).stdout;
        let all: serde_json::Value = serde_json::from_str(&all).unwrap();
        let own = all["items"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|map| map.to_string().contains("Secret__tazuna-vars"));
        let own: Vec<_> = own.map(|map| map["data"].clone()).collect();
        assert_eq!(own.len(), 1);
        own
    };
    let before = stored();

    store_item(&sandbox, "infra/db", &[["k2", "password", "hunter3"]]);
    piped("-m closed", "plan").exits(1).prints("0 to add, 2 to change, 0 to destroy");
    piped("-m closed", "apply --prune").exits(0);
    assert_eq!(cluster.get("configmap closed -n tazuna-vars").unwrap()["data"]["pin"], "hunter3");
    assert!(cluster.get("configmap open -n tazuna-vars").is_some());
    assert_eq!(stored(), before);
}

#[test]
#[ignore = "needs cluster"]
fn upgrade_hooks_run_though_state_cannot_tell_that_such_a_manifest_has_changed() {
    let cluster = Cluster::shared();
    let sandbox = project();
    let hook = "{apiVersion: v1, kind: ConfigMap, data: {pin: {{ .Values.pin }}},
  metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}}";
    sandbox.write("chart/templates/hook.yaml", hook);
    for file in ["tazuna.yaml", "space/space.yaml"] {
        let text = sandbox.read(file).replace("tazuna-vars", "tazuna-hooks");
        let hooked = "path: closed.yaml\n      helm: {hooks: install}";
        sandbox.write(file, text.replace("path: closed.yaml", hooked));
    }
    let apply = || piped(cluster, &sandbox, "", "apply").exits(0);
    apply();
    assert_eq!(cluster.get("configmap hook -n tazuna-hooks"), None);
    store_item(&sandbox, "infra/db", &[["k2", "password", "hunter3"]]);
    apply();
    assert_eq!(cluster.get("configmap hook -n tazuna-hooks").unwrap()["data"]["pin"], "hunter3");
}

#[test]
fn a_secret_from_the_environment_or_from_terraform_is_refused_until_it_is_accepted_by_name() {
    let state =
        |address| format!("{{from: tfstate, tfstate: {{source: main, address: {address}}}}}");
    for (name, var) in [
        ("SHOP_TOKEN", "{from: env, env: SHOP_TOKEN}".to_owned()),
        ("SHOP_QUEUE", "{from: env, env: SHOP_QUEUE}".to_owned()),
        ("output.code", state("output.code")),
        ("output.db_password", state("output.db_password")),
        ("output.code", r#"{from: static, static: {{ tfstate "main" "output.code" }} }"#.into()),
    ] {
        let sandbox = project();
        let outputs = r#"{"code": {"value": "hunter2", "sensitive": true},
            "db_password": {"value": "hunter2"}}"#;
        sandbox.write("main.tfstate", format!(r#"{{"version": 4, "outputs": {outputs}}}"#));
        let file = format!(
            "spec:
  tfstates: [{{name: main, backend: {{type: local, local: {{path: main.tfstate}}}}}}]
  manifests:
    - name: open
      type: helmfile
      path: open.yaml
      helmfile:
        defaultNamespace: shop
        vars:
          spare: {var}
"
        );
        sandbox.write("tazuna.yaml", &file);
        let command = |arguments: &str| {
            let mut command = drench(&sandbox, arguments);
            command.envs([("SHOP_TOKEN", "hunter2"), ("SHOP_QUEUE", "amqp://me:hunter2@queue")]);
            command
        };
        for arguments in ["render", "build", "diff", "explain ConfigMap/open"] {
            discreetly(&mut command(arguments)).exits(2).says("would be written to the tree");
        }
        assert!(!sandbox.path("rendered").exists());
        Run::of(&mut command("build --with-secrets")).exits(0).prints("sensitive: true");

        let said = Run::of(&mut command("render")).says(&format!("about: {name}")).stderr;
        let pasted = said.lines().skip_while(|line| *line != "  accept:");
        let pasted = pasted.take_while(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n");
        sandbox.write("tazuna.yaml", format!("{file}{}\n", pasted.replace(name, "other")));
        discreetly(&mut command("build")).exits(2);
        let nameless = "  accept: [{rule: sensitive-var, reason: any}]\n";
        sandbox.write("tazuna.yaml", format!("{file}{nameless}"));
        discreetly(&mut command("build")).exits(2).says("only by its name");
        sandbox.write("tazuna.yaml", format!("{file}{pasted}\n"));
        Run::of(&mut command("build")).exits(0).prints("hunter2");
        discreetly(&mut command("diff --format json")).exits(1);
        discreetly(&mut command("explain ConfigMap/open")).exits(0);
    }
}
