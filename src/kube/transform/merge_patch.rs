//! The JSON merge patch of RFC 7386.

use crate::yaml::{Map, Node};

/// Maps merge, anything else replaces, and a null removes.
pub fn merge_patch(target: &Node, patch: &Node) -> Node {
    let Some(changes) = patch.as_map() else { return patch.clone() };
    let mut fields: Map = target.as_map().cloned().unwrap_or_default();
    for change in changes.iter() {
        let (key, absent) = (&change.key.text, Node::null(patch.origin));
        let merged = merge_patch(fields.get(key).unwrap_or(&absent), &change.value);
        match fields.get_mut(key) {
            _ if merged.is_null() => drop(fields.remove(key)),
            Some(own) => *own = merged,
            None => fields.push(crate::yaml::Entry { key: change.key.clone(), value: merged }),
        }
    }
    Node::map(fields, if target.as_map().is_some() { target.origin } else { patch.origin })
}
