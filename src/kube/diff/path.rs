//! A place in an object, as people read it and as a JSON pointer.

use std::fmt::{self, Write};

use crate::yaml::Text;

#[derive(Clone, Default)]
pub struct Path(pub Vec<Step>);

#[derive(Clone)]
pub enum Step {
    Key(Text),
    /// An item of a list, with a label such as `name=web` if the list has keys.
    Item {
        /// The position in the new list or, for an item that is removed, in the old one.
        at: usize,
        /// The position in the old list, unless the item is new.
        former: Option<usize>,
        label: Option<Text>,
    },
    /// Into the YAML or JSON that a string holds.
    Inside,
}

impl Path {
    pub fn join(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn key(&self, at: usize) -> Option<&str> {
        match self.0.get(at)? {
            Step::Key(key) => Some(key),
            _ => None,
        }
    }

    /// The key that is `back` steps before the last.
    pub fn last_key(&self, back: usize) -> Option<&str> {
        self.key(self.0.len().checked_sub(back + 1)?)
    }

    /// Whether the path is at or below the dotted `keys`.
    pub fn starts_with(&self, keys: &str) -> bool {
        keys.split('.').enumerate().all(|(at, key)| self.key(at) == Some(key))
    }

    /// Whether the path is at, below or above the dotted `keys`.
    pub fn meets(&self, keys: &str) -> bool {
        keys.split('.').take(self.0.len()).enumerate().all(|(at, key)| self.key(at) == Some(key))
    }

    pub fn is_embedded(&self) -> bool {
        self.0.iter().any(|step| matches!(step, Step::Inside))
    }

    /// The path as a JSON Pointer (RFC 6901).
    pub fn pointer(&self) -> String {
        let mut pointer = String::new();
        for step in &self.0 {
            let _ = match step {
                Step::Key(key) => write!(pointer, "/{}", key.replace("~", "~0").replace("/", "~1")),
                Step::Item { at, .. } => write!(pointer, "/{at}"),
                Step::Inside => break,
            };
        }
        pointer
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let mut dot = "";
        for step in &self.0 {
            match step {
                Step::Key(key) if is_bare(key) => write!(f, "{dot}{key}")?,
                Step::Key(key) => write!(f, "[{}]", serde_json::Value::from(key.as_str()))?,
                Step::Item { label: Some(label), .. } => write!(f, "[{label}]")?,
                Step::Item { at, .. } => write!(f, "[{at}]")?,
                Step::Inside => f.write_str(" » ")?,
            }
            dot = if matches!(step, Step::Inside) { "" } else { "." };
        }
        Ok(())
    }
}
