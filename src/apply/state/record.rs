//! What State holds of one manifest, under Tazuna's keys.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::apply::source::Source;
use crate::apply::source::fingerprint::Fingerprint;
use crate::inputs::sha256;
use crate::kube::manifest::split_api_version;
use crate::store::index::{ApplySettings, DeletionPolicy, KubeConfig};
use crate::yaml::Text;

/// Each object's content hash, by key. An object that holds a secret value has none.
pub type Entries = BTreeMap<String, Option<Text>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub entries: Entries,
    /// Tazuna's records have no settings.
    pub settings: Option<Settings>,
    /// The artifact's digest, if the source was one.
    pub digest: Option<String>,
    /// The time of the save, in RFC 3339. It is empty before that.
    pub synced_at: String,
    /// A save was cut short, or somebody edited the record.
    pub is_torn: bool,
    /// Since these entries were applied, another release has begun and has not ended well.
    pub unfinished: Option<Unfinished>,
    pub context: Context,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Unfinished {
    /// The release's `public_hash`.
    pub release: String,
    /// The release's hooks are those of an install.
    pub installs: bool,
    /// The manifests that left the source as this one gained objects.
    pub replaces: Vec<String>,
    /// The namespace and name of each Job with a time to live that has run for the release.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<[String; 2]>,
}

/// What a later run needs in order to judge the manifest's objects. It is no part of a release.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Context {
    pub place: Option<Fingerprint>,
    /// The namespace that the manifest's objects went to if they name none.
    pub namespace: Option<String>,
    pub own: Option<Own>,
    /// The source's `tag_hash`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<Text>,
}

/// What the manifest sets for itself, and does not take from the environment.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Own {
    pub prune: Option<bool>,
    pub deletion_policy: Option<DeletionPolicy>,
}

impl Context {
    /// The records of version 0.1 have no context.
    pub fn is_known(&self) -> bool {
        self.own.is_some()
    }
}

/// The `apply` settings that change a manifest's live objects, though no hash covers them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    prune: Option<bool>,
    deletion_policy: Option<DeletionPolicy>,
    kube_config: Option<KubeConfig>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Added,
    Modified,
    Removed,
    AlwaysSync,
}

impl Difference {
    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Removed => "removed",
            Self::AlwaysSync => "always-sync",
        }
    }
}

impl Record {
    /// The record is empty for a manifest that the source does not have.
    pub fn of(source: &Source, manifest: &str) -> Self {
        let declared = source.objects.iter().map(|object| &object.entry);
        let rendered = declared.filter(|entry| entry.manifest == manifest).map(|entry| {
            let key = key(manifest, &entry.api_version, &entry.kind, &entry.namespace, &entry.name);
            (key, (!entry.sensitive).then(|| entry.content_hash.clone()))
        });
        let entry = source.index.manifests.iter().find(|entry| entry.name == manifest);
        let generated = entry.into_iter().flat_map(|entry| &entry.secrets);
        let generated = generated
            .map(|secret| (key(manifest, "v1", "Secret", &secret.namespace, &secret.name), None));
        let entries = rendered.chain(generated).collect();
        let ApplySettings { prune, deletion_policy, kube_config, .. } =
            entry.map(|entry| source.index.apply_settings(entry)).unwrap_or_default();
        let settings = Some(Settings { prune, deletion_policy, kube_config });
        let own = entry
            .map(|it| Own { prune: it.apply.prune, deletion_policy: it.apply.deletion_policy });
        let (place, tag) = (source.fingerprint.clone(), source.tag_hash.clone());
        let context = Context { place, namespace: None, own, tag };
        Self { entries, settings, digest: source.digest.clone(), context, ..Self::default() }
    }

    /// Version 0.1 wrote an empty record as an install began.
    pub fn is_being_installed(&self) -> bool {
        self.unfinished.as_ref().map_or(self.entries.is_empty(), |it| it.installs)
    }

    /// A hash that identifies the release. Secrets are left out, so anyone may see it.
    pub fn public_hash(&self) -> String {
        let public = self
            .entries
            .iter()
            .filter(|(key, _)| !matches!(identity(key), Some(["", "Secret", ..])));
        sha256(serde_json::json!(public.collect::<Vec<_>>()).to_string())[..16].to_owned()
    }

    /// Whether `wanted` has an object that this lacks.
    pub fn gains(&self, wanted: &Self) -> bool {
        wanted.entries.keys().any(|key| !self.entries.contains_key(key))
    }

    /// How `wanted` differs from this, by type and then by key.
    pub fn differences(&self, wanted: &Self) -> Vec<(Difference, String)> {
        let changes_all = self.is_torn
            || self.unfinished.is_some()
            || (self.settings.is_some() && self.settings != wanted.settings);
        let declared = wanted.entries.iter().filter_map(|(key, hash)| {
            let difference = match (self.entries.get(key), hash) {
                (None, _) => Difference::Added,
                (Some(_), None) => Difference::AlwaysSync,
                (Some(old), new) if old != new || changes_all => Difference::Modified,
                _ => return None,
            };
            Some((difference, key.clone()))
        });
        let removed = self.entries.keys().filter(|key| !wanted.entries.contains_key(*key));
        let mut all: Vec<_> =
            declared.chain(removed.map(|key| (Difference::Removed, key.clone()))).collect();
        all.sort();
        all
    }
}

/// `manifest/group/version/kind/namespace/name`, with no namespace part where there is none.
fn key(manifest: &str, api_version: &str, kind: &str, namespace: &str, name: &str) -> String {
    let (group, version) = split_api_version(api_version);
    let slash = if namespace.is_empty() { "" } else { "/" };
    format!("{manifest}/{group}/{version}/{kind}/{namespace}{slash}{name}")
}

/// The group, kind, namespace and name in a key.
pub fn identity(key: &str) -> Option<[&str; 4]> {
    match key.split('/').collect::<Vec<_>>()[..] {
        [_, group, _, kind, name] => Some([group, kind, "", name]),
        [_, group, _, kind, namespace, name] => Some([group, kind, namespace, name]),
        _ => None,
    }
}

/// A key in the characters that a ConfigMap's keys may have.
pub fn encode(key: &str) -> String {
    let mut encoded = String::with_capacity(key.len() + 8);
    for byte in key.bytes() {
        match byte {
            b'/' => encoded.push_str("__"),
            b'.' | b'-' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => encoded.push(byte.into()),
            _ => _ = write!(encoded, "_x{byte:02x}"),
        }
    }
    encoded
}

/// Any other `_` stands for itself, as the first Tazuna wrote it.
pub fn decode(encoded: &str) -> String {
    let (mut rest, mut bytes) = (encoded.as_bytes(), Vec::new());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    loop {
        let (byte, length) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'_', b'_', ..] => (b'/', 2),
            [b'_', b'x', high, low, ..] => digit(high)
                .zip(digit(low))
                .map_or((b'_', 1), |(high, low)| ((high * 16 + low) as u8, 4)),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_spelled_as_tazuna_spells_them() {
        let spelled =
            |parts: [&str; 5]| encode(&key(parts[0], parts[1], parts[2], parts[3], parts[4]));
        assert_eq!(
            spelled(["shop", "v1", "ConfigMap", "shop", "demo"]),
            "shop____v1__ConfigMap__shop__demo"
        );
        assert_eq!(
            spelled(["a_b", "x.io/v1", "Role", "", "a:b"]),
            "a_x5fb__x.io__v1__Role__a_x3ab"
        );
        for key in ["a__b/_x41/é:_", "/", "_"] {
            assert_eq!(decode(&encode(key)), key);
        }
        assert_eq!(decode("my_app____v1__Secret__a_xyz_"), "my_app//v1/Secret/a_xyz_");
    }
}
