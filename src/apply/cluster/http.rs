//! One request to the server, with its time limit and its retries.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT, WARNING};
use http::{HeaderMap, Method};
use serde_json::Value;

use super::ApiError;
use super::login::Login;
use super::transport::{causes, describe};
use crate::retry::{self, jitter};

/// As client-go: a server that asks for patience gets it this many times.
const PATIENT_ATTEMPTS: u32 = 10;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const SHORT_PATIENCE: Duration = Duration::from_secs(3);
/// For a dropped connection or a gateway's error. Few, since a dead APIService answers 503 for ever.
const FAULT_RETRIES: u32 = 3;
const JSON: &str = "application/json";

#[derive(Clone)]
pub struct Http {
    pub login: Arc<Login>,
    /// The server's URL, without credentials.
    pub server: String,
    pub timeout: Duration,
}

pub struct Request {
    method: Method,
    path: String,
    accept: &'static str,
    content_type: &'static str,
    body: Bytes,
    /// How long it pauses in all for a server that is busy.
    patience: Duration,
}

impl Request {
    pub fn get(path: String) -> Self {
        let (body, patience) = (Bytes::new(), Duration::MAX);
        Self { method: Method::GET, path, accept: JSON, content_type: JSON, body, patience }
    }

    pub fn write(method: Method, path: String, content_type: &'static str, body: &Value) -> Self {
        Self { method, content_type, body: body.to_string().into(), ..Self::get(path) }
    }

    pub fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub fn impatient(self, is_impatient: bool) -> Self {
        if is_impatient { Self { patience: SHORT_PATIENCE, ..self } } else { self }
    }

    /// Whether it does no harm to repeat it when nobody knows if the first arrived.
    fn is_idempotent(&self) -> bool {
        self.method != Method::POST && !self.content_type.contains("json-patch")
    }
}

pub struct Response {
    pub code: u16,
    headers: HeaderMap,
    body: Bytes,
}

impl Response {
    pub fn json(&self) -> Result<Value, ApiError> {
        let parsed = serde_json::from_slice(&self.body).ok().filter(Value::is_object);
        parsed.ok_or_else(|| {
            ApiError::unanswered(format!("the server answered {} with no JSON object", self.code))
                .with_hint("check `server` in the kubeconfig, and any proxy in front of it")
        })
    }

    pub fn json_stream(&self) -> impl Iterator<Item = Value> {
        serde_json::Deserializer::from_slice(&self.body).into_iter().map_while(Result::ok)
    }

    /// The server's warnings, each of which it sends as `299 - "text"`.
    pub fn warnings(&self) -> Vec<String> {
        let text = |header: &http::HeaderValue| {
            let header = String::from_utf8_lossy(header.as_bytes());
            let quoted = &header[header.find('"')?..];
            serde_json::Deserializer::from_str(quoted).into_iter::<String>().next()?.ok()
        };
        self.headers.get_all(WARNING).iter().filter_map(text).collect()
    }
}

/// Whether a failed attempt is worth another.
enum Retry {
    Busy(Duration),
    Fault,
    Never,
}

impl Http {
    pub async fn json(&self, request: Request) -> Result<Value, ApiError> {
        self.send(request).await?.json()
    }

    /// Gives only an answer that is a success.
    pub async fn send(&self, request: Request) -> Result<Response, ApiError> {
        let (mut busy, mut patience) = (1, request.patience);
        let mut faults = retry::back_off([40, 750].map(Duration::from_millis), 5.0, FAULT_RETRIES);
        let mut may_renew = self.login.is_renewable();
        loop {
            let credentials = self.login.credentials().await.map_err(ApiError::unanswered)?;
            let (error, retry_as) = match self.attempt(&credentials.client, &request).await {
                Ok(response) => return Ok(response),
                Err(failure) => failure,
            };
            if error.code() == Some(401) && std::mem::take(&mut may_renew) {
                self.login.renew(&credentials).await.map_err(ApiError::unanswered)?;
                continue;
            }
            let pause = match retry_as {
                Retry::Busy(pause) if busy < PATIENT_ATTEMPTS && pause <= patience => {
                    (busy, patience) = (busy + 1, patience - pause);
                    Some(pause + jitter(pause / 4))
                }
                Retry::Fault if request.is_idempotent() => faults.next(),
                _ => None,
            };
            let Some(pause) = pause else { return Err(error) };
            tracing::debug!(path = request.path, code = error.code(), ?pause, "retrying");
            tokio::time::sleep(pause).await;
        }
    }

    async fn attempt(
        &self,
        client: &kube::Client,
        request: &Request,
    ) -> Result<Response, (ApiError, Retry)> {
        let server = &self.server;
        let response = match tokio::time::timeout(self.timeout, Self::exchange(client, request))
            .await
        {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => {
                let is_lasting = matches!(error, kube::Error::Auth(_) | kube::Error::HttpError(_))
                    || causes(&error).any(|cause| cause.to_string().contains("certificate"));
                let error =
                    ApiError::unanswered(format!("no answer from {server}: {}", describe(&error)))
                        .with_hint("check that the cluster is up, and the kubeconfig's context");
                return Err((error, if is_lasting { Retry::Never } else { Retry::Fault }));
            }
            Err(_) => {
                let message = format!("no answer from {server} within {:?}", self.timeout);
                let error = ApiError::unanswered(message)
                    .with_hint("check the network, or raise `--request-timeout`");
                return Err((error, Retry::Never));
            }
        };
        let asked = retry::asked_for(&response.headers).map(|pause| pause.min(LONGEST_PAUSE));
        let retry_as = match (response.code, asked) {
            (200..300, _) => return Ok(response),
            (429 | 500.., Some(pause)) => Retry::Busy(pause),
            (429, None) => Retry::Busy(Duration::from_secs(1)),
            (502..=504, None) => Retry::Fault,
            _ => Retry::Never,
        };
        let mut error = ApiError::of_answer(response.code, &response.body);
        if response.code == 401 {
            error = error.with_hint("log in again: the server does not accept these credentials");
        }
        Err((error, retry_as))
    }

    async fn exchange(client: &kube::Client, request: &Request) -> Result<Response, kube::Error> {
        let sent = http::Request::builder()
            .method(request.method.clone())
            .uri(&request.path)
            .header(USER_AGENT, concat!("drench/", env!("CARGO_PKG_VERSION")))
            .header(ACCEPT, request.accept)
            .header(CONTENT_TYPE, request.content_type)
            .body(request.body.clone().into())
            .map_err(kube::Error::HttpError)?;
        let (head, body) = client.send(sent).await?.into_parts();
        let body = body.collect_bytes().await?;
        Ok(Response { code: head.status.as_u16(), headers: head.headers, body })
    }
}
