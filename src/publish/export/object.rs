//! Names the printed objects, and merges `delivery` into them.

use serde_json::Value as Json;

use crate::config::vars::merge;
use crate::diagnostic::Origin;
use crate::inputs::sha256;
use crate::kube::schema::Syntax;
use crate::kube::schema::controllers::MAX_NAME;
use crate::yaml::{Entry, Node, json};

const HASH_DIGITS: usize = 8;

/// The parts with dashes between them. A name that has to be changed gets a hash of what it was.
pub fn name(parts: &[&str]) -> String {
    let whole = parts.join("-");
    if whole.len() <= MAX_NAME && Syntax::DnsSubdomain.allows(&whole) {
        return whole;
    }
    let mut stem = whole.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    stem.truncate(MAX_NAME - HASH_DIGITS - 1);
    format!("{}-{}", stem.trim_end_matches('-'), &sha256(&whole)[..HASH_DIGITS])
}

pub fn node(value: Json) -> Node {
    json::from_value(&value, Origin::UNKNOWN)
}

/// Maps merge, anything else replaces, and a null removes.
pub fn merged(lower: &Node, higher: &Node) -> Node {
    without_nulls(&merge(lower, higher))
}

fn without_nulls(node: &Node) -> Node {
    if let Some(map) = node.as_map() {
        let given = map.iter().filter(|entry| !entry.value.is_null());
        let kept =
            |Entry { key, value }: &Entry| Entry { key: key.clone(), value: without_nulls(value) };
        return Node::map(given.map(kept).collect(), node.origin);
    }
    match node.as_seq() {
        Some(items) => Node::seq(items.iter().map(without_nulls).collect(), node.origin),
        None => node.clone(),
    }
}

pub fn at<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    path.iter().try_fold(node, |node, key| node.get(key))
}

pub fn at_mut<'a>(node: &'a mut Node, path: &[&str]) -> Option<&'a mut Node> {
    path.iter().try_fold(node, |node, key| node.get_mut(key))
}

/// The text at `path`, which is empty if there is none.
pub fn text_at<'a>(node: &'a Node, path: &[&str]) -> &'a str {
    at(node, path).filter(|value| !value.is_null()).map_or("", Node::text)
}

/// Puts `own` before the items of the list at `path` in `delivery`, which would else replace them.
pub fn keep_items(delivery: &mut Node, path: &[&str], own: &[Node]) {
    if let Some(list) = at_mut(delivery, path).filter(|list| list.as_seq().is_some()) {
        *list = Node::seq(own.iter().chain(list.items()).cloned().collect(), list.origin);
    }
}
