//! `drench-apply`, on a real API server.

mod cascades;
mod credentials;
mod faults;
mod flux;
mod hooks;
mod locking;
mod namesakes;
mod ordering;
mod ownership;
mod pruning;
mod reconciling;
mod settings;
mod sharing;
mod sources;
mod takeover;
mod walk;

use serde_json::{Value, json};

use crate::harness::{Cluster, Fault, Request, Run, Running, Server, Site};

const NOTHING: &str = "Plan: 0 to add, 0 to change, 0 to destroy\n";

/// Asserts that `text` holds the parts in this order.
#[track_caller]
fn in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is out of order:\n{text}")).1;
    }
}

const NAMESPACE: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}";

/// `metadata` is the name, and any further fields.
fn config_map(metadata: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {metadata}}}, data: {{{data}}}}}")
}

fn deployment(name: &str, replicas: u32) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{
          replicas: {replicas}, selector: {{matchLabels: {{app: a}}}},
          template: {{metadata: {{labels: {{app: a}}}}, spec: {{containers: [
            {{name: c, image: 'i:1', ports: [{{containerPort: 80}}], resources: {{}}}}]}}}}}}}}"
    )
}

fn job(metadata: &str, image: &str) -> String {
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {metadata}}}, spec: {{template: {{spec: {{
          restartPolicy: Never, containers: [{{name: c, image: '{image}'}}]}}}}}}}}"
    )
}

/// A kind in the group `NAME.example`, whose `spec.replicas` is at least `minimum`.
fn definition(kind: &str, versions: &[&str], minimum: u32) -> String {
    let spec = json!({"type": "object", "properties": {"replicas": {"type": "integer", "minimum": minimum}}});
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": status}});
    let version = |name: &&str| {
        json!({"name": name, "served": true, "storage": *name == versions[0],
            "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}})
    };
    let plural = kind.to_lowercase() + "s";
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.NAME.example")},
        "spec": {
            "group": "NAME.example",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": versions.iter().map(version).collect::<Value>(),
        },
    })
    .to_string()
}

fn custom(kind: &str, version: &str, metadata: &str, replicas: u32) -> String {
    format!(
        "{{apiVersion: NAME.example/{version}, kind: {kind}, metadata: {{name: {metadata}}}, \
         spec: {{replicas: {replicas}}}}}"
    )
}

fn uid(object: Option<Value>) -> Value {
    object.expect("the object exists")["metadata"]["uid"].take()
}

/// The method and object of each real write that a proxy saw, sorted, without those of State.
fn writes(proxy: &Server) -> Vec<String> {
    let requests = proxy.requests();
    let real =
        requests.iter().filter(|it| is_write(it) && !it.path.contains("/namespaces/drench/"));
    let real = real.filter(|request| !request.path.starts_with("/api/v1/namespaces?"));
    let name = |path: &str| path.split('?').next().unwrap().rsplit('/').next().unwrap().to_owned();
    let mut writes: Vec<_> = real.map(|it| format!("{} {}", it.method, name(&it.path))).collect();
    writes.sort();
    writes
}

fn is_write(request: &Request) -> bool {
    request.method != "GET" && !request.path.contains("dryRun")
}
