//! Why a request failed, and whether another attempt could fare better.

use std::time::Duration;

use reqwest::StatusCode;

use super::error;
use super::http::Answer;
use crate::diagnostic::Diagnostic;
use crate::retry;

pub type Attempt<T> = Result<T, Fault>;

pub struct Fault {
    pub error: Diagnostic,
    /// The least wait before another attempt. `None` if none could succeed.
    pub retry_after: Option<Duration>,
}

impl From<Diagnostic> for Fault {
    fn from(error: Diagnostic) -> Self {
        Self { error, retry_after: None }
    }
}

impl Fault {
    pub fn passing(error: Diagnostic) -> Self {
        Self { error, retry_after: Some(Duration::ZERO) }
    }

    pub fn damaged(what: &str, source: &str) -> Self {
        Self::passing(
            error(format!("{what} from `{source}` does not match its digest")).hint(
                "it was changed in storage or on the way: check any proxy, or publish it again",
            ),
        )
    }

    pub fn timed_out(host: &str, patience: Duration) -> Self {
        Self::passing(
            error(format!("`{host}` did not answer within {} s", patience.as_secs()))
                .hint("check the network and `HTTPS_PROXY`, or raise `--http-timeout`"),
        )
    }

    /// A failure below HTTP.
    pub fn of_connection(host: &str, failure: reqwest::Error) -> Self {
        // The URL may be a signed one.
        let failure = failure.without_url();
        let mut cause: &(dyn std::error::Error + 'static) = &failure;
        loop {
            let wrapped = cause.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref());
            match wrapped.map(|inner| inner as _).or_else(|| cause.source()) {
                Some(deeper) => cause = deeper,
                None => break,
            }
        }
        let (problem, hint) = match cause.downcast_ref::<rustls::Error>() {
            Some(rustls::Error::InvalidCertificate(why)) => (
                format!("the certificate of `{host}` is not trusted: {cause}"),
                match why {
                    rustls::CertificateError::UnknownIssuer => {
                        "name the authority that signed it with `--ca-file`"
                    }
                    _ => {
                        "the server needs a current certificate for this name, signed by an \
                         authority and not itself one"
                    }
                },
            ),
            Some(rustls::Error::InvalidMessage(_)) => (
                format!("`{host}` does not speak TLS"),
                "if it is a registry that serves plain HTTP, pass `--plain-http`",
            ),
            _ => {
                let verb =
                    if failure.is_connect() { "cannot reach" } else { "lost the connection to" };
                return Self::passing(
                    error(format!("{verb} `{host}`: {cause}"))
                        .hint("check the address, the network, and `HTTPS_PROXY` and `NO_PROXY`"),
                );
            }
        };
        error(problem).hint(hint).into()
    }

    /// An answer that is not the one wanted. `task` completes "cannot".
    pub fn of_answer(task: &str, answer: &Answer) -> Self {
        let (status, host) = (answer.status, answer.host());
        let mut error = error(format!("cannot {task}: `{host}` answered {status}"));
        let complaints = answer.complaints();
        for (code, message) in complaints.iter().take(3) {
            let said: String = format!("{code} {message}").chars().take(300).collect();
            error = error.note(format!("it says: {}", said.trim().replace('\n', " ")));
        }
        let was_damaged = complaints.iter().any(|(code, _)| code == "DIGEST_INVALID");
        let (is_passing, hint) = match status.as_u16() {
            429 => (true, "it limits the rate of requests: log in, or try again later"),
            408 | 500 | 502..=504 | 520..=524 => (true, "try again later, or check the server"),
            _ if was_damaged => (true, "the upload was changed on the way: check any proxy"),
            401 | 403 => (false, "check the credentials, and what they give access to"),
            404 => (false, "check the address; some registries need the repository created first"),
            407 => (false, "put the proxy's user and password in `HTTPS_PROXY` or `HTTP_PROXY`"),
            413 => (false, "raise the size limit of the server, or of the proxy before it"),
            _ => (false, "check the address, and that the server allows this"),
        };
        let retry_after = is_passing.then(|| retry::asked_for(&answer.headers).unwrap_or_default());
        Self { error: error.hint(hint), retry_after }
    }
}

impl Answer {
    pub fn succeeded(self, task: &str) -> Attempt<Self> {
        if self.status.is_success() { Ok(self) } else { Err(Fault::of_answer(task, &self)) }
    }

    /// Like `succeeded`, but `None` for what is not there.
    pub fn found(self, task: &str) -> Attempt<Option<Self>> {
        if self.status == StatusCode::NOT_FOUND { Ok(None) } else { self.succeeded(task).map(Some) }
    }

    /// The codes and messages of a registry's error. Any other body could hold anything.
    pub fn complaints(&self) -> Vec<(String, String)> {
        let body: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let complaint = |entry: &serde_json::Value| {
            let text = |key: &str| entry[key].as_str().unwrap_or_default().to_owned();
            (text("code"), text("message"))
        };
        body["errors"].as_array().into_iter().flatten().map(complaint).collect()
    }
}
