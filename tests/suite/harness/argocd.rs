//! A real Argo CD. It lives in a network namespace of its own, so a test joins it there.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Cluster, Request, Run, Sandbox, repository};

/// Set, to the test's name, only for the copy of this program that runs inside.
const INSIDE: &str = "DRENCH_TEST_IN_ARGOCD";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct ArgoCd {
    pub cluster: Cluster,
    /// Of its REST API.
    host: String,
}

impl ArgoCd {
    /// Runs the calling test again under `scripts/with-argocd FLAGS`, where it calls `body`.
    pub fn around(flags: &[&str], body: impl FnOnce(&Self)) {
        // The closure's type is `suite::MODULE::TEST::{{closure}}`.
        let path = std::any::type_name_of_val(&body).trim_end_matches("::{{closure}}");
        let test = path.split_once("::").unwrap().1;
        if std::env::var(INSIDE).is_ok_and(|name| name == test) {
            let cluster = Cluster::at(std::env::var_os("KUBECONFIG").unwrap().into());
            let host = std::env::var("ARGOCD_URL").unwrap().replace("http://", "");
            return body(&Self { cluster, host });
        }
        let mut script = Command::new(repository("scripts/with-argocd"));
        script.args(flags).arg(std::env::current_exe().unwrap()).env(INSIDE, test);
        let run = Run::of(script.args([test, "--exact", "--include-ignored", "--nocapture"]));
        eprint!("{}", run.exits(0).prints(" 1 passed").stderr);
    }

    /// The `argocd` command.
    pub fn run(&self, arguments: &str) -> Run {
        let sandbox = Sandbox::new();
        let mut command = sandbox.program("argocd", arguments);
        command.args(["--plaintext", "--server", &self.host]).env("HOME", sandbox.path(""));
        Run::of(&mut command)
    }

    /// What `argocd appset generate` asks the server, without the cost of starting that program.
    pub fn generate(&self, set: &Value) -> Result<Vec<Value>, String> {
        let body = json!({"applicationSet": set}).to_string().into_bytes();
        let headers = [
            ("content-type", "application/json".into()),
            ("content-length", body.len().to_string()),
        ];
        let headers = headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let (method, path) = ("POST".into(), "/api/v1/applicationsets/generate".into());
        let reply = Request { method, path, headers, body }.send_to(&self.host);
        let answer: Value = serde_json::from_slice(&reply.body).unwrap();
        match reply.status {
            200 => Ok(answer["applications"].as_array().cloned().unwrap_or_default()),
            _ => Err(answer["message"].as_str().unwrap().to_owned()),
        }
    }

    /// Creates the clusters' Secrets, and waits until generators see them.
    pub fn register(&self, secrets: &str) {
        let created = self.cluster.kubectl_with("create -o name -f -", secrets).exits(0).stdout;
        let selector = json!({"matchLabels": {"argocd.argoproj.io/secret-type": "cluster"}});
        let generators = json!([{"clusters": {"selector": selector}}]);
        let spec = json!({"generators": generators, "template": {"spec": {"project": "default"}}});
        let set = json!({"metadata": {"name": "count"}, "spec": spec});
        self.until("the clusters", || {
            self.generate(&set).unwrap().len() == created.lines().count()
        });
    }

    /// Fails, with the state of the Applications, if `what` does not come.
    #[track_caller]
    pub fn until(&self, what: &str, has_come: impl Fn() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !has_come() {
            let applications = || self.cluster.kubectl("get applications -o yaml");
            assert!(Instant::now() < deadline, "waited in vain for {what}\n{}", applications());
            std::thread::sleep(Duration::from_millis(400));
        }
    }
}
