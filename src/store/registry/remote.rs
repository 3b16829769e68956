//! One repository of a registry, through the OCI distribution API.

use std::sync::OnceLock;

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LINK, LOCATION};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::answer::Answer;
use super::auth::Session;
use super::credentials::DOCKER_HUB;
use super::fault::{Attempt, Fault};
use super::http::{Request, is_loopback, is_same_server};
use super::oci::INDEX_TYPE;
use super::reference::check_digest;
use super::{Client, Manifest, digest, error};
use crate::diagnostic::Result;

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";
pub const ALTERED: &str = "the registry stored other bytes than were sent";
const DIGEST_HEADER: &str = "docker-content-digest";
/// These two limits hold for all the pages of a list together.
const MOST_PAGES: usize = 1000;
const MOST_LISTED_BYTES: usize = 32 << 20;

pub(super) struct Remote {
    pub session: Session,
    /// `SCHEME://HOST/v2/NAME/`.
    base: OnceCell<Url>,
    lists_referrers: OnceLock<bool>,
    /// The tags as they were when a 403 first had to be explained.
    known_tags: OnceCell<Option<Vec<String>>>,
}

impl Remote {
    pub fn new(client: &Client, host: &str, name: &str) -> Self {
        let is_official = DOCKER_HUB.contains(&host) && !name.contains('/');
        let name = if is_official { format!("library/{name}") } else { name.to_owned() };
        let session = Session::new(client, host, &name);
        Self {
            session,
            base: OnceCell::new(),
            lists_referrers: OnceLock::new(),
            known_tags: OnceCell::new(),
        }
    }

    fn client(&self) -> &Client {
        &self.session.client
    }

    fn shown(&self) -> String {
        format!("{}/{}", self.session.host, self.session.name)
    }

    async fn base(&self) -> Attempt<&Url> {
        self.base.get_or_try_init(|| self.find_base()).await
    }

    async fn request(&self, method: Method, path: &str) -> Attempt<Request> {
        Ok(Request::new(method, self.client().onward(self.base().await?, &format!("./{path}"))?))
    }

    /// The answer, whatever its status.
    async fn ask(&self, request: Request) -> Attempt<Answer> {
        self.session.send(self.base().await?, request).await
    }

    /// The answer, unless the registry denies access with it.
    async fn admitted(&self, answer: Answer) -> Attempt<Answer> {
        let is_own = is_same_server(self.base().await?, &answer.url);
        match answer.status.as_u16() {
            401 | 403 if is_own => Err(self.session.refused(&answer).await),
            _ => Ok(answer),
        }
    }

    async fn send(&self, request: Request) -> Attempt<Answer> {
        self.admitted(self.ask(request).await?).await
    }

    /// On loopback, a registry may speak either protocol.
    async fn find_base(&self) -> Attempt<Url> {
        let host = self.session.host.as_str();
        let host = if DOCKER_HUB.contains(&host) { DOCKER_HUB[0] } else { host };
        let url = |scheme: &str, path: &str| {
            Url::parse(&format!("{scheme}://{host}/v2/{path}")).expect("the reference was checked")
        };
        let probe = |scheme| self.client().send(Request::new(Method::GET, url(scheme, "")));
        let scheme = if !is_loopback(&url("https", "")) {
            if self.client().options.plain_http { "http" } else { "https" }
        } else {
            // A server that wants TLS answers 400, or hangs up.
            match probe("http").await {
                Ok(answer) if answer.status != StatusCode::BAD_REQUEST => "http",
                Ok(_) => "https",
                Err(plain) => match probe("https").await {
                    Ok(_) => "https",
                    Err(secure) if secure.error.message().contains("certificate") => "https",
                    Err(_) => return Err(plain),
                },
            }
        };
        Ok(url(scheme, &format!("{}/", self.session.name)))
    }

    async fn ask_for_manifest(&self, method: Method, version: &str) -> Attempt<Answer> {
        let request = self.request(method, &format!("manifests/{version}")).await?;
        self.ask(request.header(ACCEPT, MANIFEST_TYPES)).await
    }

    /// `None` if the answer means that there is no such version. Artifactory says that with a 403,
    /// which only the list of tags tells from a denial.
    async fn found(&self, answer: Answer, version: &str) -> Attempt<Option<Answer>> {
        if answer.status == StatusCode::FORBIDDEN && (self.session.writes || !version.contains(':'))
        {
            let list = || async { self.tags().await.ok().map(Option::unwrap_or_default) };
            let tags = self.known_tags.get_or_init(list).await;
            if tags.as_ref().is_some_and(|tags| tags.iter().all(|tag| tag != version)) {
                return Ok(None);
            }
        }
        self.admitted(answer).await?.found(&format!("read `{version}` of `{}`", self.shown()))
    }

    pub async fn manifest(&self, version: &str) -> Result<Option<Manifest>> {
        let attempt = || async {
            let answer = self.ask_for_manifest(Method::GET, version).await?;
            let Some(answer) = self.found(answer, version).await? else { return Ok(None) };
            let media_type = answer.header(CONTENT_TYPE.as_str()).unwrap_or_default();
            let manifest = Manifest::new(media_type, answer.body.clone());
            let expected = Some(version).filter(|version| version.contains(':'));
            match expected.or(stated_digest(&answer)) {
                Some(expected) if expected != manifest.digest => {
                    Err(Fault::damaged("the manifest", &self.shown()))
                }
                _ => Ok(Some(manifest)),
            }
        };
        self.client().retrying(attempt).await
    }

    /// A HEAD, which registries do not count as a pull.
    pub async fn resolve(&self, version: &str) -> Result<Option<String>> {
        let attempt = || async {
            let answer = self.ask_for_manifest(Method::HEAD, version).await?;
            match answer.status.as_u16() {
                // A push asks only to spare itself a write, which will show what it may do.
                403 if self.session.writes => Ok(None),
                // Some proxies know no HEAD. With no digest in the answer, a GET follows.
                400 | 405 | 501 => Ok(Some(answer)),
                _ => self.found(answer, version).await,
            }
        };
        let answer = self.client().retrying(attempt).await?;
        match answer.as_ref().map(stated_digest) {
            Some(None) => Ok(self.manifest(version).await?.map(|manifest| manifest.digest)),
            stated => Ok(stated.flatten().map(str::to_owned)),
        }
    }

    pub async fn blob(&self, wanted: &str, size: u64) -> Result<Bytes> {
        let attempt = || async {
            let request = self.request(Method::GET, &format!("blobs/{wanted}")).await?;
            let answer = self.send(Request { limit: size, is_archive: true, ..request }).await?;
            let blob = answer.succeeded(&format!("read {wanted} of `{}`", self.shown()))?.body;
            if digest(&blob) == wanted {
                Ok(blob)
            } else {
                Err(Fault::damaged("a layer", &self.shown()))
            }
        };
        self.client().retrying(attempt).await
    }

    /// Each attempt starts afresh, since an upload that was cut cannot be trusted to resume.
    pub async fn put_blob(&self, digest: &str, blob: &Bytes) -> Result<()> {
        let task = format!("upload to `{}`", self.shown());
        let attempt = || async {
            let request = self.request(Method::HEAD, &format!("blobs/{digest}")).await?;
            let probe = self.ask(request).await?;
            // Artifactory, and a bucket behind a signed address, may answer 403 for what is absent.
            if !matches!(probe.status.as_u16(), 400 | 403 | 405 | 501)
                && self.admitted(probe).await?.found(&task)?.is_some()
            {
                return Ok(());
            }
            let request = self.request(Method::POST, "blobs/uploads/").await?;
            let opened = self.send(request).await?.succeeded(&task)?;
            let location = opened.header(LOCATION.as_str()).ok_or_else(|| {
                error(format!("cannot {task}: it named no place for the upload"))
                    .hint("check that the address is a registry's")
            })?;
            let mut url = self.client().onward(&opened.url, location)?;
            url.query_pairs_mut().append_pair("digest", digest);
            let request = Request { body: blob.clone(), ..Request::new(Method::PUT, url) }
                .header(CONTENT_TYPE, "application/octet-stream");
            let answer = self.send(request).await?;
            // The registry has forgotten the upload, as after a restart.
            if answer.status == StatusCode::NOT_FOUND {
                return Err(Fault::passing(Fault::of_answer(&task, &answer).error));
            }
            answer.succeeded(&task).map(drop)
        };
        self.client().retrying(attempt).await
    }

    /// Whether the registry has noted the manifest's subject, for its referrers API.
    pub async fn put_manifest(&self, version: &str, manifest: &Manifest) -> Attempt<bool> {
        let task = format!("write `{version}` of `{}`", self.shown());
        let attempt = || async {
            let mut request = self.request(Method::PUT, &format!("manifests/{version}")).await?;
            let media_type = HeaderValue::from_str(&manifest.media_type).ok();
            request.headers.extend(media_type.map(|value| (CONTENT_TYPE, value)));
            request.body = manifest.bytes.clone();
            let answer = self.send(request).await?.succeeded(&task)?;
            if stated_digest(&answer).is_some_and(|stored| stored != manifest.digest) {
                return Err(Fault::passing(
                    error(format!("cannot {task}: {ALTERED}"))
                        .hint("check any proxy, then push again"),
                ));
            }
            // The header alone is no proof that the registry will list it.
            Ok(answer.header("oci-subject").is_some() && self.lists_referrers.get() != Some(&false))
        };
        self.client().last_of(attempt).await
    }

    pub async fn tags(&self) -> Result<Option<Vec<String>>> {
        let tags = self.list("tags/list", "application/json", "tags", false).await?;
        Ok(tags.map(|tags| tags.iter().filter_map(Value::as_str).map(str::to_owned).collect()))
    }

    /// `None` if the registry has no referrers API.
    pub async fn referrers(&self, subject: &str) -> Result<Option<Vec<Value>>> {
        if self.lists_referrers.get() == Some(&false) {
            return Ok(None);
        }
        let path = format!("referrers/{subject}");
        let listed = self.list(&path, INDEX_TYPE, "manifests", true).await?;
        self.lists_referrers.get_or_init(|| listed.is_some());
        Ok(listed)
    }

    /// The items under `key`, from every page. An `optional` list is one that older registries lack.
    async fn list(
        &self,
        path: &str,
        accept: &'static str,
        key: &str,
        is_optional: bool,
    ) -> Result<Option<Vec<Value>>> {
        let task = format!("list the {key} of `{}`", self.shown());
        let first = self.client().retrying(|| self.request(Method::GET, path)).await?;
        let (mut request, mut items, mut bytes) = (first.header(ACCEPT, accept), Vec::new(), 0);
        for page in 0..MOST_PAGES {
            let attempt = || async {
                let answer = self.ask(request.clone()).await?;
                // A path that a registry does not know is refused in many ways, or gets a web page.
                let may_be_unknown = page == 0 && is_optional;
                match answer.status.as_u16() {
                    400 | 404..=406 if page == 0 => return Ok(None),
                    401 | 403 | 501 if may_be_unknown => return Ok(None),
                    _ => {}
                }
                let answer = self.admitted(answer).await?.succeeded(&task)?;
                let body = match serde_json::from_slice::<Value>(&answer.body) {
                    Ok(body) if may_be_unknown && body.get(key).is_none() => return Ok(None),
                    Ok(body) => body,
                    Err(_) if may_be_unknown && !answer.body.starts_with(b"{") => return Ok(None),
                    Err(_) => {
                        let error = error(format!("cannot {task}: the answer is not JSON"));
                        return Err(Fault::passing(
                            error.hint("check that the address is a registry's"),
                        ));
                    }
                };
                Ok(Some((answer, body)))
            };
            let Some((answer, body)) = self.client().retrying(attempt).await? else {
                return Ok(None);
            };
            items.extend(body[key].as_array().into_iter().flatten().cloned());
            bytes += answer.body.len();
            let Some(next) = next_page(&answer) else { return Ok(Some(items)) };
            let next = self.client().onward(&answer.url, next)?;
            if bytes > MOST_LISTED_BYTES {
                break;
            }
            request.url = next;
        }
        Err(error(format!("cannot {task}: there are too many"))
            .hint(format!("drench reads {MOST_PAGES} pages, and {} MiB", MOST_LISTED_BYTES >> 20)))
    }
}

fn stated_digest(answer: &Answer) -> Option<&str> {
    answer.header(DIGEST_HEADER).filter(|digest| check_digest(digest).is_ok())
}

/// The address in `Link: <ADDRESS>; rel="next"`.
fn next_page(answer: &Answer) -> Option<&str> {
    let headers = answer.headers.get_all(LINK).into_iter().filter_map(|value| value.to_str().ok());
    let mut links =
        headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, rest)| rest.replace(['"', ' '], "").contains("rel=next")).map(|(to, _)| to)
}
