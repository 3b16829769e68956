//! Generated Secrets on a real server, with a script in the place of `op`.

use super::*;

const PROVIDERS: &str =
    "tfstates: [{name: main, backend: {type: local, local: {path: main.tfstate}}}]
  providers:
    - {name: file, type: envfile, envfile: {path: local.env}}
    - {name: state, type: tfstate, tfstate: {source: main}}";
const MANIFESTS: &str = "    - {name: vault, type: genesissecret, path: vault.yaml}
    - {name: file, type: genesissecret, path: file.yaml}
    - {name: state, type: genesissecret, path: state.yaml}";
const STATE: &str =
    r#"{"version": 4, "outputs": {"db": {"value": {"pin": "hunter5", "ports": [1, 2]}}}}"#;

fn with_providers(name: &str) -> Sandbox {
    let sandbox = project(name, PROVIDERS, MANIFESTS);
    sandbox.unpack(&format!(
        "-- vault.yaml --
spec:
  secrets:
    - {{uri: 'op://host/infra/shop%20db', items: {{k1: {{mapTo: BY_ID}}}}}}
    - {{uri: 'op://host/infra/shop%20db', preferLabel: true, items: {{password: {{mapTo: BY_LABEL}}}}}}
  outputs:
    - kubernetesSecret: {{namespace: {name}, name: db, labels: {{team: bakers}}}}
    - kubernetesSecret: {{namespace: {name}, name: copy, type: example.com/login}}
-- file.yaml --
spec:
  provider: file
  secrets: [{{items: {{PIN: {{mapTo: pin}}, SPARE: {{mapTo: spare}}}}}}]
  outputs: [{{kubernetesSecret: {{namespace: {name}, name: till}}}}]
-- state.yaml --
spec:
  provider: state
  secrets: [{{items: {{output.db.pin: {{mapTo: pin}}, output.db.ports: {{mapTo: ports}}}}}}]
  outputs: [{{kubernetesSecret: {{namespace: {name}, name: oven}}}}]
-- local.env --
\u{feff}PIN = \"hunter4\"\r
SPARE=\r
-- main.tfstate --
{STATE}
"
    ));
    store_item(
        &sandbox,
        "infra/shop db",
        &[["k1", "password", "hunter1"], ["k2", "password", "hunter2"]],
    );
    sandbox.run("render").exits(0);
    sandbox
}

#[test]
#[ignore = "needs cluster"]
fn values_are_fetched_on_every_run_and_kept_nowhere_else() {
    let cluster = Cluster::shared();
    let (name, sandbox) = ("genesis", with_providers("genesis"));
    let run = |command: &str| {
        discreetly(&mut applier(cluster, &sandbox, &format!("{command} rendered/default")))
    };
    run("apply").exits(0);
    assert_eq!(sandbox.read("op.log"), "--format json item get --vault infra shop db\n");
    for secret in ["db", "copy"] {
        assert_eq!(live_data(cluster, name, secret), ["BY_ID=hunter1", "BY_LABEL=hunter2"]);
    }
    assert_eq!(live_data(cluster, name, "till"), ["pin=hunter4", "spare="]);
    assert_eq!(live_data(cluster, name, "oven"), ["pin=hunter5", "ports=[1,2]"]);
    let metadata = || cluster.get("secret db -n genesis").unwrap()["metadata"].clone();
    assert_eq!(metadata()["labels"]["team"], "bakers");
    assert_eq!(cluster.get("secret copy -n genesis").unwrap()["type"], "example.com/login");
    run("plan").exits(0);

    // Nothing that is stored may depend on a value.
    let stored = || {
        let hashes = run("state list").exits(0).stdout;
        let hashes = hashes.lines().filter(|line| line.contains("Secret")).map(str::to_owned);
        (
            hashes.collect::<Vec<_>>(),
            metadata()["annotations"].clone(),
            metadata()["labels"].clone(),
        )
    };
    let before = stored();
    assert_eq!(before.0.len(), 4);
    store_item(&sandbox, "infra/shop db", &[["k1", "password", "hunter3"]]);
    run("plan").exits(1).prints("BY_ID").prints("2 to change");
    run("apply").exits(0);
    assert_eq!(live_data(cluster, name, "db"), ["BY_ID=hunter3", "BY_LABEL=hunter3"]);
    assert_eq!(stored(), before);

    sandbox.write("file.yaml", sandbox.read("file.yaml").replace(", SPARE: {mapTo: spare}", ""));
    sandbox.write(
        "drench.yaml",
        sandbox.read("drench.yaml").replace("- {name: state, type: genesissecret", "#"),
    );
    sandbox.run("render").exits(0);
    run("apply --prune").exits(0);
    assert_eq!(live_data(cluster, name, "till"), ["pin=hunter4"]);
    assert_eq!(cluster.get("secret oven -n genesis"), None);

    std::fs::remove_dir_all(sandbox.path("vaults")).unwrap();
    std::fs::remove_file(sandbox.path("local.env")).unwrap();
    run("status").exits(0);
    assert!(run("state diff").stdout.contains("always-sync"));
    run("destroy --yes -m vault").exits(0);
    assert_eq!(cluster.get("secret db -n genesis"), None);
}

#[test]
#[ignore = "needs cluster"]
fn a_value_that_cannot_be_had_stops_the_run_before_any_write() {
    let cluster = Cluster::shared();
    let sandbox = with_providers("genesis-refused");
    let item = "vaults/infra/shop db";
    for (path, text, message) in [
        (item, None, "isn't an item in the \"infra\" vault"),
        (
            item,
            Some(r#"{"fields": [{"id": "k1", "value": "hunter2"}]}"#),
            "no field with the label `password`",
        ),
        (item, Some(r#"{"fields": "hunter2"}"#), "expected JSON"),
        ("local.env", None, "--secrets-dir"),
        ("local.env", Some("SPARE=1\nhunter2\n"), "local.env:2: this line is not `KEY=value`"),
        ("local.env", Some("SPARE=1\nexport PIN=hunter2\n"), "remove `export`"),
        ("main.tfstate", Some(r#"{"version": 4, "outputs": "hunter2"}"#), "not a Terraform state"),
    ] {
        let sound = sandbox.read(path);
        match text {
            Some(text) => sandbox.write(path, text),
            None => std::fs::remove_file(sandbox.path(path)).unwrap(),
        }
        discreetly(&mut applier(cluster, &sandbox, "apply rendered/default"))
            .exits(2)
            .says(message);
        sandbox.write(path, sound);
    }
    let mut without_op = applier(cluster, &sandbox, "apply rendered/default");
    discreetly(without_op.env("PATH", "")).exits(2).says("`op` is not on PATH");
    assert_eq!(cluster.get("namespace genesis-refused"), None);

    sandbox.write("elsewhere/local.env", "PIN=hunter6\nSPARE=1");
    let arguments = "apply rendered/default -m space -m file --secrets-dir elsewhere";
    discreetly(applier(cluster, &sandbox, arguments).env("PATH", "")).exits(0);
    assert_eq!(live_data(cluster, "genesis-refused", "till"), ["pin=hunter6", "spare=1"]);

    sandbox.symlink("linked/local.env", "../local.env");
    let with = |flags: &str| {
        let arguments = format!("apply rendered/default -m space -m file {flags}");
        discreetly(&mut applier(cluster, &sandbox, &arguments))
    };
    with("--secrets-dir linked").exits(2).says("leads outside the project");
    with("--secrets-dir /").exits(2).says("is no project");
    with("--secrets-dir linked --allow-path local.env --allow-destructive").exits(0);
}

#[test]
#[ignore = "needs cluster"]
fn state_has_no_hash_of_a_secret_in_plain_yaml() {
    let cluster = Cluster::shared();
    let sandbox = Sandbox::with(
        "-- till.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: unhashed}, stringData: {pin: hunter1}}
",
    );
    let run = |command: &str| {
        discreetly(&mut cluster.applier(&sandbox, &format!("{command} till.yaml --name unhashed")))
    };
    run("apply").exits(0);
    let listed = run("state list --format json").exits(0).prints("Secret/unhashed");
    listed.prints(r#""contentHash": null"#);
}
