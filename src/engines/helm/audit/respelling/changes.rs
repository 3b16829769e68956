//! The texts that differ between two renders of a release.

use base64::Engine;
use rustc_hash::FxHashMap;

use crate::diagnostic::Origin;
use crate::kube::manifest::Resource;
use crate::yaml::{Meaning, Node, Tag, Text};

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
        let quoted = with_fractions_as_usual(usual, quoted);
        let lines = quoted.split_inclusive('\n');
        let rest: String = lines.filter(|line| !(has_lines && sets_quantity(line))).collect();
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
    let key = key.trim_end_matches([' ', '"']).to_ascii_lowercase();
    ["tag", "tags", "version", "versions"].iter().any(|ending| key.ends_with(ending))
}

/// A fraction such as `0.50` or `2.0`, without the zeros at its end.
fn shortened(text: &str) -> Option<&str> {
    let short = text.trim_end_matches('0').trim_end_matches('.');
    let is_same = text.contains('.') && text.parse::<f64>().ok()?.to_string() == short;
    is_same.then_some(short)
}

/// `toYaml`, `toJson` and `toToml` print a string in quotes and a number without. So where the
/// quotes show in `quoted` only, the fraction stays a number in `usual`, and has lost nothing.
fn with_fractions_as_usual(usual: &str, quoted: &str) -> String {
    let (mut text, mut parts) = (String::new(), quoted.split('"'));
    text.extend(parts.next());
    while let Some(part) = parts.next() {
        let stays_number = |short: &&str| {
            let lead = &text[text.rfind(['\n', ',', '{']).unwrap_or(0)..];
            let key = text.rsplit_once([':', '=']).unwrap_or_default().0;
            !names_a_version(key.rsplit('\n').next().unwrap_or_default())
                && usual.contains(&format!("{lead}{short}"))
        };
        match shortened(part).filter(stays_number) {
            Some(short) => text.extend([short, parts.next().unwrap_or_default()]),
            None => text.extend(["\"", part]),
        }
    }
    text
}

/// Whether the line is like `timeout: 2.0` or `ratio = 0.50`, which mean the same without the zero.
/// A `3.10` that a template spells out is more likely a version.
fn sets_quantity(line: &str) -> bool {
    line.split_once([':', '=']).is_some_and(|(key, value)| {
        let short = shortened(value.trim_matches([' ', '"', ',', '\r', '\n']));
        short.is_some_and(|it| !it.contains('.') || it.starts_with("0.")) && !names_a_version(key)
    })
}

fn is_checksum(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn from_base64(node: &Node) -> Option<String> {
    let text = Some(node.text()).filter(|text| Meaning::of(text).is_none())?;
    String::from_utf8(base64::prelude::BASE64_STANDARD.decode(text).ok()?).ok()
}
