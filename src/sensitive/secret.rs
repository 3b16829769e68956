//! Which objects are Secrets, and which of their fields hold data.
//!
//! A server would refuse a Secret with a typo in it, but by then its data is in git.

use super::slices::is_among;
use super::tree::Tree;

/// The annotation in which kubectl keeps a copy of an object, a Secret's data too.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

const METADATA: &str = "name generateName namespace uid resourceVersion generation selfLink \
    creationTimestamp deletionTimestamp deletionGracePeriodSeconds ownerReferences finalizers \
    managedFields";
/// How many letters of `Secret` may be wrong.
const MAX_TYPOS: usize = 2;

pub fn is_secret(object: &impl Tree) -> bool {
    let kind = object.text_at("kind");
    let kind = kind.trim();
    // Its `type` has taken the place of its kind.
    if kind == "Opaque" || kind.starts_with("kubernetes.io/") {
        return has_data(object);
    }
    if kind.len().abs_diff("Secret".len()) > MAX_TYPOS + 1 {
        return false;
    }
    // Operators have kinds of this name too, which keep what they have under `spec`.
    let is_custom = object.text_at("apiVersion").contains('.');
    let is_near = || strsim::osa_distance(&kind.to_lowercase(), "secret") <= MAX_TYPOS;
    (kind.eq_ignore_ascii_case("Secret") && !is_custom) || (has_data(object) && is_near())
}

pub fn has_data(object: &impl Tree) -> bool {
    object.children().any(|(key, _)| key.is_some_and(is_data))
}

pub fn is_data(key: &str) -> bool {
    key.eq_ignore_ascii_case("data") || is_string_data(key)
}

/// No other kind has such a field, however it is spelt.
pub fn is_string_data(key: &str) -> bool {
    key.starts_with(['s', 'S'])
        && key.len().abs_diff("stringData".len()) <= 1
        && key.contains(['d', 'D'])
        && strsim::osa_distance(&key.to_lowercase(), "stringdata") <= 1
}

/// Whether `stringData:` and the keys below it have all become entries of this map.
fn has_flattened_data(labels: &impl Tree) -> bool {
    labels.children().any(|(key, value)| {
        // kustomize makes a string of an annotation's null.
        let is_blank = value.scalar().is_none_or(|text| text.is_empty() || text == "null");
        key.is_some_and(is_data) && is_blank && value.children().next().is_none()
    })
}

/// What a field of a Secret is.
#[derive(Clone, Copy, PartialEq)]
pub enum SecretField {
    Root,
    Metadata,
    /// The labels or the annotations.
    Labels,
    Public,
    /// `data`, `stringData`, and whatever does not belong where it is.
    Data,
}

impl SecretField {
    pub fn below(self, key: &str, value: &impl Tree) -> Self {
        let is_scalar = value.scalar().is_some() || value.children().next().is_none();
        match (self, key) {
            (Self::Root, "metadata") => Self::Metadata,
            (Self::Root, "apiVersion" | "kind" | "type" | "immutable") if is_scalar => Self::Public,
            (Self::Root, "sops") if value.field("stringData").is_none() => Self::Public,
            (Self::Metadata, "labels" | "annotations") if has_flattened_data(value) => Self::Data,
            (Self::Metadata, "labels" | "annotations") => Self::Labels,
            (Self::Metadata, _) if is_among(key, METADATA) => Self::Public,
            (Self::Labels, LAST_APPLIED) => {
                let copy = value.scalar().unwrap_or_default();
                let has_data = copy.contains("\"data\"") || copy.contains("\"stringData\"");
                if has_data { Self::Data } else { Self::Public }
            }
            (Self::Labels, _) if is_scalar => Self::Public,
            (Self::Public, _) => Self::Public,
            _ => Self::Data,
        }
    }
}

/// The fields of a Secret that hold its data. Of any other kind, that is a `stringData` at its top.
pub fn data_of<T: Tree>(object: &T) -> Vec<&T> {
    fn gather<'t, T: Tree>(node: &'t T, part: SecretField, found: &mut Vec<&'t T>) {
        match part {
            SecretField::Data => found.push(node),
            SecretField::Public => {}
            _ => node.children().for_each(|(key, child)| {
                gather(child, part.below(key.unwrap_or_default(), child), found)
            }),
        }
    }
    if !is_secret(object) {
        let fields = object.children().filter(|(key, _)| key.is_some_and(is_string_data));
        return fields.map(|(_, data)| data).collect();
    }
    let mut found = Vec::new();
    gather(object, SecretField::Root, &mut found);
    found
}
