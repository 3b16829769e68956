//! State: ConfigMaps that record what was last applied. It is never the authority on what exists.

pub mod cli;
mod record;
mod shards;
mod tazuna;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub use self::record::Record;
pub use self::tazuna::Tazuna;
use super::{marks, refusal};
use crate::cluster::{
    ApiError, ApiResource, Applied, ApplyOptions, Client, DeleteOptions, KubeClient, ListOptions,
    Patch, Target, text_at,
};
use crate::diagnostic::{Diagnostic, Result};
use crate::index::sha256;

/// Of State, and of the Lease.
pub const NAMESPACE: &str = "drench";
/// Not the owner label, so that no sweep finds State.
const LABEL: &str = "drench/state-of";
/// On the State of a manifest that was suspended when it was last seen. A save removes it.
const SUSPENDED: &str = "drench/suspended";
const FIELD_MANAGER: &str = "drench-state";
const LONGEST_STEM: usize = 200;

/// One owner's State, as it was read.
#[derive(Default)]
pub struct State {
    owner: String,
    records: BTreeMap<String, Record>,
    suspended: BTreeSet<String>,
    /// By manifest, the names of its ConfigMaps now.
    stored: RefCell<BTreeMap<String, BTreeSet<String>>>,
    /// The manifests whose record is no longer the one that was read.
    rewritten: RefCell<BTreeSet<String>>,
}

/// Why a run has no State.
#[derive(Clone, Copy)]
pub enum Unread {
    /// Tenants often have no rights to it, and must still be able to prune.
    Forbidden,
    Failed,
}

async fn list(client: &KubeClient, owner: &str) -> Result<Vec<Value>, ApiError> {
    let (namespace, labels) = (Some(NAMESPACE.into()), format!("{LABEL}={owner}"));
    let options = ListOptions { namespace, labels, metadata_only: false };
    client.list(&ApiResource::config_maps(), &options).await
}

impl State {
    pub async fn read(client: &KubeClient, owner: &str) -> Result<Self> {
        Self::of(owner, list(client, owner).await)
    }

    /// For a run that goes on without State, and calls `warn` with the reason.
    pub async fn read_or_warn(
        client: &KubeClient,
        owner: &str,
        warn: impl FnOnce(Diagnostic),
    ) -> Result<Self, Unread> {
        let listed = list(client, owner).await;
        let (unread, note) = match &listed {
            Err(error) if error.is_forbidden() => {
                (Unread::Forbidden, "a manifest that has left the source counts as not suspended")
            }
            _ => (Unread::Failed, "the objects of manifests that have left the source stay"),
        };
        Self::of(owner, listed).map_err(|error| warn(error.note(note))).or(Err(unread))
    }

    fn of(owner: &str, listed: Result<Vec<Value>, ApiError>) -> Result<Self> {
        let mut by_manifest = BTreeMap::<String, Vec<_>>::new();
        for config_map in listed.map_err(|error| error.diagnostic("read State"))? {
            if shards::is_later(&config_map) {
                return Err(refusal("a later drench wrote this State").hint("upgrade drench-apply"));
            }
            // One that is past reading is as good as gone, and the next save replaces it.
            let Some(metadata) = shards::metadata(&config_map) else { continue };
            by_manifest.entry(metadata.manifest.clone()).or_default().push((metadata, config_map));
        }
        let mut state = Self::empty(owner);
        for (manifest, shards) in by_manifest {
            let names = shards.iter().map(|(_, one)| text_at(one, "/metadata/name").to_owned());
            state.stored.get_mut().insert(manifest.clone(), names.collect());
            if shards.iter().any(|(_, one)| marks::label(one, SUSPENDED).is_some()) {
                state.suspended.insert(manifest.clone());
            }
            state.records.insert(manifest, shards::join(&shards));
        }
        Ok(state)
    }

    pub fn empty(owner: &str) -> Self {
        Self { owner: owner.into(), ..Self::default() }
    }

    pub fn get(&self, manifest: &str) -> Option<&Record> {
        self.records.get(manifest)
    }

    pub fn manifests(&self) -> impl Iterator<Item = &str> {
        self.records.keys().map(String::as_str)
    }

    /// Whether the manifest's objects are others than those on record, or there is no record.
    pub fn has_changed(&self, manifest: &str, record: &Record) -> bool {
        self.get(manifest).is_none_or(|old| old.is_torn || old.entries != record.entries)
    }

    /// Writes nothing if the record is there already.
    pub async fn save(&self, client: &KubeClient, manifest: &str, record: &Record) -> Result<()> {
        let is_same = !self.has_changed(manifest, record)
            && !self.is_suspended(manifest)
            && self
                .get(manifest)
                .is_some_and(|old| old.digest == record.digest && old.settings == record.settings);
        if is_same && !self.rewritten.borrow().contains(manifest) {
            return Ok(());
        }
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        self.replace(client, manifest, shards::split(manifest, record, &now)).await
    }

    pub fn is_suspended(&self, manifest: &str) -> bool {
        self.suspended.contains(manifest)
    }

    /// Marks the manifest's record, if it has one.
    pub async fn suspend(&self, client: &KubeClient, manifest: &str) -> Result<()> {
        let names = self.stored.borrow().get(manifest).cloned().unwrap_or_default();
        let patch = Patch::Merge(json!({"metadata": {"labels": {SUSPENDED: "true"}}}));
        for name in names.iter().filter(|_| !self.is_suspended(manifest)) {
            let target = ApiResource::config_maps().target(NAMESPACE, name);
            let marked = client.patch(&target, &patch, &ApplyOptions::new(FIELD_MANAGER)).await;
            marked.map_err(|it| it.diagnostic(format!("write the State of `{manifest}`")))?;
        }
        Ok(())
    }

    pub async fn forget(&self, client: &KubeClient, manifest: &str) -> Result<()> {
        self.replace(client, manifest, Vec::new()).await
    }

    async fn replace(
        &self,
        client: &KubeClient,
        manifest: &str,
        shards: Vec<shards::Data>,
    ) -> Result<()> {
        let failed = |error: ApiError| error.diagnostic(format!("write the State of `{manifest}`"));
        let target = |name: &str| ApiResource::config_maps().target(NAMESPACE, name);
        self.rewritten.borrow_mut().insert(manifest.into());
        let before = self.stored.borrow().get(manifest).cloned().unwrap_or_default();
        let mut names = BTreeSet::new();
        for (at, data) in shards.into_iter().enumerate().rev() {
            let name = format!("{}-{at}", object_name("drench-state", &[&self.owner, manifest]));
            let config_map = json!({
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": {"name": name, "labels": {LABEL: self.owner}},
                "data": data,
            });
            put(client, &target(&name), &config_map, before.contains(&name))
                .await
                .map_err(failed)?;
            names.insert(name);
        }
        for surplus in before.difference(&names) {
            client.delete(&target(surplus), &DeleteOptions::default()).await.map_err(failed)?;
        }
        self.stored.borrow_mut().insert(manifest.into(), names);
        Ok(())
    }
}

/// A valid name that shows `parts`, and that no other parts have.
pub fn object_name(prefix: &str, parts: &[&str]) -> String {
    let plain = parts.join("-").to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let hash = sha256(json!(parts).to_string());
    format!("{prefix}-{}-{}", &plain[..plain.len().min(LONGEST_STEM)], &hash[..10])
}

/// Replaces all of `data`, where an apply would leave the keys that somebody else has added.
async fn put(
    client: &KubeClient,
    target: &Target,
    config_map: &Value,
    is_known: bool,
) -> Result<Applied, ApiError> {
    let options = ApplyOptions::new(FIELD_MANAGER);
    let patch = Patch::Json(json!([
        {"op": "add", "path": "/data", "value": config_map["data"]},
        {"op": "add", "path": "/metadata/labels", "value": config_map["metadata"]["labels"]},
    ]));
    if is_known {
        match client.patch(target, &patch, &options).await {
            Err(error) if error.is_not_found() => {}
            answer => return answer,
        }
    }
    match create_with_namespace(client, target, config_map, &options).await {
        Err(error) if error.is_conflict() => client.patch(target, &patch, &options).await,
        answer => answer,
    }
}

/// Creates the object, and first its namespace if the server says that there is none.
pub async fn create_with_namespace(
    client: &KubeClient,
    target: &Target,
    object: &Value,
    options: &ApplyOptions,
) -> Result<Applied, ApiError> {
    match client.create(target, object, options).await {
        Err(error) if error.missing_namespace().is_some() => {}
        answer => return answer,
    }
    let name = target.namespace();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    match client.create(&ApiResource::namespaces().target("", name), &namespace, options).await {
        Err(error) if !error.is_conflict() => Err(error),
        _ => client.create(target, object, options).await,
    }
}
