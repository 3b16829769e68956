//! The fields in which two versions of an object differ.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::manifest::LAST_APPLIED;

const MASK: &str = "***";
const WIDEST_VALUE: usize = 200;
/// These differ with no change to what the object says.
const NOISE: [&str; 7] = [
    "apiVersion",
    "status",
    "metadata.creationTimestamp",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.uid",
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Value>,
}

/// Which values may be shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Secrecy {
    Open,
    /// A Secret: only its labels and its type.
    Secret,
    /// It was encrypted, and SOPS can encrypt any field: none.
    Decrypted,
}

pub fn between(old: &Value, new: &Value, secrecy: Secrecy) -> Vec<Change> {
    let mut walk = Walk { changes: Vec::new(), secrecy };
    walk.compare("", Some(old), Some(new));
    walk.changes
}

/// For when the server has not said what the result would be: what `wanted` sets and `live` lacks.
pub fn declared(live: &Value, wanted: &Value, secrecy: Secrecy) -> Vec<Change> {
    between(live, wanted, secrecy).into_iter().filter(|change| change.new.is_some()).collect()
}

struct Walk {
    changes: Vec<Change>,
    secrecy: Secrecy,
}

impl Walk {
    fn compare(&mut self, path: &str, old: Option<&Value>, new: Option<&Value>) {
        if old == new || NOISE.contains(&path) {
            return;
        }
        let is_map = |side: Option<&Value>| side.is_none_or(Value::is_object);
        let keys = [old, new].into_iter().flatten().filter_map(Value::as_object).flatten();
        let keys: BTreeSet<&String> = keys.map(|(key, _)| key).collect();
        match (old, new) {
            // A new item of a list reads best whole.
            _ if is_map(old)
                && is_map(new)
                && !keys.is_empty()
                && (old.and(new).is_some() || !path.ends_with(']')) =>
            {
                for key in keys.into_iter().filter(|key| *key != LAST_APPLIED) {
                    let [old, new] = [old, new].map(|side| side.and_then(|map| map.get(key)));
                    self.compare(&below(path, key), old, new);
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) => self.lists(path, old, new),
            _ => self.add(path, old, new),
        }
    }

    fn lists(&mut self, path: &str, old: &[Value], new: &[Value]) {
        let named = by_name(old).zip(by_name(new)).filter(|_| self.secrecy == Secrecy::Open);
        if let Some((in_old, in_new)) = named {
            let [before, after] = [(old, &in_new), (new, &in_old)].map(|(items, other)| {
                items.iter().map(name).filter(|name| other.contains_key(name)).collect::<Value>()
            });
            if before != after {
                self.add(&format!("{path}[*].name"), Some(&before), Some(&after));
            }
            let added = new.iter().map(name).filter(|name| !in_old.contains_key(name));
            for name in old.iter().map(name).chain(added) {
                let [old, new] = [&in_old, &in_new].map(|items| items.get(name).copied());
                self.compare(&format!("{path}[name={name}]"), old, new);
            }
        } else if old.len() == new.len() && new.iter().all(Value::is_object) {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                self.compare(&format!("{path}[{at}]"), Some(old), Some(new));
            }
        } else {
            self.add(path, Some(&old.into()), Some(&new.into()));
        }
    }

    fn add(&mut self, path: &str, old: Option<&Value>, new: Option<&Value>) {
        let is_public = match self.secrecy {
            Secrecy::Open => true,
            _ if path.starts_with("metadata.") && path.contains("[\"drench/") => true,
            Secrecy::Secret => {
                path.starts_with("metadata.labels") || matches!(path, "type" | "immutable")
            }
            Secrecy::Decrypted => false,
        };
        let shown = |value: &Value| if is_public { value.clone() } else { MASK.into() };
        self.changes.push(Change { path: path.into(), old: old.map(shown), new: new.map(shown) });
    }
}

fn name(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}

/// `None` unless each item has a name of its own.
fn by_name(items: &[Value]) -> Option<FxHashMap<&str, &Value>> {
    let named: FxHashMap<_, _> = items.iter().map(|item| (name(item), item)).collect();
    (named.len() == items.len() && !named.contains_key("")).then_some(named)
}

fn below(path: &str, key: &str) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    match (is_bare, path) {
        (true, "") => key.to_owned(),
        (true, _) => format!("{path}.{key}"),
        (false, _) => format!("{path}[{}]", Value::from(key)),
    }
}

/// One line, or for a text of many lines, one for each that changes.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |value: &Value| {
            let text = value.to_string();
            match text.char_indices().nth(WIDEST_VALUE) {
                Some((end, _)) => format!("{}... ({} bytes)", &text[..end], text.len()),
                None => text,
            }
        };
        let path = &self.path;
        match (&self.old, &self.new) {
            (Some(Value::String(old)), Some(Value::String(new)))
                if old.trim_end().contains('\n') || new.trim_end().contains('\n') =>
            {
                write!(f, "~ {path}:")?;
                let diff = TextDiff::from_lines(old, new);
                diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal).try_for_each(
                    |line| {
                        write!(f, "\n    {} {}", line.tag(), line.value().trim_end_matches('\n'))
                    },
                )
            }
            (Some(old), Some(new)) => write!(f, "~ {path}: {} -> {}", short(old), short(new)),
            (None, Some(new)) => write!(f, "+ {path}: {}", short(new)),
            (Some(old), None) => write!(f, "- {path}: {}", short(old)),
            (None, None) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(old: Value, new: Value, secrecy: Secrecy) -> Vec<String> {
        between(&old, &new, secrecy).iter().map(Change::to_string).collect()
    }

    #[test]
    fn names_the_items_of_a_list() {
        let old = json!({"env": [{"name": "a", "value": "1"}, {"name": "b"}, {"name": "c"}]});
        let new = json!({"env": [{"name": "b"}, {"name": "a", "value": "2"}, {"name": "d"}]});
        assert_eq!(
            lines(old, new, Secrecy::Open),
            [
                r#"~ env[*].name: ["a","b"] -> ["b","a"]"#,
                r#"~ env[name=a].value: "1" -> "2""#,
                r#"- env[name=c]: {"name":"c"}"#,
                r#"+ env[name=d]: {"name":"d"}"#,
            ]
        );
    }

    #[test]
    fn a_secret_shows_keys_only() {
        let old = json!({"metadata": {"annotations": {LAST_APPLIED: "old"}}, "data": {"a": "old"}});
        let new = json!({"metadata": {}, "data": {"a": "new", "b.txt": "new"}});
        assert_eq!(
            lines(old, new, Secrecy::Secret),
            [r#"~ data.a: "***" -> "***""#, r#"+ data["b.txt"]: "***""#]
        );
    }
}
