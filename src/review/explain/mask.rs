//! Keeps a Secret's data, and hashes of it, out of an explanation.

use std::convert::Infallible;

use crate::manifest::{LAST_APPLIED, PUBLIC_FIELDS, Resource};
use crate::review::is_checksum;
use crate::yaml::{Entry, Node, Scalar};

/// Whether the field at `keys` of a Secret can hold its data.
pub fn is_secret_field(keys: &[&str]) -> bool {
    keys.first().is_none_or(|key| !PUBLIC_FIELDS.contains(key)) || keys.contains(&LAST_APPLIED)
}

pub fn masked(node: &Node) -> Node {
    let mut mask = |_: &Scalar, origin| Ok::<_, Infallible>(Some(Node::string("***", origin)));
    let Ok(masked) = node.with_scalars(&mut mask);
    masked.unwrap_or_else(|| node.clone())
}

pub fn safe_to_show(object: &Resource) -> Node {
    let mut safe = object.root.clone();
    hide(&mut safe, &mut Vec::new(), object.is_secret());
    safe
}

fn hide<'n>(node: &'n mut Node, keys: &mut Vec<&'n str>, is_secret: bool) {
    if node.as_seq().is_some() {
        let items = node.as_seq_mut().into_iter().flat_map(|items| items.make_mut());
        return items.for_each(|item| hide(item, keys, is_secret));
    }
    for Entry { key, value } in node.as_map_mut().into_iter().flat_map(|map| map.make_mut()) {
        let is_hash = keys.last() == Some(&"annotations") && is_checksum(&key.text, value);
        keys.push(&key.text);
        if is_hash || (is_secret && is_secret_field(keys)) {
            *value = masked(value);
        } else {
            hide(value, keys, is_secret);
        }
        keys.pop();
    }
}
