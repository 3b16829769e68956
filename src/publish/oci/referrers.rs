//! Attaches the manifests that refer to an artifact, with or without the referrers API.

use futures::stream::{self, StreamExt, TryStreamExt};
use serde_json::Value;

use crate::diagnostic::Result;
use crate::store::registry::artifact::{Referrer, is_record};
use crate::store::registry::oci::{index_of, tag_for};
use crate::store::registry::{Attempt, Fault, Manifest, Repository};

/// An environment that seldom changes would get a record from every commit, and cosign and Flux
/// fetch each referrer at each verification. From an index under a tag, old records can be dropped.
const MOST_RECORDS_UNDER_TAG: usize = 100;
/// A registry's own list only grows, since a push has no right to delete.
const MOST_RECORDS_LISTED: usize = 50;
const AT_ONCE: usize = 8;

/// The referrers of one artifact, as they were before this push.
pub(super) struct Referrers<'a> {
    repository: &'a Repository,
    subject: &'a str,
    entries: Vec<Value>,
    is_listed_by_registry: bool,
    /// Those that this push has stored, and that the registry does not list.
    unlisted: Vec<Value>,
}

impl<'a> Referrers<'a> {
    pub async fn of(repository: &'a Repository, subject: &'a str) -> Result<Self> {
        let (entries, is_listed_by_registry) = repository.referrers(subject).await?;
        Ok(Self { repository, subject, entries, is_listed_by_registry, unlisted: Vec::new() })
    }

    pub fn has_room_for_record(&self) -> bool {
        let records = self.entries.iter().filter(|entry| is_record(entry));
        !self.is_listed_by_registry || records.count() < MOST_RECORDS_LISTED
    }

    /// Stores the first of the `forms` that the registry takes, unless it has one of them.
    pub async fn add(&mut self, forms: &[Referrer]) -> Attempt<()> {
        for Referrer { manifest: Manifest { digest, .. }, .. } in forms {
            // An index goes on naming what a cleanup has removed.
            if self.entries.iter().any(|entry| entry["digest"] == digest.as_str())
                && self.repository.resolve(digest).await?.is_some()
            {
                return Ok(());
            }
        }
        let mut outcome = Ok(());
        for form in forms {
            outcome = self.store(form).await;
            if !matches!(outcome, Err(Fault { is_refusal: true, .. })) {
                break;
            }
        }
        outcome
    }

    async fn store(&mut self, Referrer { manifest, blobs }: &Referrer) -> Attempt<()> {
        for blob in blobs {
            self.repository.put_blob(blob).await?;
        }
        if !self.repository.put_manifest(&manifest.digest, manifest).await? {
            self.unlisted.push(manifest.descriptor());
        }
        Ok(())
    }

    /// Lists what was added in the index under the tag, if the registry does not list it itself.
    pub async fn finish(self) -> Attempt<()> {
        let Self { repository, subject, unlisted, .. } = self;
        if unlisted.is_empty() {
            return Ok(());
        }
        let mut entries = repository.referrers_under_tag(subject).await?;
        entries.retain(|old| unlisted.iter().all(|new| new["digest"] != old["digest"]));
        entries.extend(unlisted);
        // The first record stays, which names the commit that made this content.
        let records: Vec<usize> =
            (0..entries.len()).filter(|at| is_record(&entries[*at])).collect();
        let excess = records.len().saturating_sub(MOST_RECORDS_UNDER_TAG);
        for at in records.iter().skip(1).take(excess).rev() {
            entries.remove(*at);
        }
        let write = async |entries: Vec<Value>| {
            repository.put_manifest(&tag_for(subject), &Manifest::of(&index_of(entries))).await
        };
        let Err(fault) = write(entries.clone()).await else { return Ok(()) };
        // Referrers have no tags, so a cleanup removes them, and an index that names one is refused.
        match stored(repository, &entries).await {
            Ok(left) if left.len() < entries.len() => write(left).await.map(drop),
            _ => Err(fault),
        }
    }
}

/// The entries whose manifests the repository still has.
async fn stored(repository: &Repository, entries: &[Value]) -> Result<Vec<Value>> {
    let look = async |entry: &Value| {
        let found = repository.resolve(entry["digest"].as_str().unwrap_or_default()).await?;
        Ok(found.map(|_| entry.clone()))
    };
    let found: Result<Vec<_>> =
        stream::iter(entries).map(look).buffered(AT_ONCE).try_collect().await;
    Ok(found?.into_iter().flatten().collect())
}
