//! Publishes environments. No tag moves until every artifact is complete and signed.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::stream::{self, StreamExt, TryStreamExt};

use super::artifact::EMPTY;
use super::remote::ALTERED;
use super::{Artifact, Client, Provenance, Reference, Repository, SignKey, signature};
use crate::diagnostic::{Diagnostic, Result};

const AT_ONCE: usize = 16;

pub struct Shipment {
    pub artifact: Artifact,
    /// They move in this order.
    pub tags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TagState {
    /// It named this artifact already.
    Unchanged,
    Moved,
    NotMoved,
    /// The write failed, and the registry would not say what the tag is now.
    Unknown,
    /// The write failed, and the tag names neither the old artifact nor the new.
    Astray,
}

pub struct Pushed {
    /// For each shipment, for each of its tags.
    pub tags: Vec<Vec<TagState>>,
    pub errors: Vec<Diagnostic>,
}

pub struct Push<'a> {
    pub shipments: &'a [Shipment],
    pub provenance: &'a Provenance,
    pub key: Option<&'a SignKey>,
    /// Called twice for each shipment: when it is uploaded, and when it is tagged.
    pub advance: &'a dyn Fn(),
}

impl Push<'_> {
    /// An error means that no tag has moved.
    pub async fn to(&self, client: &Client, reference: &Reference) -> Result<Pushed> {
        let repository = &client.repository(reference).for_writing()?;
        // Alone, so that a wrong password is tried once rather than by every upload.
        repository.put_blob(&EMPTY).await?;
        let uploads = self.shipments.iter().enumerate().map(|(at, shipment)| async move {
            self.upload(repository, shipment).await.map(|before| (at, before))
        });
        let mut before: Vec<_> =
            stream::iter(uploads).buffer_unordered(AT_ONCE).try_collect().await?;
        before.sort();

        let has_failed = AtomicBool::new(false);
        let moves = (self.shipments.iter().zip(&before)).map(|(shipment, (_, before))| {
            self.move_tags(repository, shipment, before, &has_failed)
        });
        let (tags, errors): (_, Vec<_>) = stream::iter(moves).buffered(AT_ONCE).unzip().await;
        Ok(Pushed { tags, errors: errors.into_iter().flatten().collect() })
    }

    /// Gives the digest that each of the shipment's tags has so far.
    async fn upload(
        &self,
        repository: &Repository,
        shipment: &Shipment,
    ) -> Result<Vec<Option<String>>> {
        let Shipment { artifact, tags } = shipment;
        let digest = &artifact.digest;
        let mut before = Vec::new();
        for tag in tags {
            before.push(repository.resolve(tag).await?);
        }
        let is_there = before.iter().flatten().any(|tagged| tagged == digest);
        // Even under a tag, a layer can be lost to a registry's garbage collection.
        repository.put_blob(&artifact.layer).await?;

        let mut referrers = Vec::new();
        referrers.extend(self.provenance.record(artifact).map(|record| (record, EMPTY)));
        referrers.extend(self.key.map(|key| signature::bundle(artifact, key)));
        if !referrers.is_empty() && is_there {
            let listed = repository.referrers(digest).await?;
            referrers
                .retain(|(new, _)| listed.iter().all(|old| old["digest"] != new.digest.as_str()));
        } else if !referrers.is_empty() {
            // Some registries refuse a referrer whose subject they do not have.
            repository.put_manifest(digest, &artifact.manifest).await?;
        }
        let (referrers, layers): (Vec<_>, Vec<_>) = referrers.into_iter().unzip();
        for layer in &layers {
            repository.put_blob(layer).await?;
        }
        repository.attach(digest, &referrers).await?;
        if let Some(key) = self.key {
            signature::sign_under_tag(repository, digest, key).await?;
        }
        (self.advance)();
        Ok(before)
    }

    /// After any failure no further tag is tried, so that a registry that is down is not waited
    /// for once for each environment.
    async fn move_tags(
        &self,
        repository: &Repository,
        shipment: &Shipment,
        before: &[Option<String>],
        has_failed: &AtomicBool,
    ) -> (Vec<TagState>, Option<Diagnostic>) {
        let Artifact { digest, manifest, .. } = &shipment.artifact;
        let (mut states, mut failure) = (Vec::new(), None);
        for (tag, before) in shipment.tags.iter().zip(before) {
            states.push(if before.as_ref() == Some(digest) {
                TagState::Unchanged
            } else if has_failed.load(Ordering::Relaxed) {
                TagState::NotMoved
            } else if let Err(error) = repository.put_manifest(tag, manifest).await {
                // It may be only the answer that was lost.
                let state = match repository.resolve(tag).await {
                    Ok(now) if now.as_ref() == Some(digest) => TagState::Moved,
                    Ok(now) if now == *before => TagState::NotMoved,
                    Ok(_) if error.message().ends_with(ALTERED) => {
                        restore(repository, tag, before).await
                    }
                    Ok(_) => TagState::Astray,
                    Err(_) => TagState::Unknown,
                };
                if state != TagState::Moved {
                    has_failed.store(true, Ordering::Relaxed);
                    failure = Some(error);
                }
                state
            } else {
                TagState::Moved
            });
        }
        (self.advance)();
        (states, failure)
    }
}

/// A registry cannot check a manifest that is sent to a tag, so one damaged on the way moves it.
async fn restore(repository: &Repository, tag: &str, before: &Option<String>) -> TagState {
    if let Some(digest) = before
        && let Ok(old) = repository.manifest(digest).await
        && repository.put_manifest(tag, &old).await.is_ok()
    {
        return TagState::NotMoved;
    }
    TagState::Astray
}
