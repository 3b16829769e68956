//! A connection's credentials, and renewing those that come from an `exec` plugin.
//!
//! kube runs a plugin before every request in the last minute of a token, and never after a 401.
//! So the plugin is run here, as client-go runs it, and kube only gets what it printed.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde_json::{Value, json};

use super::{text_at, transport};

pub struct Login {
    pub config: kube::Config,
    current: Mutex<Arc<Credentials>>,
    /// Requests that are refused together ask the plugin once.
    renewal: tokio::sync::Mutex<()>,
}

pub struct Credentials {
    pub client: kube::Client,
    expires: Option<Timestamp>,
}

impl Login {
    pub fn new(config: kube::Config) -> Result<Self, String> {
        let current = Mutex::new(Credentials::obtain(config.clone())?.into());
        Ok(Self { config, current, renewal: Default::default() })
    }

    pub fn is_renewable(&self) -> bool {
        plugin(&self.config).is_some()
    }

    pub async fn credentials(&self) -> Result<Arc<Credentials>, String> {
        let current = self.current();
        match current.expires.is_some_and(|time| time <= Timestamp::now()) {
            true => self.renew(&current).await,
            false => Ok(current),
        }
    }

    /// Gives other credentials than `spent`.
    pub async fn renew(&self, spent: &Arc<Credentials>) -> Result<Arc<Credentials>, String> {
        let _turn = self.renewal.lock().await;
        if Arc::ptr_eq(spent, &self.current()) {
            let config = self.config.clone();
            let fresh = tokio::task::spawn_blocking(|| Credentials::obtain(config)).await;
            let fresh = fresh.map_err(|cause| cause.to_string())??;
            *self.current.lock().unwrap_or_else(PoisonError::into_inner) = fresh.into();
        }
        Ok(self.current())
    }

    fn current(&self) -> Arc<Credentials> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Credentials {
    fn obtain(mut config: kube::Config) -> Result<Self, String> {
        let mut expires = None;
        if let Some(plugin) = plugin(&config) {
            let status = run(plugin)?;
            let given = |pointer| Some(text_at(&status, pointer)).filter(|text| !text.is_empty());
            let user = &mut config.auth_info;
            (user.exec, user.token) = (None, given("/token").map(Into::into));
            if let Some((chain, key)) = given("/clientCertificateData").zip(given("/clientKeyData"))
            {
                user.client_certificate_data = Some(BASE64_STANDARD.encode(chain));
                user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
            }
            // If the clocks disagree so far, only a 401 can say when they end.
            expires = given("/expirationTimestamp")
                .and_then(|time| time.parse().ok())
                .filter(|time| *time > Timestamp::now());
        }
        Ok(Self {
            client: transport::client(&config).map_err(|error| transport::describe(&error))?,
            expires,
        })
    }
}

/// The `exec` plugin to run, unless the kubeconfig has another way to log in.
fn plugin(config: &kube::Config) -> Option<&ExecConfig> {
    let user = &config.auth_info;
    let has_another = user.token.is_some()
        || user.token_file.is_some()
        || user.password.is_some()
        || user.auth_provider.is_some();
    user.exec.as_ref().filter(|_| !has_another)
}

/// Gives the `status` of its ExecCredential. No error quotes its output or its arguments.
fn run(plugin: &ExecConfig) -> Result<Value, String> {
    const IT: &str = "the kubeconfig's `exec` plugin";
    let program = plugin.command.as_ref().ok_or_else(|| format!("{IT} has no `command`"))?;
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    let mut request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": is_interactive},
    });
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten();
    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten());
    command.envs(variables.filter_map(|entry| entry.get("name").zip(entry.get("value"))));
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    if is_interactive {
        command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
    }
    let output =
        command.output().map_err(|cause| format!("cannot run {IT} `{program}`: {cause}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{IT} ended with {}. {}", output.status, said.trim()));
    }
    let mut answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let status = answer.get_mut("status").map(Value::take).filter(Value::is_object);
    status.ok_or_else(|| format!("{IT} printed no ExecCredential"))
}
