//! What drench writes on an object to know it again, and the switches that users write.

use serde_json::Value;

use crate::inputs::sha256;
use crate::store::index::{ApplySettings, DeletionPolicy};

pub const FIELD_MANAGER: &str = "drench";
pub const OWNER: &str = "drench/owner";
const MANIFEST: &str = "drench/manifest";
/// This annotation says that any value of an object other than a Secret may have been decrypted.
pub const SENSITIVE: &str = "drench/sensitive";
/// This annotation marks an object that was there before, and that drench was not told to adopt.
/// Any other object with the owner's label is one that drench made or adopted.
const FOUND: &str = "drench/found";
const PRUNE: &str = "drench/prune";
const DELETION_POLICY: &str = "drench/deletion-policy";

const FLUX: &str = "kustomize.toolkit.fluxcd.io/";
const PROTECTIONS: [(&str, &str); 3] = [
    ("helm.sh/resource-policy", "keep"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("argocd.argoproj.io/sync-options", "Delete=false"),
];
const LONGEST_LABEL: usize = 63;
const HASH_DIGITS: usize = 16;

/// `PROJECT.ENVIRONMENT`. Names that a label cannot hold, or that hold a dot themselves, give a
/// value with no dot and a hash of both, so no two pairs share an owner.
pub fn owner(project: &str, environment: &str) -> String {
    let is_simple = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.ends_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let joined = format!("{project}.{environment}");
    if is_simple(project) && is_simple(environment) && joined.len() <= LONGEST_LABEL {
        return joined;
    }
    let hash = sha256(format!("{}:{joined}", project.len()));
    let stem = joined.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let stem = &stem[..stem.len().min(LONGEST_LABEL - HASH_DIGITS - 1)];
    format!("{stem}-{}", &hash[..HASH_DIGITS]).trim_start_matches('-').to_owned()
}

pub fn label<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["labels"][key].as_str()
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

pub fn manifest(object: &Value) -> &str {
    annotation(object, MANIFEST).unwrap_or_default()
}

/// `labels` and `annotations` must be maps, or absent.
pub fn put(object: &mut Value, owner: &str, manifest: &str, retention: Retention) {
    let metadata = &mut object["metadata"];
    metadata["labels"][OWNER] = owner.into();
    let annotations = &mut metadata["annotations"];
    annotations[MANIFEST] = manifest.into();
    annotations[PRUNE] = match retention.prune {
        Some(true) => "enabled",
        Some(false) => "disabled",
        None => "on-request",
    }
    .into();
    if retention.deletion_policy != DeletionPolicy::default() {
        annotations[DELETION_POLICY] = serde_json::json!(retention.deletion_policy);
    }
}

/// Puts back any of drench's marks that `object` has and `other` lacks.
pub fn copy(object: &Value, other: &mut Value) {
    for field in ["labels", "annotations"] {
        let entries = object["metadata"][field].as_object().into_iter().flatten();
        for (key, value) in entries.filter(|(key, _)| key.starts_with("drench/")) {
            other["metadata"][field][key] = value.clone();
        }
    }
}

pub fn was_found(live: &Value) -> bool {
    annotation(live, FOUND).is_some()
}

pub fn put_found(object: &mut Value) {
    object["metadata"]["annotations"][FOUND] = "true".into();
}

/// The settings that must outlive their manifest, and so are written on its objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retention {
    pub prune: Option<bool>,
    pub deletion_policy: DeletionPolicy,
}

impl Retention {
    pub fn of(settings: &ApplySettings) -> Self {
        Self {
            prune: settings.prune,
            deletion_policy: settings.deletion_policy.unwrap_or_default(),
        }
    }

    /// A value that this version does not know keeps the object.
    pub fn on(object: &Value) -> Self {
        let prune = match annotation(object, PRUNE) {
            None | Some("on-request") => None,
            Some(value) => Some(value == "enabled"),
        };
        let deletion_policy = annotation(object, DELETION_POLICY)
            .map(|name| serde_json::from_value(name.into()).unwrap_or(DeletionPolicy::Orphan));
        Self { prune, deletion_policy: deletion_policy.unwrap_or_default() }
    }
}

/// One of Flux's labels or annotations for a single object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch(&'static str, &'static str);

impl Switch {
    const NO_PRUNE: Self = Self("prune", "disabled");
    pub const IF_NOT_PRESENT: Self = Self("ssa", "IfNotPresent");
    pub const MERGE: Self = Self("ssa", "Merge");
    pub const FORCE: Self = Self("force", "enabled");

    pub fn is_on(self, object: &Value) -> bool {
        let key = [FLUX, self.0].concat();
        let values = [label(object, &key), annotation(object, &key)];
        values.into_iter().flatten().any(|value| value.eq_ignore_ascii_case(self.1))
    }

    /// The switch that says to neither apply nor prune the object.
    pub fn ignoring(object: &Value) -> Option<Self> {
        [Self("reconcile", "disabled"), Self("ssa", "Ignore")]
            .into_iter()
            .find(|switch| switch.is_on(object))
    }
}

/// The mark that says never to prune a live object. Charts and Argo CD have their own, mostly on
/// what holds data.
pub fn protection(live: &Value) -> Option<String> {
    let flux = Switch::ignoring(live).or(Some(Switch::NO_PRUNE).filter(|it| it.is_on(live)));
    let found = || was_found(live).then(|| "drench neither made nor adopted it".to_owned());
    flux.map(|switch| switch.to_string()).or_else(found).or_else(|| {
        let (key, value) = PROTECTIONS.iter().find(|(key, value)| {
            let mut words = annotation(live, key).unwrap_or_default().split(',');
            words.any(|word| word.trim().eq_ignore_ascii_case(value))
        })?;
        Some(format!("`{key}: {value}`"))
    })
}

impl std::fmt::Display for Switch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{FLUX}{}: {}`", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_fits_a_label_and_is_unique() {
        assert_eq!(owner("shop", "prod-eu"), "shop.prod-eu");
        let long = "x".repeat(70);
        let pairs = [("a.b", "c"), ("a", "b.c"), ("é", ""), (&long, "a"), (&long, "b"), ("-", "-")];
        let owners: std::collections::BTreeSet<_> =
            pairs.iter().map(|(a, b)| owner(a, b)).collect();
        assert_eq!(owners.len(), pairs.len());
        let valid = regex_lite::Regex::new("^[A-Za-z0-9][A-Za-z0-9-]{0,61}[a-f0-9]$").unwrap();
        assert!(owners.iter().all(|owner| valid.is_match(owner)), "{owners:?}");
    }
}
