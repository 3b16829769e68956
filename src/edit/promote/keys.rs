//! Reads and sets values by their keys, many at a time without scanning a map for each.

use rustc_hash::FxHashMap;

use crate::config::vars;
use crate::yaml::{Entry, Node, Text};

/// A value to set, or to remove.
pub type Change = (Vec<Text>, Option<Node>);

pub fn at<'a>(root: &'a Node, keys: &[Text]) -> Option<&'a Node> {
    keys.iter().try_fold(root, |node, key| node.get(key))
}

/// Like `at`, with an index of each map that it has been through.
#[derive(Default)]
pub struct Lookup<'a>(FxHashMap<*const Node, FxHashMap<&'a Text, &'a Node>>);

impl<'a> Lookup<'a> {
    pub fn at(&mut self, root: &'a Node, keys: &[Text]) -> Option<&'a Node> {
        keys.iter().try_fold(root, |node, key| {
            let index =
                || node.entries().iter().map(|entry| (&entry.key.text, &entry.value)).collect();
            self.0.entry(node).or_insert_with(index).get(key).copied()
        })
    }
}

/// `root` with the changes made in their order.
pub fn put(root: &Node, changes: &[Change]) -> Node {
    let steps: Vec<Step> =
        changes.iter().map(|(keys, value)| (&keys[..], value.as_ref())).collect();
    changed(Some(root), &steps).unwrap_or_else(|| root.clone())
}

/// A change, with the keys that are still ahead.
type Step<'a> = (&'a [Text], Option<&'a Node>);

fn changed(node: Option<&Node>, steps: &[Step]) -> Option<Node> {
    let (node, steps) = match steps.iter().rposition(|(keys, _)| keys.is_empty()) {
        Some(whole) => (steps[whole].1, &steps[whole + 1..]),
        None => (node, steps),
    };
    let is_map = node.is_some_and(|node| node.as_map().is_some());
    if steps.is_empty() || (!is_map && steps.iter().all(|(_, value)| value.is_none())) {
        return node.cloned();
    }
    let mut below: FxHashMap<&Text, Vec<Step>> = FxHashMap::default();
    for (keys, value) in steps {
        below.entry(&keys[0]).or_default().push((&keys[1..], *value));
    }
    let mut entries = Vec::new();
    for Entry { key, value } in node.map_or(&[][..], Node::entries) {
        let steps = below.remove(&key.text).unwrap_or_default();
        entries.extend(changed(Some(value), &steps).map(|value| Entry { key: key.clone(), value }));
    }
    let added = steps.iter().filter_map(|(keys, _)| {
        Some(Entry::new(keys[0].clone(), changed(None, &below.remove(&keys[0])?)?))
    });
    // A map keeps its style.
    let mut result = node.filter(|_| is_map).cloned().unwrap_or_else(vars::none);
    *result.as_map_mut()? = entries.into_iter().chain(added).collect();
    Some(result)
}
