//! Answers a registry's Basic and Bearer challenges.

use reqwest::header::{CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode};
use tokio::sync::{Mutex, OnceCell};

use super::credentials::{self, Found, secret_header};
use super::fault::{Attempt, Fault};
use super::http::{Answer, Request};
use super::{Client, Login, error};
use crate::diagnostic::Result;

/// Access to one repository. Credentials are not looked for until the registry asks for them.
pub(super) struct Session {
    pub client: Client,
    /// As the user wrote it.
    pub host: String,
    pub name: String,
    pub writes: bool,
    found: OnceCell<Result<Found>>,
    /// Locked while it is renewed, so that many requests cause one login.
    authorization: Mutex<Option<HeaderValue>>,
}

impl Session {
    pub fn new(client: &Client, host: &str, name: &str) -> Self {
        let (client, host, name) = (client.clone(), host.to_owned(), name.to_owned());
        let (found, authorization) = Default::default();
        Self { client, host, name, writes: false, found, authorization }
    }

    pub fn use_login(&mut self, login: Login) {
        let found = Found { login: Some(login), source: "the project".to_owned() };
        self.found = OnceCell::from(Ok(found));
    }

    /// `request` must be for the registry itself.
    pub async fn send(&self, request: Request) -> Attempt<Answer> {
        let mut used = self.authorization.lock().await.clone();
        let mut has_logged_in = false;
        loop {
            let answer = self.client.send(request.clone().authorized(used.clone())).await?;
            // Whatever a redirect led to has no claim on the credentials.
            let is_refusal = matches!(answer.status.as_u16(), 401 | 403);
            if !is_refusal || answer.url.origin() != request.url.origin() {
                return Ok(answer);
            }
            if has_logged_in || answer.status == StatusCode::FORBIDDEN {
                return Err(self.refused(&answer).await);
            }
            let mut current = self.authorization.lock().await;
            if *current == used {
                let renewed = self.log_in(&answer).await?;
                if renewed.is_none() {
                    return Err(self.refused(&answer).await);
                }
                (*current, has_logged_in) = (renewed, true);
            }
            used = current.clone();
        }
    }

    async fn found(&self) -> Result<&Found> {
        self.found
            .get_or_init(|| credentials::find(&self.host))
            .await
            .as_ref()
            .map_err(Clone::clone)
    }

    async fn log_in(&self, answer: &Answer) -> Attempt<Option<HeaderValue>> {
        let login = self.found().await?.login.as_ref();
        let headers = answer.headers.get_all(WWW_AUTHENTICATE);
        let challenges: Vec<_> = (headers.iter())
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .collect();
        let asks_for =
            |scheme| challenges.iter().find(|one| one.scheme.eq_ignore_ascii_case(scheme));
        let Some(bearer) = asks_for("bearer") else {
            return Ok(asks_for("basic").and(login).and_then(Login::basic));
        };
        let parameter = |name| {
            let found = bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let token = match (login, parameter("realm")) {
            (Some(Login::AccessToken(token)), _) => token.clone(),
            (_, None) => return Ok(None),
            (_, Some(realm)) => {
                let realm = self.client.onward(&answer.url, &realm)?;
                self.token(realm, parameter("service"), parameter("scope"), login).await?
            }
        };
        Ok(secret_header(&format!("Bearer {token}")))
    }

    async fn token(
        &self,
        mut realm: url::Url,
        service: Option<String>,
        asked_scopes: Option<String>,
        login: Option<&Login>,
    ) -> Attempt<String> {
        // One token for the whole run, rather than one for each kind of request.
        let resource = format!("repository:{}:", self.name);
        let own = format!("{resource}{}", if self.writes { "pull,push" } else { "pull" });
        let asked = asked_scopes.as_deref().unwrap_or_default().split_whitespace();
        let mut scopes: Vec<&str> = asked.filter(|scope| !scope.starts_with(&resource)).collect();
        scopes.insert(0, &own);
        let service = service.as_deref().map(|service| ("service", service));
        let request = if let Some(Login::RefreshToken(token)) = login {
            let form = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token)])
                .extend_pairs([("client_id", "drench"), ("scope", &scopes.join(" "))])
                .extend_pairs(service)
                .finish();
            Request { body: form.into(), ..Request::new(Method::POST, realm) }
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        } else {
            let scopes = scopes.iter().map(|scope| ("scope", *scope));
            realm.query_pairs_mut().extend_pairs(service).extend_pairs(scopes);
            Request::new(Method::GET, realm).authorized(login.and_then(Login::basic))
        };
        let answer = self.client.send(request).await?;
        if matches!(answer.status.as_u16(), 400 | 401 | 403) {
            return Err(self.refused(&answer).await);
        }
        let answer = answer.succeeded(&format!("log in to `{}`", self.host))?;
        let body: serde_json::Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let mut tokens = ["token", "access_token"].into_iter().filter_map(|key| body[key].as_str());
        tokens.find(|token| !token.is_empty()).map(str::to_owned).ok_or_else(|| {
            let message =
                format!("cannot log in to `{}`: `{}` sent no token", self.host, answer.host());
            Fault::passing(error(message).hint("check the registry's token server, and any proxy"))
        })
    }

    async fn refused(&self, answer: &Answer) -> Fault {
        let Self { host, name, .. } = self;
        let verb = if self.writes { "push to" } else { "read" };
        let error = Fault::of_answer(&format!("{verb} `{host}/{name}`"), answer).error;
        let log_in = format!("`docker login {host}` or `oras login {host}`");
        Fault::from(match self.found().await {
            Err(error) => error,
            Ok(Found { login: None, source }) => error
                .note(format!("{source} has no credentials for it"))
                .hint(format!("check the repository's name, and log in with {log_in}")),
            Ok(Found { source, .. }) => {
                error.note(format!("the credentials came from {source}")).hint(format!(
                    "check that they may {verb} this repository, or renew them with {log_in}"
                ))
            }
        })
    }
}
