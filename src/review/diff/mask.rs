//! Replaces secret values, and hashes of them, with placeholders that say only whether they differ.
//!
//! A short secret can be guessed from its hash. So the suffix of a generated Secret's name goes
//! too, wherever the name is used, and so do checksum annotations.

use std::convert::Infallible;

use rustc_hash::FxHashMap;

use super::pair::Pair;
use super::{Id, Side, fingerprint};
use crate::manifest::{HASH_LENGTH, LAST_APPLIED, PUBLIC_FIELDS, without_hash};
use crate::review::is_checksum;
use crate::tree::File;
use crate::yaml::{Entry, Node, Text};

pub const SAME: &str = "(hidden)";
pub const OLD: &str = "(hidden, old)";
pub const NEW: &str = "(hidden, new)";

/// As deep as the annotations of a CronJob's pods.
const ANNOTATION_DEPTH: usize = 6;

/// For each hash in the name of one of an environment's Secrets, the names, and what replaces it.
pub struct Masks(FxHashMap<Text, Vec<(Text, &'static str)>>);

impl Masks {
    pub fn new(pairs: &[Pair], files: &[File]) -> Self {
        let mut labels: FxHashMap<&Text, &'static str> = FxHashMap::default();
        let secrets = files.iter().filter(|file| file.entry.kind == "Secret");
        labels.extend(secrets.map(|file| (&file.entry.name, "(hash)")));
        for (old, new) in pairs {
            let names = [old, new].map(|side| {
                side.as_ref().filter(|side| is_secret(&side.id)).map(|side| &side.id.name)
            });
            match names {
                [Some(old), Some(new)] if old != new => {
                    labels.extend([(old, "(old hash)"), (new, "(new hash)")]);
                }
                [Some(old), None] => drop(labels.entry(old).or_insert("(old hash)")),
                _ => {}
            }
        }
        let mut by_hash: FxHashMap<Text, Vec<_>> = FxHashMap::default();
        for (name, label) in labels {
            if let Some(stem) = without_hash(name) {
                let hash = &name[stem.len() + 1..];
                by_hash.entry(hash.into()).or_default().push((name.clone(), label));
            }
        }
        Self(by_hash)
    }

    /// Returns whether the sides differed before a name was masked, which can make them equal.
    pub fn apply(&self, (old, new): &mut Pair) -> bool {
        let [old_root, new_root] = [&old, &new].map(|side| Some(side.as_ref()?.root.clone()));
        let mut has_masked_name = false;
        for (side, other, label) in [(old, &new_root, OLD), (new, &old_root, NEW)] {
            let Some(side) = side else { continue };
            hide_values(side, Other { node: other.as_ref(), label });
            if let Some(root) = self.without_hashes(&side.root) {
                (side.id, side.root, has_masked_name) = (Id::of(&root), root, true);
            }
        }
        has_masked_name && old_root.as_ref().map(fingerprint) != new_root.as_ref().map(fingerprint)
    }

    fn without_hashes(&self, root: &Node) -> Option<Node> {
        if self.0.is_empty() {
            return None;
        }
        let Ok(masked) = root.with_scalars::<Infallible>(&mut |scalar, origin| {
            Ok(self.text_without_hashes(&scalar.text).map(|text| Node::string(text, origin)))
        });
        masked
    }

    fn text_without_hashes(&self, text: &str) -> Option<String> {
        let (mut masked, mut copied) = (String::new(), 0);
        for start in text.match_indices('-').map(|(at, _)| at + 1) {
            let end = start + HASH_LENGTH;
            let Some(names) = text.get(start..end).and_then(|hash| self.0.get(hash)) else {
                continue;
            };
            let named = names.iter().filter(|(name, _)| text[..end].ends_with(name.as_str()));
            if let Some((_, label)) = named.max_by_key(|(name, _)| name.len()) {
                masked.extend([&text[copied..start], label]);
                copied = end;
            }
        }
        (copied > 0).then(|| masked + &text[copied..])
    }
}

/// A slip in the kind must not let the values through.
fn is_secret(id: &Id) -> bool {
    id.kind.eq_ignore_ascii_case("Secret") && matches!(id.group_kind().0, "" | "core")
}

pub fn is_placeholder(node: &Node) -> bool {
    [SAME, OLD, NEW].contains(&node.text())
}

/// The same place on the other side, and the placeholder for a value that differs from it.
#[derive(Clone, Copy)]
struct Other<'a> {
    node: Option<&'a Node>,
    label: &'static str,
}

impl Other<'_> {
    fn hide(self, node: &Node) -> Node {
        let differs = self.node.is_some_and(|other| fingerprint(other) != fingerprint(node));
        Node::string(if differs { self.label } else { SAME }, node.origin)
    }

    /// The map with the values replaced for which `rewrite` returns a node.
    fn rewrite(
        self,
        map: &Node,
        rewrite: impl Fn(&str, &Node, Self) -> Option<Node>,
    ) -> Option<Node> {
        let others = self.node.and_then(Node::as_map).map(|map| map.finder());
        let mut copy: Option<Node> = None;
        for (at, Entry { key, value }) in map.entries().iter().enumerate() {
            let node = others.as_ref().and_then(|others| others.get(&key.text));
            if let Some(new) = rewrite(&key.text, value, Self { node, ..self }) {
                copy.get_or_insert_with(|| map.clone()).as_map_mut()?.make_mut()[at].value = new;
            }
        }
        copy
    }
}

fn hide_values(Side { id, root, .. }: &mut Side, other: Other) {
    let is_secret = is_secret(id);
    if let Some(hidden) = hide_annotations(root, other, is_secret, ANNOTATION_DEPTH) {
        *root = hidden;
    }
    let hide_field = |key: &str, value: &Node, other: Other| match value.as_map() {
        _ if PUBLIC_FIELDS.contains(&key) || value.is_void() => None,
        Some(_) => other.rewrite(value, |_, value, other| Some(other.hide(value))),
        None => Some(other.hide(value)),
    };
    if let Some(hidden) = is_secret.then(|| other.rewrite(root, hide_field)).flatten() {
        *root = hidden;
    }
    if let Some(hidden) = root.get("sops").and_then(|_| hide_ciphertexts(root, other)) {
        *root = hidden;
    }
}

fn hide_annotations(node: &Node, other: Other, is_secret: bool, depth: usize) -> Option<Node> {
    let annotation = |key: &str, value: &Node, other: Other| {
        (is_checksum(key, value) || (is_secret && key == LAST_APPLIED)).then(|| other.hide(value))
    };
    other.rewrite(node, |key, value, other| match key {
        "annotations" => other.rewrite(value, annotation),
        _ if depth > 1 => hide_annotations(value, other, is_secret, depth - 1),
        _ => None,
    })
}

/// They are no secret, but nobody can read them.
fn hide_ciphertexts(node: &Node, other: Other) -> Option<Node> {
    if node.text().starts_with("ENC[") {
        return Some(other.hide(node));
    }
    if node.as_map().is_some() {
        return other.rewrite(node, |key, value, other| match key {
            "enc" if value.as_scalar().is_some() => Some(other.hide(value)),
            _ => hide_ciphertexts(value, other),
        });
    }
    let mut others = other.node.map_or(&[][..], Node::items).iter();
    let Ok(hidden) = node.with_children::<Infallible>(|item| {
        Ok(hide_ciphertexts(item, Other { node: others.next(), ..other }))
    });
    hidden
}
