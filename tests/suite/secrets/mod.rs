//! Secrets: references at render time, and values at apply time.

mod ciphertext;
mod masks;
mod planted;
mod providers;
mod references;
mod refusals;
mod sops;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::harness::{Cluster, Run, Sandbox};

/// It notes its arguments in `op.log`, and answers from `vaults/VAULT/ITEM`.
const OP: &str = r#"#!/bin/sh
here=$(dirname "$0")/..
echo "$*" >>"$here/op.log"
[ "$1 $2 $3 $4 $5" = '--format json item get --vault' ] && [ $# = 7 ] || exit 64
cat "$here/vaults/$6/$7" 2>/dev/null && exit
echo "[ERROR] \"$7\" isn't an item in the \"$6\" vault." >&2
exit 1
"#;

fn store_program(sandbox: &Sandbox, name: &str, script: &str) {
    let path = format!("bin/{name}");
    sandbox.write(&path, script);
    std::fs::set_permissions(sandbox.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// The real `op` needs an account. Each field is an id, a label and a value.
pub fn store_item(sandbox: &Sandbox, item: &str, fields: &[[&str; 3]]) {
    store_program(sandbox, "op", OP);
    let field = |[id, label, value]: &[&str; 3]| serde_json::json!({"id": id, "label": label, "value": value});
    let fields: Vec<_> = fields.iter().map(field).collect();
    sandbox.write(&format!("vaults/{item}"), serde_json::json!({"fields": fields}).to_string());
}

/// Puts the sandbox's `op`, and the real programs, on the command's `PATH`.
pub fn with_programs(sandbox: &Sandbox, mut command: Command) -> Command {
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    command.env("PATH", path);
    command
}

pub fn applier(cluster: &Cluster, sandbox: &Sandbox, arguments: &str) -> Command {
    with_programs(sandbox, cluster.applier(sandbox, arguments))
}

/// A live Secret's data as `key=value`, sorted.
pub fn live_data(cluster: &Cluster, namespace: &str, name: &str) -> Vec<String> {
    let secret = cluster.get(&format!("secret {name} -n {namespace}")).expect("the Secret exists");
    let pair = |(key, value): (&String, &serde_json::Value)| {
        let bytes = BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap();
        format!("{key}={}", String::from_utf8(bytes).unwrap())
    };
    secret["data"].as_object().unwrap().iter().map(pair).collect()
}

/// Every secret value of these tests starts so.
const VALUE: &str = "hunter";

#[track_caller]
pub fn assert_hidden(text: &str) {
    let encoded = BASE64_STANDARD.encode(VALUE);
    assert!(!text.contains(VALUE) && !text.contains(&encoded), "a value shows in:\n{text}");
}

/// Runs a command that must show no value.
#[track_caller]
pub fn discreetly(command: &mut Command) -> Run {
    let run = Run::of(command);
    assert_hidden(&run.to_string());
    run
}

/// A project whose first manifest is the namespace that it is named after.
fn project(name: &str, spec: &str, manifests: &str) -> Sandbox {
    Sandbox::with(&format!(
        "-- drench.yaml --
apiVersion: drench/v1
kind: Project
metadata: {{name: {name}}}
spec:
  {spec}
  manifests:
    - {{name: space, type: yaml, path: space.yaml}}
{manifests}
-- space.yaml --
{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}
"
    ))
}
