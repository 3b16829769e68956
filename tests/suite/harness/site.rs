//! One test's project on the shared cluster.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{Cluster, Run, Running, Sandbox, Server};

/// `NAME` in its files and arguments stands for the test's own
/// name, which is that of its project, its namespace and its API group.
pub struct Site {
    pub cluster: &'static Cluster,
    pub sandbox: Sandbox,
    pub name: &'static str,
}

impl Site {
    pub fn new(name: &'static str) -> Self {
        Self { cluster: Cluster::shared(), sandbox: Sandbox::new(), name }
    }

    /// With a namespace that is not the project's own.
    pub fn in_namespace(name: &'static str) -> Self {
        let site = Self::new(name);
        site.kubectl("create namespace NAME");
        site
    }

    pub fn own(&self, text: &str) -> String {
        text.replace("NAME", self.name)
    }

    /// `spec` goes on at an indent of two. Each file gets `.yaml`.
    #[track_caller]
    pub fn render(&self, spec: &str, files: &[(&str, &str)]) {
        let head = "apiVersion: drench/v1\nkind: Project\nmetadata: {name: NAME}\nspec:";
        for (name, text) in files.iter().chain([&("drench", &*format!("{head}\n  {spec}\n"))]) {
            self.sandbox.write(&format!("{name}.yaml"), self.own(text));
        }
        self.sandbox.run("render").exits(0);
    }

    /// Renders a project of these manifests: a name, further fields in flow style, and objects.
    #[track_caller]
    pub fn declare(&self, manifests: &[(&str, &str, &[&str])]) {
        let mut spec = String::from("secrets: {allowPlaintext: ['*/*']}\n  manifests:");
        for (name, fields, objects) in manifests {
            spec += &format!(
                "\n  - {{name: {name}, type: yaml, path: {name}.yaml, allowEmpty: true, {fields}}}"
            );
            self.sandbox.write(&format!("{name}.yaml"), self.own(&objects.join("\n---\n")));
        }
        self.render(&spec, &[]);
    }

    /// A ConfigMap that holds a number.
    pub fn menu(&self, name: &str, version: u32) -> String {
        let metadata = format!("{{name: {name}, namespace: {}}}", self.name);
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{v: '{version}'}}}}\n"
        )
    }

    /// Of a `menu` in the cluster.
    pub fn version(&self, name: &str) -> Option<u32> {
        self.get(&format!("cm {name}"))?["data"]["v"].as_str()?.parse().ok()
    }

    /// The flag that leads to the cluster through a proxy.
    pub fn via(&self, proxy: &Server) -> String {
        format!("--kubeconfig {}", Cluster::kubeconfig_via(&self.sandbox, &proxy.host).display())
    }

    /// `drench-apply` on the rendered tree.
    pub fn command(&self, arguments: &str) -> Command {
        self.applier(&format!("{arguments} rendered/default -n NAME"))
    }

    /// `drench-apply` with these arguments alone.
    pub fn applier(&self, arguments: &str) -> Command {
        self.cluster.applier(&self.sandbox, &self.own(arguments))
    }

    pub fn run_exactly(&self, arguments: &str) -> Run {
        Run::of(&mut self.applier(arguments))
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn run_with(&self, kubeconfig: &Path, arguments: &str) -> Run {
        Run::of(self.command(arguments).env("KUBECONFIG", kubeconfig))
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> Run {
        self.cluster.kubectl(&self.own(&format!("{arguments} -n NAME"))).exits(0)
    }

    /// Gives objects to a kubectl command such as `apply`.
    #[track_caller]
    pub fn send(&self, command: &str, objects: &[&str]) {
        let arguments = self.own(&format!("{command} -f - -n NAME"));
        self.cluster.kubectl_with(&arguments, &self.own(&objects.join("\n---\n"))).exits(0);
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Option<Value> {
        self.cluster.get(&self.own(&format!("{what} -n NAME")))
    }

    /// The names of the objects of a kind, with a space between them.
    #[track_caller]
    pub fn names(&self, kind: &str) -> String {
        self.kubectl(&format!("get {kind} -o jsonpath={{.items[*].metadata.name}}")).stdout
    }

    #[track_caller]
    pub fn set_status(&self, what: &str, status: Value) {
        let patch = json!({"status": status});
        self.kubectl(&format!("patch {what} --subresource=status --type=merge -p '{patch}'"));
    }

    /// Until discovery has a kind of the test's group. `kubectl wait` fails on a CRD with no status.
    pub fn until_served(&self) {
        let arguments = self.own("api-resources --api-group=NAME.example -o name");
        assert!((0..600).any(|_| !self.cluster.kubectl(&arguments).stdout.is_empty()));
    }

    /// The name of its Lease, which must exist.
    pub fn lease(&self) -> String {
        let all = self.cluster.kubectl("get leases -n drench -o name").exits(0).stdout;
        let own = self.own("/drench-NAME-default-");
        all.lines().find(|name| name.contains(&own)).expect("there is a Lease").to_owned()
    }

    pub fn holder(&self) -> Value {
        let lease = self.cluster.get(&format!("{} -n drench", self.lease()));
        lease.unwrap()["spec"]["holderIdentity"].take()
    }

    pub fn delete_state(&self) {
        let state = self.own("configmaps -n drench -l drench/state-of=NAME.default");
        self.cluster.kubectl(&format!("delete {state}")).exits(0).prints("deleted");
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running::start(self.command(arguments))
    }
}
