//! One repository of a registry, through the OCI distribution API.

use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LINK, LOCATION};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::auth::Session;
use super::credentials::DOCKER_HUB;
use super::fault::{Attempt, Fault};
use super::http::{Answer, Request, is_loopback};
use super::oci::INDEX_TYPE;
use super::reference::check_digest;
use super::{Client, Manifest, digest, error};
use crate::diagnostic::Result;

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";
pub(super) const ALTERED: &str = "the registry stored other bytes than were sent";
const DIGEST_HEADER: &str = "docker-content-digest";
/// For all the pages of a list.
const MOST_PAGES: usize = 1000;
const MOST_LISTED_BYTES: usize = 32 << 20;

pub(super) struct Remote {
    pub session: Session,
    /// `SCHEME://HOST/v2/NAME/`.
    base: OnceCell<Url>,
    lacks_referrers: AtomicBool,
}

impl Remote {
    pub fn new(client: &Client, host: &str, name: &str) -> Self {
        let is_official = DOCKER_HUB.contains(&host) && !name.contains('/');
        let name = if is_official { format!("library/{name}") } else { name.to_owned() };
        let session = Session::new(client, host, &name);
        Self { session, base: OnceCell::new(), lacks_referrers: AtomicBool::new(false) }
    }

    fn client(&self) -> &Client {
        &self.session.client
    }

    fn shown(&self) -> String {
        format!("{}/{}", self.session.host, self.session.name)
    }

    async fn request(&self, method: Method, path: &str) -> Attempt<Request> {
        let base = self.base.get_or_try_init(|| self.find_base()).await?;
        Ok(Request::new(method, self.client().onward(base, &format!("./{path}"))?))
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

    async fn ask_for_manifest(&self, method: Method, version: &str) -> Attempt<Option<Answer>> {
        let request = self.request(method, &format!("manifests/{version}")).await?;
        let answer = self.session.send(request.header(ACCEPT, MANIFEST_TYPES)).await?;
        answer.found(&format!("read `{version}` of `{}`", self.shown()))
    }

    pub async fn manifest(&self, version: &str) -> Result<Option<Manifest>> {
        let attempt = || async {
            let Some(answer) = self.ask_for_manifest(Method::GET, version).await? else {
                return Ok(None);
            };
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
        let answer =
            self.client().retrying(|| self.ask_for_manifest(Method::HEAD, version)).await?;
        match answer.as_ref().map(stated_digest) {
            Some(None) => Ok(self.manifest(version).await?.map(|manifest| manifest.digest)),
            stated => Ok(stated.flatten().map(str::to_owned)),
        }
    }

    pub async fn blob(&self, wanted: &str, size: u64) -> Result<Bytes> {
        let attempt = || async {
            let request = self.request(Method::GET, &format!("blobs/{wanted}")).await?;
            let answer = self.session.send(Request { limit: size, ..request }).await?;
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
            let origin = request.url.origin();
            if self.session.send(request).await?.found(&task)?.is_some() {
                return Ok(());
            }
            let request = self.request(Method::POST, "blobs/uploads/").await?;
            let opened = self.session.send(request).await?.succeeded(&task)?;
            let location = opened.header(LOCATION.as_str()).ok_or_else(|| {
                error(format!("cannot {task}: it named no place for the upload"))
                    .hint("check that the address is a registry's")
            })?;
            let mut url = self.client().onward(&opened.url, location)?;
            url.query_pairs_mut().append_pair("digest", digest);
            let request = Request { body: blob.clone(), ..Request::new(Method::PUT, url) }
                .header(CONTENT_TYPE, "application/octet-stream");
            let answer = match request.url.origin() == origin {
                true => self.session.send(request).await?,
                false => self.client().send(request).await?,
            };
            // The registry has forgotten the upload, as after a restart.
            if answer.status == StatusCode::NOT_FOUND {
                return Err(Fault::passing(Fault::of_answer(&task, &answer).error));
            }
            answer.succeeded(&task).map(drop)
        };
        self.client().retrying(attempt).await
    }

    /// Whether the registry has noted the manifest's subject, for its referrers API.
    pub async fn put_manifest(&self, version: &str, manifest: &Manifest) -> Result<bool> {
        let task = format!("write `{version}` of `{}`", self.shown());
        let attempt = || async {
            let mut request = self.request(Method::PUT, &format!("manifests/{version}")).await?;
            let media_type = HeaderValue::from_str(&manifest.media_type).ok();
            request.headers.extend(media_type.map(|value| (CONTENT_TYPE, value)));
            request.body = manifest.bytes.clone();
            let answer = self.session.send(request).await?.succeeded(&task)?;
            if stated_digest(&answer).is_some_and(|stored| stored != manifest.digest) {
                return Err(Fault::passing(
                    error(format!("cannot {task}: {ALTERED}"))
                        .hint("check any proxy, then push again"),
                ));
            }
            Ok(answer.header("oci-subject").is_some())
        };
        self.client().retrying(attempt).await
    }

    pub async fn tags(&self) -> Result<Option<Vec<String>>> {
        let tags = self.list("tags/list", "application/json", "tags").await?;
        Ok(tags.map(|tags| tags.iter().filter_map(Value::as_str).map(str::to_owned).collect()))
    }

    /// `None` if the registry has no referrers API.
    pub async fn referrers(&self, subject: &str) -> Result<Option<Vec<Value>>> {
        if self.lacks_referrers.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let path = format!("referrers/{subject}");
        let listed = self.list(&path, INDEX_TYPE, "manifests").await?;
        self.lacks_referrers.store(listed.is_none(), Ordering::Relaxed);
        Ok(listed)
    }

    /// The items under `key`, from every page.
    async fn list(
        &self,
        path: &str,
        accept: &'static str,
        key: &str,
    ) -> Result<Option<Vec<Value>>> {
        let task = format!("list the {key} of `{}`", self.shown());
        let first = self.client().retrying(|| self.request(Method::GET, path)).await?;
        let (mut request, mut items, mut bytes) = (first.header(ACCEPT, accept), Vec::new(), 0);
        for page in 0..MOST_PAGES {
            let attempt = || async {
                let answer = self.session.send(request.clone()).await?;
                // Registries that predate a list refuse its path in several ways.
                if page == 0 && matches!(answer.status.as_u16(), 400 | 404..=406) {
                    return Ok(None);
                }
                let answer = answer.succeeded(&task)?;
                let body = serde_json::from_slice::<Value>(&answer.body).map_err(|_| {
                    let error = error(format!("cannot {task}: the answer is not JSON"));
                    Fault::passing(error.hint("check that the address is a registry's"))
                })?;
                Ok(Some((answer, body)))
            };
            let Some((answer, body)) = self.client().retrying(attempt).await? else {
                return Ok(None);
            };
            items.extend(body[key].as_array().into_iter().flatten().cloned());
            bytes += answer.body.len();
            let Some(next) = next_page(&answer) else { return Ok(Some(items)) };
            let next = self.client().onward(&request.url, next)?;
            if next.origin() != request.url.origin() {
                return Err(error(format!("cannot {task}: the list goes on at another host"))
                    .hint("check the proxy before the registry"));
            }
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

/// From `Link: <ADDRESS>; rel="next"`.
fn next_page(answer: &Answer) -> Option<&str> {
    let headers = answer.headers.get_all(LINK).into_iter().filter_map(|value| value.to_str().ok());
    let mut links =
        headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, rest)| rest.replace(['"', ' '], "").contains("rel=next")).map(|(to, _)| to)
}
