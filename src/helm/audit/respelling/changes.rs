//! The texts that differ between two renders of a release.

use base64::Engine;
use rustc_hash::FxHashMap;

use crate::diagnostic::Origin;
use crate::manifest::Resource;
use crate::yaml::{Meaning, Node, Tag, Text, is_plain_number};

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
            let is_text =
                names_a_version(key) || matches!(usual.tag(), Some(Tag::Str | Tag::Timestamp));
            match (from_base64(usual), from_base64(quoted)) {
                (Some(old), Some(new)) => self.texts([&old, &new], true, usual.origin),
                _ if is_checksum(usual.text()) => {}
                _ => self.texts([usual.text(), quoted.text()], is_text, usual.origin),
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

    /// A text of several lines is most often a file of settings, which has numbers of its own.
    fn texts(&mut self, [usual, quoted]: [&str; 2], is_text: bool, origin: Origin) {
        let has_lines = usual.trim_end().contains('\n');
        let lines = quoted.split_inclusive('\n');
        let rest: String = lines.filter(|line| !(has_lines && sets_whole_number(line))).collect();
        self.add([usual, &rest], is_text, origin);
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

fn names_a_version(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["tag", "version"].iter().any(|ending| key.ends_with(ending))
}

/// Whether the line is like `timeout: 2.0`, which means the same with a `2`.
fn sets_whole_number(line: &str) -> bool {
    line.split_once([':', '=']).is_some_and(|(key, value)| {
        let whole = value.trim_matches([' ', '"', ',', '\r', '\n']).strip_suffix(".0");
        whole.is_some_and(is_plain_number) && !names_a_version(key.trim_end_matches([' ', '"']))
    })
}

fn is_checksum(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn from_base64(node: &Node) -> Option<String> {
    let text = Some(node.text()).filter(|text| Meaning::of(text).is_none())?;
    String::from_utf8(base64::prelude::BASE64_STANDARD.decode(text).ok()?).ok()
}
