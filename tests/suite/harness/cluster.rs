//! One real control plane for all the tests of a run. Tests keep apart by their names.
//!
//! Every program here gets this cluster's kubeconfig and no other environment, so none can reach
//! a cluster of the user's.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use serde_json::{Value, json};

use super::{Run, Sandbox, repository};

/// No controller writes a workload's status, so a test can.
const CONTROLLERS: &str = "namespace-controller,garbage-collector-controller";
/// Says where the cluster is, and lasts until this process, and so its standard input, ends.
const ATTEND: &str = r#"echo "$KUBECONFIG"; kubectl proxy --port 0 & cat >/dev/null; kill $!"#;

/// While an API of the cluster is down, no test can know what a Namespace holds.
static APIS: RwLock<()> = RwLock::new(());

pub struct Cluster {
    kubeconfig: PathBuf,
    /// Where the server answers plain HTTP, as its administrator.
    pub plain_host: String,
    _script: Option<Child>,
}

impl Cluster {
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Option<Cluster>> = OnceLock::new();
        SHARED.get_or_init(Self::start).as_ref().expect("the cluster did not start")
    }

    /// A cluster for one test, which stops when it is dropped.
    pub fn private() -> Self {
        Self::start().expect("the cluster did not start")
    }

    fn start() -> Option<Self> {
        let mut script = Command::new(repository("scripts/with-cluster"))
            .args(["--controllers", CONTROLLERS, "sh", "-c", ATTEND])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok();
        let mut lines = BufReader::new(script.as_mut()?.stdout.as_mut()?).lines();
        let kubeconfig = lines.next()?.ok()?.into();
        let plain_host = lines.next()?.ok()?.strip_prefix("Starting to serve on ")?.into();
        Some(Self { kubeconfig, plain_host, _script: script })
    }

    /// One that a script around this process has started. It has no `plain_host`.
    pub(super) fn at(kubeconfig: PathBuf) -> Self {
        Self { kubeconfig, plain_host: String::new(), _script: None }
    }

    /// For a test that deletes a Namespace.
    pub fn keep_apis_up() -> RwLockReadGuard<'static, ()> {
        APIS.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a test that takes an API down.
    pub fn allow_an_outage() -> RwLockWriteGuard<'static, ()> {
        APIS.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// An administrator's, whose context is `throwaway`.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// A self-contained kubeconfig with the rights of a ServiceAccount that exists.
    pub fn kubeconfig_of(&self, sandbox: &Sandbox, namespace: &str, account: &str) -> PathBuf {
        let token = self.kubectl(&format!("create token {account} -n {namespace}")).exits(0).stdout;
        let own = self.kubectl("config view --flatten -o json").exits(0).stdout;
        let mut config: Value = serde_json::from_str(&own).unwrap();
        config["users"][0]["user"] = json!({"token": token.trim()});
        let name = format!("{account}.kubeconfig");
        sandbox.write(&name, config.to_string());
        sandbox.path(&name)
    }

    /// A kubeconfig for a plain-HTTP server on this machine, such as a proxy to `plain_host`.
    pub fn kubeconfig_via(sandbox: &Sandbox, host: &str) -> PathBuf {
        assert!(host.starts_with("127.0.0.1:"), "{host}");
        let config = json!({
            "current-context": "throwaway",
            "contexts": [{"name": "throwaway", "context": {"cluster": "front"}}],
            "clusters": [{"name": "front", "cluster": {"server": format!("http://{host}")}}],
        });
        let name = format!("{}.kubeconfig", host.replace(':', "-"));
        sandbox.write(&name, config.to_string());
        sandbox.path(&name)
    }

    /// `drench-apply` in the sandbox, ready to start against this cluster.
    pub fn applier(&self, sandbox: &Sandbox, arguments: &str) -> Command {
        // Both programs are built into one directory.
        let program = Path::new(env!("CARGO_BIN_EXE_drench")).with_file_name("drench-apply");
        let mut command = sandbox.program(program.to_str().unwrap(), arguments);
        command.env("KUBECONFIG", &self.kubeconfig);
        command
    }

    pub fn run(&self, sandbox: &Sandbox, arguments: &str) -> Run {
        Run::of(&mut self.applier(sandbox, arguments))
    }

    pub fn kubectl(&self, arguments: &str) -> Run {
        self.kubectl_with(arguments, "")
    }

    pub fn kubectl_with(&self, arguments: &str, input: &str) -> Run {
        let sandbox = Sandbox::new();
        let mut command = sandbox.program("kubectl", arguments);
        command.env("KUBECONFIG", &self.kubeconfig).stdin(Stdio::piped());
        command.env("KUBECACHEDIR", self.kubeconfig.with_file_name("cache"));
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// The object that `kubectl get` finds, with its `managedFields`.
    #[track_caller]
    pub fn get(&self, what: &str) -> Option<Value> {
        let arguments = format!("get {what} -o json --ignore-not-found --show-managed-fields");
        let text = self.kubectl(&arguments).exits(0).stdout;
        (!text.is_empty()).then(|| serde_json::from_str(&text).unwrap())
    }
}
