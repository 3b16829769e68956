//! `drench-apply`, on a real API server.

mod faults;
mod flux;
mod hooks;
mod ordering;
mod ownership;
mod pruning;
mod settings;
mod sources;
mod walk;

use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Cluster, Fault, Request, Run, Sandbox, Server};

const NOTHING: &str = "Plan: 0 to add, 0 to change, 0 to destroy\n";

/// A project on the shared cluster. `NAME` in its files and arguments stands for the test's own
/// name, which is that of its project, its namespace and its API group.
struct Site {
    cluster: &'static Cluster,
    sandbox: Sandbox,
    name: &'static str,
}

impl Site {
    fn new(name: &'static str) -> Option<Self> {
        Some(Self { cluster: Cluster::shared()?, sandbox: Sandbox::new(), name })
    }

    /// With a namespace that is not the project's own.
    fn in_namespace(name: &'static str) -> Option<Self> {
        Self::new(name).inspect(|site| drop(site.kubectl("create namespace NAME")))
    }

    fn own(&self, text: &str) -> String {
        text.replace("NAME", self.name)
    }

    /// Renders a project of these manifests: a name, further fields in flow style, and objects.
    fn declare(&self, manifests: &[(&str, &str, &[&str])]) {
        let mut project = String::from(
            "apiVersion: drench/v1\nkind: Project\nmetadata: {name: NAME}\nspec:\n  \
             secrets: {allowPlaintext: ['*/*']}\n  manifests:\n",
        );
        for (name, fields, objects) in manifests {
            project += &format!(
                "  - {{name: {name}, type: yaml, path: {name}.yaml, allowEmpty: true, {fields}}}\n"
            );
            self.sandbox.write(&format!("{name}.yaml"), self.own(&objects.join("\n---\n")));
        }
        self.sandbox.write("drench.yaml", self.own(&project));
        self.sandbox.run("render").exits(0);
    }

    /// A command and its flags, on the rendered tree.
    fn command(&self, arguments: &str) -> Command {
        let arguments = self.own(&format!("{arguments} rendered/default -n NAME"));
        self.cluster.applier(&self.sandbox, &arguments)
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    fn run_with(&self, kubeconfig: &Path, arguments: &str) -> Run {
        Run::of(self.command(arguments).env("KUBECONFIG", kubeconfig))
    }

    #[track_caller]
    fn kubectl(&self, arguments: &str) -> Run {
        self.cluster.kubectl(&self.own(&format!("{arguments} -n NAME"))).exits(0)
    }

    /// Gives objects to a kubectl command such as `apply`.
    #[track_caller]
    fn send(&self, command: &str, objects: &[&str]) {
        let arguments = self.own(&format!("{command} -f - -n NAME"));
        self.cluster.kubectl_with(&arguments, &self.own(&objects.join("\n---\n"))).exits(0);
    }

    #[track_caller]
    fn get(&self, what: &str) -> Option<Value> {
        self.cluster.get(&self.own(&format!("{what} -n NAME")))
    }

    /// The names of the objects of a kind, with a space between them.
    #[track_caller]
    fn names(&self, kind: &str) -> String {
        self.kubectl(&format!("get {kind} -o jsonpath={{.items[*].metadata.name}}")).stdout
    }

    #[track_caller]
    fn set_status(&self, what: &str, status: Value) {
        let patch = json!({"status": status});
        self.kubectl(&format!("patch {what} --subresource=status --type=merge -p '{patch}'"));
    }

    /// Until discovery has a kind of the test's group. `kubectl wait` fails on a CRD with no status.
    fn until_served(&self) {
        let arguments = self.own("api-resources --api-group=NAME.example -o name");
        assert!((0..600).any(|_| !self.cluster.kubectl(&arguments).stdout.is_empty()));
    }

    fn delete_state(&self) {
        let state = self.own("configmaps -n drench -l drench/state-of=NAME.default");
        self.cluster.kubectl(&format!("delete {state}")).exits(0).prints("deleted");
    }

    fn start(&self, arguments: &str) -> Running {
        Running::new(self.command(arguments), &self.sandbox)
    }
}

/// An applier in the background, with its standard error in a file.
struct Running {
    child: Option<Child>,
    log: std::path::PathBuf,
}

impl Running {
    fn new(mut command: Command, sandbox: &Sandbox) -> Self {
        let log = sandbox.path("stderr");
        let child = command.stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
        Self { child: Some(child), log }
    }

    fn said(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    fn until_it_says(&mut self, text: &str) {
        loop {
            let has_ended = self.child.as_mut().unwrap().try_wait().unwrap().is_some();
            if self.said().contains(text) {
                return;
            }
            assert!(!has_ended, "it ended without saying {text:?}:\n{}", self.said());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn finish(mut self) -> Run {
        let run: Run = self.child.take().unwrap().wait_with_output().unwrap().into();
        Run { stderr: self.said(), ..run }
    }
}

/// With SIGKILL.
impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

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
