//! The texts that differ between two renders of a release.

use base64::Engine;
use rustc_hash::FxHashMap;

use crate::diagnostic::Origin;
use crate::manifest::Resource;
use crate::yaml::{Node, Tag, Text};

pub struct Change {
    pub usual: Text,
    pub quoted: Text,
    /// Whether the spelling is what counts there, as it does in a string.
    pub is_text: bool,
    /// The usual object, and the place in it.
    pub object: Resource,
    pub origin: Origin,
}

/// Objects are paired by name, and those whose names differ in their order.
pub fn between(usual: &[Node], quoted: &[Node]) -> Vec<Change> {
    fn id(root: &Node) -> [&str; 3] {
        let metadata = |key| root.get("metadata").map_or("", |it| it.text_of(key));
        [root.text_of("kind"), metadata("namespace"), metadata("name")]
    }
    let mut named: FxHashMap<_, _> = quoted.iter().map(|root| (id(root), root)).collect();
    let twins: Vec<_> = usual.iter().map(|root| named.remove(&id(root))).collect();
    let mut renamed = quoted.iter().filter(|root| named.contains_key(&id(root)));
    let mut changes = Vec::new();
    for (root, twin) in usual.iter().zip(twins) {
        if let Some(twin) = twin.or_else(|| renamed.next()) {
            Comparison { root, changes: &mut changes }.nodes("", root, twin);
        }
    }
    changes
}

struct Comparison<'a> {
    root: &'a Node,
    changes: &'a mut Vec<Change>,
}

impl Comparison<'_> {
    fn nodes(&mut self, key: &str, usual: &Node, quoted: &Node) {
        if usual.text() != quoted.text() && usual.tag().is_some() && quoted.tag().is_some() {
            let key = key.to_ascii_lowercase();
            let is_version = key.ends_with("tag") || key.ends_with("version");
            let is_text = is_version || matches!(usual.tag(), Some(Tag::Str | Tag::Timestamp));
            self.add([usual.text(), quoted.text()], is_text, usual.origin);
            if let (Some(old), Some(new)) = (from_base64(usual), from_base64(quoted)) {
                self.add([&old, &new], true, usual.origin);
            }
        }
        for (usual, quoted) in usual.items().iter().zip(quoted.items()) {
            self.nodes(key, usual, quoted);
        }
        let (Some(old), Some(new)) = (usual.as_map(), quoted.as_map()) else { return };
        let (in_old, in_new) = (old.finder(), new.finder());
        let mut renamed = new.iter().filter(|entry| in_old.get(&entry.key.text).is_none());
        for entry in old.iter() {
            if let Some(twin) = in_new.get(&entry.key.text) {
                self.nodes(&entry.key.text, &entry.value, twin);
            } else if let Some(twin) = renamed.next() {
                self.add([&entry.key.text, &twin.key.text], true, entry.key.origin);
            }
        }
    }

    fn add(&mut self, [usual, quoted]: [&str; 2], is_text: bool, origin: Origin) {
        let object = Resource::new(self.root.clone());
        self.changes.push(Change {
            usual: usual.into(),
            quoted: quoted.into(),
            is_text,
            object,
            origin,
        });
    }
}

fn from_base64(node: &Node) -> Option<String> {
    String::from_utf8(base64::prelude::BASE64_STANDARD.decode(node.text()).ok()?).ok()
}
