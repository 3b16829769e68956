//! Manifests, blobs, tags and referrers, in a registry or a layout. All that is read is verified.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::fault::Attempt;
use super::layout::Layout;
use super::oci::{Descriptor, INDEX_TYPE, Image, MANIFEST_TYPE};
use super::reference::{Place, check_digest, check_tag};
use super::remote::Remote;
use super::{Client, Login, Reference, digest, error, mebibytes};
use crate::diagnostic::{Diagnostic, Result, choices};

#[derive(Clone)]
pub struct Manifest {
    pub digest: String,
    pub media_type: String,
    pub bytes: Bytes,
}

impl Manifest {
    pub(super) fn new(media_type: &str, bytes: Bytes) -> Self {
        let media_type = if media_type.is_empty() { MANIFEST_TYPE } else { media_type };
        Self { digest: digest(&bytes), media_type: media_type.to_owned(), bytes }
    }

    pub(super) fn of(json: &Value) -> Self {
        Self::new(json["mediaType"].as_str().unwrap_or_default(), json.to_string().into())
    }

    pub fn image(&self) -> Result<Image> {
        serde_json::from_slice(&self.bytes).map_err(|_| {
            error(format!("{} is not the manifest of one artifact", self.digest))
                .hint("name an artifact, rather than an index of several")
        })
    }

    /// Null if it is not JSON.
    pub(super) fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }

    /// Its entry in a list of manifests.
    pub(super) fn descriptor(&self) -> Value {
        let (mut entry, json) = (describe(&self.media_type, &self.bytes), self.json());
        for key in ["artifactType", "annotations"].into_iter().filter(|key| !json[key].is_null()) {
            entry[key] = json[key].clone();
        }
        entry
    }
}

pub(super) fn describe(media_type: &str, blob: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": digest(blob), "size": blob.len()})
}

pub(super) fn index_of(entries: Vec<Value>) -> Value {
    json!({"schemaVersion": 2, "mediaType": INDEX_TYPE, "manifests": entries})
}

pub struct Repository {
    pub(super) reference: Reference,
    store: Store,
    /// By digest, so that a blob which many manifests share is sent once.
    uploads: Mutex<HashMap<String, Arc<OnceCell<Result<()>>>>>,
}

enum Store {
    Remote(Box<Remote>),
    Layout(Layout),
}

impl Client {
    /// It keeps its credentials and token, so a program that runs for long makes a new one each time.
    pub fn repository(&self, reference: &Reference) -> Repository {
        let store = match &reference.place {
            Place::Registry { host, name } => {
                Store::Remote(Box::new(Remote::new(self, host, name)))
            }
            Place::Layout(dir) => Store::Layout(Layout(dir.into())),
        };
        Repository { reference: reference.clone(), store, uploads: Mutex::default() }
    }
}

impl Repository {
    /// In place of what Docker's configuration has.
    pub fn with_login(mut self, login: Login) -> Self {
        if let Store::Remote(remote) = &mut self.store {
            remote.session.use_login(login);
        }
        self
    }

    pub(super) fn for_writing(mut self) -> Result<Self> {
        match &mut self.store {
            Store::Remote(remote) => remote.session.writes = true,
            Store::Layout(layout) => layout.create()?,
        }
        Ok(self)
    }

    /// `version` is a tag or a digest.
    pub async fn manifest(&self, version: &str) -> Result<Manifest> {
        match self.find_manifest(version).await? {
            Some(manifest) => Ok(manifest),
            None => Err(self.missing(Some(version)).await),
        }
    }

    pub async fn find_manifest(&self, version: &str) -> Result<Option<Manifest>> {
        check_version(version)?;
        match &self.store {
            Store::Remote(remote) => remote.manifest(version).await,
            Store::Layout(layout) => layout.manifest(version),
        }
    }

    /// The digest that `version` stands for now, if it is there.
    pub async fn resolve(&self, version: &str) -> Result<Option<String>> {
        check_version(version)?;
        match &self.store {
            Store::Remote(remote) => remote.resolve(version).await,
            // A manifest that is lost or damaged counts as absent, so that `push` writes it again.
            Store::Layout(layout) => Ok(layout
                .resolve(version)?
                .filter(|digest| layout.manifest(digest).is_ok_and(|found| found.is_some()))),
        }
    }

    /// The descriptor's own `urls` are never followed.
    pub async fn blob(&self, descriptor: &Descriptor, limit: u64) -> Result<Bytes> {
        check_digest(&descriptor.digest)?;
        let size = descriptor.size;
        if size > limit {
            let (name, limit) = (self.reference.repository(), mebibytes(limit));
            return Err(error(format!("a layer of `{name}` is larger than the limit of {limit}"))
                .hint("check that the reference names what you mean"));
        }
        match &self.store {
            Store::Remote(remote) => remote.blob(&descriptor.digest, size).await,
            Store::Layout(layout) => layout.blob(&descriptor.digest, size),
        }
    }

    pub async fn tags(&self) -> Result<Vec<String>> {
        match &self.store {
            Store::Remote(remote) => remote.tags().await?.ok_or_else(|| {
                error(format!("there is no repository `{}`", self.reference.repository()))
                    .hint("check its name, and that you are logged in")
            }),
            Store::Layout(layout) => layout.tags(),
        }
    }

    /// The error for a version that is not there, or was not named.
    pub(super) async fn missing(&self, version: Option<&str>) -> Diagnostic {
        let name = self.reference.repository();
        let error = error(match version {
            Some(version) => format!("`{name}` has no `{version}`"),
            None => format!("`{name}` needs a `:TAG` or an `@sha256:` digest"),
        });
        let mut tags = self.tags().await.unwrap_or_default();
        tags.retain(|tag| check_tag(tag).is_ok() && !tag.starts_with("sha256-"));
        tags.sort();
        match tags.is_empty() {
            true => error.hint("check the repository's name, and that it has been pushed to"),
            false => error.hint(choices(version.unwrap_or_default(), &tags)),
        }
    }

    /// Sends nothing if the repository has it.
    pub(super) async fn put_blob(&self, blob: &Bytes) -> Result<()> {
        let digest = digest(blob);
        let upload = {
            let mut uploads = self.uploads.lock().unwrap_or_else(PoisonError::into_inner);
            uploads.entry(digest.clone()).or_default().clone()
        };
        let send = || async {
            match &self.store {
                Store::Remote(remote) => remote.put_blob(&digest, blob).await,
                Store::Layout(layout) => layout.put_blob(&digest, blob),
            }
        };
        upload.get_or_init(send).await.clone()
    }

    /// Whether the store will list it among the referrers of its subject.
    pub(super) async fn put_manifest(&self, version: &str, manifest: &Manifest) -> Attempt<bool> {
        match &self.store {
            Store::Remote(remote) => remote.put_manifest(version, manifest).await,
            Store::Layout(layout) => Ok(layout.put_manifest(version, manifest).map(|()| true)?),
        }
    }

    /// The descriptors of the manifests that have `subject` as theirs. `None` if the store keeps
    /// no such list.
    pub(super) async fn listed_referrers(&self, subject: &str) -> Result<Option<Vec<Value>>> {
        match &self.store {
            Store::Remote(remote) => remote.referrers(subject).await,
            Store::Layout(layout) => layout.referrers(subject).map(Some),
        }
    }
}

/// A digest in the letters that a tag allows.
pub(super) fn tag_for(digest: &str) -> String {
    digest.replace(':', "-")
}

fn check_version(version: &str) -> Result<()> {
    if version.contains(':') { check_digest(version) } else { check_tag(version) }
}
