//! Answers a registry's Basic and Bearer challenges.

use reqwest::header::{CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode};
use tokio::sync::{Mutex, OnceCell};
use url::Url;

use super::answer::Answer;
use super::credentials::{self, FoundLogin, secret_header};
use super::fault::{Attempt, Fault};
use super::http::{Request, is_same_server};
use super::{Client, Login, error};
use crate::diagnostic::Result;

/// Access to one repository. Credentials are not looked for until the registry asks for them.
pub(super) struct Session {
    pub client: Client,
    /// The host as the user wrote it.
    pub host: String,
    pub name: String,
    pub writes: bool,
    found: OnceCell<Result<FoundLogin>>,
    /// Locked while it is renewed, so that many requests cause one login.
    authorization: Mutex<Option<HeaderValue>>,
    /// How `/v2/` asks a stranger to log in, if it does.
    greeting: OnceCell<Option<Challenge>>,
}

#[derive(Clone)]
enum Challenge {
    Basic,
    Bearer { from: Url, realm: Option<String>, service: Option<String>, scopes: String },
}

impl Challenge {
    fn of(answer: &Answer) -> Option<Self> {
        let headers = answer.headers.get_all(WWW_AUTHENTICATE);
        let challenges: Vec<_> = (headers.iter())
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .collect();
        let asks_for =
            |scheme| challenges.iter().find(|one| one.scheme.eq_ignore_ascii_case(scheme));
        let Some(bearer) = asks_for("bearer") else {
            return asks_for("basic").map(|_| Self::Basic);
        };
        let parameter = |name| {
            let found = bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        Some(Self::Bearer {
            from: answer.url.clone(),
            realm: parameter("realm"),
            service: parameter("service"),
            scopes: parameter("scope").unwrap_or_default(),
        })
    }
}

impl Session {
    pub fn new(client: &Client, host: &str, name: &str) -> Self {
        let (client, host, name) = (client.clone(), host.to_owned(), name.to_owned());
        let (found, authorization, greeting) = Default::default();
        Self { client, host, name, writes: false, found, authorization, greeting }
    }

    pub fn use_login(&mut self, login: Login) {
        let found = FoundLogin { login: Some(login), source: "the project".to_owned() };
        self.found = OnceCell::from(Ok(found));
    }

    /// `home` is an address of the registry itself, which alone is given the login.
    pub async fn send(&self, home: &Url, request: Request) -> Attempt<Answer> {
        let is_for_home = is_same_server(home, &request.url);
        let mut used = self.authorization.lock().await.clone().filter(|_| is_for_home);
        let mut has_logged_in = false;
        loop {
            let answer = self.client.send(request.clone().authorized(used.clone())).await?;
            if !is_for_home || !is_same_server(home, &answer.url) {
                return self.as_guest(request, answer).await;
            }
            let challenge = match (answer.status.as_u16(), Challenge::of(&answer)) {
                _ if has_logged_in => None,
                (401 | 403, Some(challenge)) => Some(challenge),
                // Artifactory hides from a stranger what a user may see, and asks only at `/v2/`.
                (401 | 403 | 404, None) if used.is_none() => self.greeting(home).await,
                _ => None,
            };
            let Some(challenge) = challenge else { return Ok(answer) };
            let mut current = self.authorization.lock().await;
            if *current == used {
                let renewed = self.log_in(&challenge).await?;
                if renewed.is_none() {
                    return Ok(answer);
                }
                (*current, has_logged_in) = (renewed, true);
            }
            used = current.clone();
        }
    }

    /// Whatever a redirect led to has no claim on the credentials, but may give anyone a token.
    async fn as_guest(&self, request: Request, answer: Answer) -> Attempt<Answer> {
        let is_asked = answer.status == StatusCode::UNAUTHORIZED && request.method.is_safe();
        let Some(challenge) = Challenge::of(&answer).filter(|_| is_asked) else {
            return Ok(answer);
        };
        match self.answer_to(&challenge, None, None).await {
            Ok(token @ Some(_)) => {
                self.client.send(Request { url: answer.url, ..request }.authorized(token)).await
            }
            Err(fault) if fault.retry_after.is_some() => Err(fault),
            _ => Ok(answer),
        }
    }

    async fn greeting(&self, home: &Url) -> Option<Challenge> {
        let ask = || async {
            let request = Request::new(Method::GET, home.join("/v2/").ok()?);
            let answer = self.client.send(request).await.ok()?;
            let is_asked =
                answer.status == StatusCode::UNAUTHORIZED && is_same_server(home, &answer.url);
            let mut challenge = Challenge::of(&answer).filter(|_| is_asked)?;
            // No repository was named, so a scope is only an example, as GHCR's `user/image` is.
            if let Challenge::Bearer { scopes, .. } = &mut challenge {
                scopes.clear();
            }
            Some(challenge)
        };
        self.greeting.get_or_init(ask).await.clone()
    }

    async fn found(&self) -> Result<&FoundLogin> {
        self.found
            .get_or_init(|| credentials::find(&self.host))
            .await
            .as_ref()
            .map_err(Clone::clone)
    }

    async fn log_in(&self, challenge: &Challenge) -> Attempt<Option<HeaderValue>> {
        // One token for the whole run, rather than one for each kind of request.
        let actions = if self.writes { "pull,push" } else { "pull" };
        let scope = format!("repository:{}:{actions}", self.name);
        self.answer_to(challenge, self.found().await?.login.as_ref(), Some(&scope)).await
    }

    async fn answer_to(
        &self,
        challenge: &Challenge,
        login: Option<&Login>,
        own_scope: Option<&str>,
    ) -> Attempt<Option<HeaderValue>> {
        let token = match (challenge, login) {
            (Challenge::Basic, _) => return Ok(login.and_then(Login::basic)),
            (_, Some(Login::AccessToken(token))) => token.clone(),
            (Challenge::Bearer { realm: None, .. }, _) => return Ok(None),
            (Challenge::Bearer { from, realm: Some(realm), service, scopes }, _) => {
                // Some token servers read only the first scope, so what is missing goes first.
                let asked = scopes.split_whitespace();
                let missing =
                    asked.filter(|asked| !own_scope.is_some_and(|own| covers(own, asked)));
                let scopes: Vec<&str> = missing.chain(own_scope).collect();
                self.token(self.client.onward(from, realm)?, service.as_deref(), &scopes, login)
                    .await?
            }
        };
        Ok(secret_header(&format!("Bearer {token}")))
    }

    async fn token(
        &self,
        mut realm: Url,
        service: Option<&str>,
        scopes: &[&str],
        login: Option<&Login>,
    ) -> Attempt<String> {
        let service = service.map(|service| ("service", service));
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
            return Err(Fault { is_refusal: false, ..self.refused(&answer).await });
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

    /// For an answer that denies access: says where the credentials came from.
    pub async fn refused(&self, answer: &Answer) -> Fault {
        let Self { host, name, .. } = self;
        let verb = if self.writes { "push to" } else { "read" };
        let fault = Fault::of_answer(&format!("{verb} `{host}/{name}`"), answer);
        let log_in = format!("`docker login {host}` or `oras login {host}`");
        let error = match self.found().await {
            Err(error) => error,
            Ok(FoundLogin { login: None, source }) => (fault.error)
                .note(format!("{source} has no credentials for it"))
                .hint(format!("check the repository's name, and log in with {log_in}")),
            Ok(FoundLogin { source, .. }) => {
                fault.error.note(format!("the credentials came from {source}")).hint(format!(
                    "check that they may {verb} this repository, or renew them with {log_in}"
                ))
            }
        };
        Fault { error, ..fault }
    }
}

/// Whether one scope has all the actions of another, each being `RESOURCE:ACTION,ACTION`.
fn covers(own: &str, asked: &str) -> bool {
    let Some((own, asked)) = own.rsplit_once(':').zip(asked.rsplit_once(':')) else { return false };
    own.0 == asked.0 && asked.1.split(',').all(|action| own.1.split(',').any(|it| it == action))
}
