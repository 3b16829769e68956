//! Labels and annotations, which kustomize reads and writes as maps of strings.

use super::write;
use crate::diagnostic::{Origin, Result};
use crate::kube::manifest::{Lineage, Resource};
use crate::yaml::{At, Entry, Key, Kind, Map, Node, Style, Tag, Text};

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

/// Sets one entry of `metadata.FIELD`, and leaves the others as they are.
pub fn add(root: &mut Node, field: &str, key: &str, value: &At<Text>) -> Result<()> {
    let Some(metadata) = root.get_mut("metadata").and_then(Node::as_map_mut) else { return Ok(()) };
    let map = metadata.get_or_insert_with(field, || Node::null(value.origin));
    if map.is_null() {
        *map = Node::empty(Kind::Map, value.origin);
    }
    write::expect(map, Kind::Map)?;
    let value = write::string(value.value.clone(), value.origin);
    map.as_map_mut().into_iter().for_each(|map| map.insert(key, value.clone()));
    Ok(())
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
    let Lineage { vars, twins, deferred_diagnostics, seeded, unit, placeholders, ignored, .. } =
        lineage;
    resource.lineage = Lineage {
        vars,
        twins,
        deferred_diagnostics,
        seeded,
        unit,
        placeholders,
        ignored,
        ..Lineage::default()
    };
}
