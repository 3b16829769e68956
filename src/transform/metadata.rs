//! Labels and annotations, which kustomize reads and writes as maps of strings.

use super::write;
use crate::diagnostic::Origin;
use crate::manifest::Resource;
use crate::yaml::{Entry, Key, Kind, Map, Node, Style, Tag};

/// Each value as its source text, so `0x10` is "0x10" and a map is "".
pub fn as_strings(node: Option<&Node>) -> Map {
    let Some(map) = node.and_then(Node::as_map) else { return Map::default() };
    let is_settled = |entry: &Entry| {
        let is_plain = |scalar: &crate::yaml::Scalar| {
            scalar.tag == Tag::Str && scalar.style == Style::Plain && scalar.twin == 0
        };
        entry.key.is_string
            && entry.value.as_scalar().is_some_and(is_plain)
            && write::guarded(&entry.value).is_none()
    };
    if map.iter().all(is_settled) && map.refuse_repeats().is_ok() {
        return map.clone();
    }
    let as_string = |Entry { key, value }: &Entry| Entry {
        key: Key::new(key.text.clone(), key.origin),
        value: write::string(
            value.as_scalar().map(|scalar| scalar.text.clone()).unwrap_or_default(),
            value.origin,
        ),
    };
    map.iter().map(as_string).collect::<Map>().last_wins()
}

/// Sets `metadata.FIELD`, or removes it if there are no entries.
pub fn set(root: &mut Node, field: &str, entries: Map, by: Origin) {
    let Some(metadata) = root.get_mut("metadata").and_then(Node::as_map_mut) else { return };
    if entries.is_empty() {
        metadata.remove(field);
    } else {
        let origin = metadata.get(field).map_or(by, |old| old.origin);
        metadata.insert(field, Node::map(entries, origin));
    }
}

/// Rewrites `metadata.FIELD` as strings, after `edit` has had them.
pub fn edit(root: &mut Node, field: &str, by: Origin, edit: impl FnOnce(&mut Map)) {
    let old = root.get("metadata").and_then(|metadata| metadata.get(field));
    let mut entries = as_strings(old);
    edit(&mut entries);
    if old.is_some() || !entries.is_empty() {
        set(root, field, entries, by);
    }
}

/// kustomize keeps an object's history in its annotations, so once there is any, a patch can add to
/// `/metadata/annotations` without creating it. An empty map is dropped at the end.
pub fn keep_annotations_open(resource: &mut Resource) {
    let has_history = resource.lineage.generated || !resource.lineage.former.is_empty();
    if has_history && resource.metadata("annotations").is_none_or(Node::is_null) {
        let empty = Node::empty(Kind::Map, resource.root.origin);
        if let Some(metadata) = resource.root.get_mut("metadata").and_then(Node::as_map_mut) {
            metadata.insert("annotations", empty);
        }
    }
}

/// What follows in kustomize when an edit replaces all of an object's annotations.
pub fn forget_history(resource: &mut Resource) {
    let lineage = std::mem::take(&mut resource.lineage);
    (resource.lineage.vars, resource.lineage.twins) = (lineage.vars, lineage.twins);
}
