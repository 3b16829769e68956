//! A registry's credentials, found where Docker would find them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use reqwest::header::HeaderValue;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use url::Url;

use super::{error, read_text};
use crate::diagnostic::Result;

pub(super) const DOCKER_HUB: [&str; 3] = ["registry-1.docker.io", "index.docker.io", "docker.io"];
const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";
/// Long enough to unlock a keychain.
const HELPER_PATIENCE: Duration = Duration::from_secs(120);

/// A login has no `Debug`, so that it cannot be printed.
#[derive(Clone)]
pub enum Login {
    Password {
        user: String,
        password: String,
    },
    /// An OAuth refresh token, which Docker calls an identity token.
    RefreshToken(String),
    /// Sent to the registry as it is.
    AccessToken(String),
}

impl Login {
    /// Leaves `url` without a user and password.
    pub(super) fn take_from(url: &mut Url) -> Option<Self> {
        let decode =
            |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (decode(url.username()), decode(url.password().unwrap_or_default()));
        url.set_username("").and(url.set_password(None)).ok()?;
        (!user.is_empty() || !password.is_empty()).then_some(Self::Password { user, password })
    }

    pub(super) fn basic(&self) -> Option<HeaderValue> {
        let Self::Password { user, password } = self else { return None };
        secret_header(&format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
    }
}

pub(super) fn secret_header(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// A login or none, and the place that said so.
pub(super) struct FoundLogin {
    pub login: Option<Login>,
    pub source: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: Option<BTreeMap<String, Entry>>,
    creds_store: Option<String>,
    cred_helpers: Option<BTreeMap<String, String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
    registrytoken: String,
}

/// The first source that is configured decides: the host's helper, the store, then `auths`.
pub(super) async fn find(host: &str) -> Result<FoundLogin> {
    let variable = |name| std::env::var_os(name).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let dir = variable("DOCKER_CONFIG").or_else(|| Some(std::env::home_dir()?.join(".docker")));
    let path = dir.unwrap_or_else(|| "~/.docker".into()).join("config.json");
    let source = format!("`{}`", path.display());
    let text = if path.exists() { read_text(&path)? } else { String::new() };
    if text.trim().is_empty() {
        return Ok(FoundLogin { login: None, source });
    }
    // serde's own message could quote a password.
    let config: Config = serde_json::from_str(&text).map_err(|cause| {
        error(format!("{source} is not a valid Docker configuration, at line {}", cause.line()))
            .hint("repair its JSON, or point `DOCKER_CONFIG` at another directory")
    })?;
    let key = if DOCKER_HUB.contains(&host) { DOCKER_HUB_KEY } else { host };
    let helper = config.cred_helpers.as_ref().and_then(|helpers| entry_for(helpers, key));
    if let Some(helper) = helper.or(config.creds_store.as_ref()).filter(|name| !name.is_empty()) {
        let program = format!("docker-credential-{helper}");
        let login = ask_helper(&program, key).await.map_err(|problem| {
            error(format!("cannot get the credentials of `{host}`: `{program}` {problem}")).hint(
                format!("try `echo {key} | {program} get`, or take the helper out of {source}"),
            )
        })?;
        return Ok(FoundLogin { login, source: format!("`{program}`") });
    }
    let entry = config.auths.as_ref().and_then(|auths| entry_for(auths, key));
    let login = entry.map_or(Ok(None), Entry::login).map_err(|()| {
        error(format!("in {source}, the `auth` of `{host}` is not `USER:PASSWORD` in base64"))
            .hint(format!("log in again with `docker login {host}`"))
    })?;
    Ok(FoundLogin { login, source })
}

/// Keys may carry a scheme and a path.
fn entry_for<'a, T>(entries: &'a BTreeMap<String, T>, key: &str) -> Option<&'a T> {
    let host_of = |key: &str| {
        let key = key.split_once("://").map_or(key, |(_, rest)| rest).to_ascii_lowercase();
        let host = key.split('/').next().unwrap_or_default();
        (if DOCKER_HUB.contains(&host) { DOCKER_HUB[0] } else { host }).to_owned()
    };
    let alike = || entries.iter().find(|(other, _)| host_of(other) == host_of(key));
    entries.get(key).or_else(|| Some(alike()?.1))
}

impl Entry {
    fn login(&self) -> Result<Option<Login>, ()> {
        Ok(if !self.registrytoken.is_empty() {
            Some(Login::AccessToken(self.registrytoken.clone()))
        } else if !self.identitytoken.is_empty() {
            Some(Login::RefreshToken(self.identitytoken.clone()))
        } else if !self.auth.is_empty() {
            let pair =
                STANDARD_NO_PAD.decode(self.auth.replace(['=', '\n', '\r'], "")).map_err(drop)?;
            let (user, password) = str::from_utf8(&pair).map_err(drop)?.split_once(':').ok_or(())?;
            Some(Login::Password { user: user.to_owned(), password: password.to_owned() })
        } else {
            let (user, password) = (self.username.clone(), self.password.clone());
            (!user.is_empty() || !password.is_empty()).then_some(Login::Password { user, password })
        })
    }
}

/// The error never holds what the helper printed, which may be the secret.
async fn ask_helper(program: &str, key: &str) -> Result<Option<Login>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Reply {
        username: String,
        secret: String,
    }
    if program.contains(std::path::is_separator) {
        return Err("is not the name of a program".to_owned());
    }
    let run = async {
        let mut command = tokio::process::Command::new(program);
        command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.kill_on_drop(true).spawn()?;
        if let Some(mut input) = child.stdin.take() {
            // A helper for one registry need not read its name.
            let _ = input.write_all(key.as_bytes()).await;
        }
        child.wait_with_output().await
    };
    let output = tokio::time::timeout(HELPER_PATIENCE, run)
        .await
        .map_err(|_| format!("did not finish within {} s", HELPER_PATIENCE.as_secs()))?
        .map_err(|cause| format!("cannot be run: {cause}"))?;
    if !output.status.success() {
        let is_miss = output.stdout.starts_with(b"credentials not found");
        return if is_miss { Ok(None) } else { Err(format!("failed with {}", output.status)) };
    }
    let Reply { username, secret } = serde_json::from_slice(&output.stdout)
        .map_err(|_| "did not print JSON with `Username` and `Secret`")?;
    Ok(match username.as_str() {
        _ if secret.is_empty() => None,
        "<token>" => Some(Login::RefreshToken(secret)),
        _ => Some(Login::Password { user: username, password: secret }),
    })
}
