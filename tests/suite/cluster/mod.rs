//! The client, the library's calls, readiness, State and the reconciler, against the real server.

mod library;
mod readiness;
mod reconcile;
mod state;
mod wire;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use drench::cluster::KubeClient;
use serde_json::Value;

use crate::harness::{Cluster, Run, Sandbox, Server};

/// Only so that a test that hangs ends with the log.
const PATIENCE: Duration = Duration::from_secs(120);

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Always with a kubeconfig that a test made.
fn connect(kubeconfig: &Path) -> KubeClient {
    KubeClient::connect(Some(kubeconfig), None).unwrap()
}

/// A project and a namespace of one name. `NS` in its files is that name.
struct Site {
    cluster: &'static Cluster,
    sandbox: Sandbox,
    name: &'static str,
}

impl Site {
    fn new(name: &'static str) -> Option<Self> {
        let cluster = Cluster::shared()?;
        cluster.kubectl(&format!("create namespace {name}")).exits(0);
        Some(Self { cluster, sandbox: Sandbox::new(), name })
    }

    /// `spec` goes on at an indent of two. Each file gets `.yaml`.
    #[track_caller]
    fn render(&self, spec: &str, files: &[(&str, &str)]) {
        let project = format!(
            "apiVersion: drench/v1\nkind: Project\nmetadata: {{name: NS}}\nspec:\n  {spec}\n"
        );
        for (name, text) in files.iter().chain([&("drench", project.as_str())]) {
            self.sandbox.write(&format!("{name}.yaml"), text.replace("NS", self.name));
        }
        self.sandbox.run("render").exits(0);
    }

    fn menu(&self, name: &str, version: u32) -> String {
        let metadata = format!("{{name: {name}, namespace: {}}}", self.name);
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{v: '{version}'}}}}\n"
        )
    }

    /// Of a `menu` in the cluster.
    fn version(&self, name: &str) -> Option<u32> {
        self.get(&format!("cm {name}"))?["data"]["v"].as_str()?.parse().ok()
    }

    fn get(&self, what: &str) -> Option<Value> {
        self.cluster.get(&format!("{what} -n {}", self.name))
    }

    #[track_caller]
    fn kubectl(&self, arguments: &str) -> Run {
        self.cluster.kubectl(&format!("-n {} {arguments}", self.name)).exits(0)
    }

    /// `SOURCE` is the rendered environment.
    fn command(&self, arguments: &str) -> Command {
        self.cluster.applier(&self.sandbox, &arguments.replace("SOURCE", "rendered/default"))
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The flag that leads to the cluster through a proxy.
    fn via(&self, proxy: &Server) -> String {
        format!("--kubeconfig {}", Cluster::kubeconfig_via(&self.sandbox, &proxy.host).display())
    }
}

/// A program whose standard error is read as it comes. It is killed when this is dropped.
struct Running {
    child: Child,
    lines: Receiver<String>,
    log: Vec<String>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let ((sender, lines), stderr) = (channel(), BufReader::new(child.stderr.take().unwrap()));
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, log: Vec::new() }
    }

    /// The next line that holds `text`.
    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        let deadline = std::time::Instant::now() + PATIENCE;
        while let Ok(line) = self.lines.recv_timeout(deadline - std::time::Instant::now()) {
            self.log.push(line.clone());
            if line.contains(text) {
                return line;
            }
        }
        panic!("expected {text:?} after:\n{}", self.log.join("\n"));
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    fn end(&mut self) -> i32 {
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            self.log.push(line);
        }
        // It has closed its standard error, unless it hangs.
        assert!(
            self.lines.try_recv() == Err(std::sync::mpsc::TryRecvError::Disconnected),
            "{:#?}",
            self.log
        );
        self.child.wait().unwrap().code().unwrap_or(-1)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
