//! A mapping in source order. Keys may repeat, because each engine treats repeats differently.

use ecow::EcoVec;
use rustc_hash::FxHashMap;

use super::{Node, Text};
use crate::diagnostic::{Diagnostic, Origin, Result};

/// Up to this size, scanning a map is faster than hashing its keys.
const SCAN_LIMIT: usize = 16;

pub const BETWEEN_OBJECTS: &str = "if these are two objects, put a `---` line between them";

#[derive(Clone, Debug)]
pub struct Key {
    pub text: Text,
    pub origin: Origin,
    /// This is false for a bare number, boolean, null or date.
    pub is_string: bool,
    pub style: super::Style,
}

impl Key {
    pub fn new(text: impl Into<Text>, origin: Origin) -> Self {
        Self { text: text.into(), origin, is_string: true, style: super::Style::Plain }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Key,
    pub value: Node,
}

impl Entry {
    /// An entry whose key comes from the same place as its value.
    pub fn new(key: impl Into<Text>, value: Node) -> Self {
        Self { key: Key::new(key, value.origin), value }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Map(EcoVec<Entry>);

impl Map {
    pub fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|entry| entry.key.text == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.0.iter().find(|entry| entry.key.text == key).map(|entry| &entry.value)
    }

    /// Looks first, so that a miss copies nothing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let at = self.position(key)?;
        Some(&mut self.make_mut()[at].value)
    }

    pub fn get_or_insert_with(&mut self, key: &str, make: impl FnOnce() -> Node) -> &mut Node {
        let at = self.position(key).unwrap_or_else(|| {
            self.push(Entry::new(key, make()));
            self.len() - 1
        });
        &mut self.make_mut()[at].value
    }

    /// Replaces the value in place, or adds it at the end.
    pub fn insert(&mut self, key: &str, value: Node) {
        match self.get_mut(key) {
            Some(slot) => *slot = value,
            None => self.push(Entry::new(key, value)),
        }
    }

    pub fn push(&mut self, entry: Entry) {
        self.0.push(entry);
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        Some(self.0.remove(self.position(key)?).value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Entry) -> bool) {
        if !self.0.iter().all(&mut keep) {
            self.0.retain(|entry| keep(entry));
        }
    }

    pub fn make_mut(&mut self) -> &mut [Entry] {
        self.0.make_mut()
    }

    /// An index for many lookups in one map, at a constant cost each.
    pub fn finder(&self) -> Finder<'_> {
        let positions = (self.len() > SCAN_LIMIT).then(|| {
            self.iter().enumerate().rev().map(|(at, entry)| (entry.key.text.as_str(), at)).collect()
        });
        Finder { map: self, positions }
    }

    /// The first key that stands twice, in both its places.
    fn first_repeat(&self) -> Option<[&Key; 2]> {
        let finder = self.finder();
        self.iter().enumerate().skip(1).find_map(|(at, entry)| {
            let first = finder.position(&entry.key.text).filter(|first| *first < at)?;
            Some([&self[first].key, &entry.key])
        })
    }

    pub fn has_repeats(&self) -> bool {
        self.first_repeat().is_some()
    }

    pub fn refuse_repeats(&self) -> Result<()> {
        let Some([first, second]) = self.first_repeat() else { return Ok(()) };
        let is_repeated = |key| self.iter().filter(|entry| entry.key.text == key).count() > 1;
        Err(Diagnostic::error(second.origin, "this key is set twice")
            .related(first.origin, "first set here")
            .hint(match is_repeated("kind") && is_repeated("apiVersion") {
                true => BETWEEN_OBJECTS,
                false => "remove one of them, or merge their values",
            }))
    }

    /// One entry for each key: its last value, in its first place.
    pub fn last_wins(&self) -> Map {
        let finder = self.finder();
        let mut kept: Vec<Option<&Entry>> = vec![None; self.len()];
        for entry in self.iter() {
            if let Some(first) = finder.position(&entry.key.text) {
                kept[first] = Some(entry);
            }
        }
        kept.into_iter().flatten().cloned().collect()
    }

    /// These entries, overridden and extended by those of `later`.
    pub fn overlaid(&self, later: &Map) -> Map {
        self.iter().chain(later.iter()).cloned().collect::<Map>().last_wins()
    }
}

pub struct Finder<'a> {
    map: &'a Map,
    positions: Option<FxHashMap<&'a str, usize>>,
}

impl<'a> Finder<'a> {
    pub fn position(&self, key: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.get(key).copied(),
            None => self.map.position(key),
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.position(key).map(|at| &self.map[at].value)
    }
}

impl std::ops::Deref for Map {
    type Target = [Entry];

    fn deref(&self) -> &[Entry] {
        &self.0
    }
}

impl FromIterator<Entry> for Map {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        let finder = other.finder();
        self.len() == other.len()
            && self.iter().all(|entry| finder.get(&entry.key.text) == Some(&entry.value))
    }
}
