//! The fields in which two versions of an object differ.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::marks;
use crate::sensitive::{self, LAST_APPLIED, MASK, Marks, Subject};

const WIDEST_VALUE: usize = 200;
/// These fields differ even when the object says the same.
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
    /// All values are shown, except those that look like credentials.
    Open,
    /// Of a Secret, only the labels and the type are shown.
    Secret,
    /// No value is shown, since the object was encrypted and SOPS can encrypt any field.
    Decrypted,
    /// All values are shown, as `--show-secrets` asks.
    Waived,
}

pub fn between(old: &Value, new: &Value, secrecy: Secrecy) -> Vec<Change> {
    let was_decrypted = marks::annotation(old, marks::SENSITIVE).is_some();
    let secrecy =
        if was_decrypted && secrecy == Secrecy::Open { Secrecy::Decrypted } else { secrecy };
    let [mut old_shown, mut new_shown] = [old, new].map(Value::clone);
    if secrecy != Secrecy::Waived {
        let whole = Marks { same: MASK, differing: [MASK; 2] };
        sensitive::mask_both([Some(&mut old_shown), Some(&mut new_shown)], Subject::Object, whole);
    }
    let mut walk = Walk { changes: Vec::new(), secrecy };
    let side = |value, shown| Some(Side { value, shown });
    walk.compare("", side(old, &old_shown), side(new, &new_shown));
    walk.changes
}

/// The fields that `wanted` sets and `live` lacks. This serves until a dry run has given the result.
pub fn declared(live: &Value, wanted: &Value, secrecy: Secrecy) -> Vec<Change> {
    between(live, wanted, secrecy).into_iter().filter(|change| change.new.is_some()).collect()
}

/// A value, and the same with its credentials masked. Only the first says what changes.
#[derive(Clone, Copy)]
struct Side<'a> {
    value: &'a Value,
    shown: &'a Value,
}

impl<'a> Side<'a> {
    /// What is masked as a whole stands for each of its parts too.
    fn get(self, at: impl serde_json::value::Index) -> Option<Self> {
        Some(Self { value: self.value.get(&at)?, shown: self.shown.get(&at).unwrap_or(self.shown) })
    }

    fn items(self) -> Vec<Self> {
        (0..).map_while(|at: usize| self.get(at)).collect()
    }

    fn name(self) -> &'a str {
        self.shown["name"].as_str().unwrap_or_default()
    }
}

struct Walk {
    changes: Vec<Change>,
    secrecy: Secrecy,
}

impl Walk {
    fn compare(&mut self, path: &str, old: Option<Side>, new: Option<Side>) {
        let values = [old, new].map(|side| side.map(|side| side.value));
        if values[0] == values[1] || NOISE.contains(&path) {
            return;
        }
        let keys = values.into_iter().flatten().filter_map(Value::as_object).flatten();
        let keys: BTreeSet<&String> = keys.map(|(key, _)| key).collect();
        match (old, new) {
            // A new item of a list reads best whole.
            _ if values.into_iter().flatten().all(Value::is_object)
                && !keys.is_empty()
                && (old.and(new).is_some() || !path.ends_with(']')) =>
            {
                for key in keys.into_iter().filter(|key| *key != LAST_APPLIED) {
                    let [old, new] = [old, new].map(|side| side.and_then(|map| map.get(key)));
                    self.compare(&below(path, key), old, new);
                }
            }
            (Some(old), Some(new)) if old.value.is_array() && new.value.is_array() => {
                self.lists(path, [old, new]);
            }
            _ => self.add(path, [old, new].map(|side| side.map(|side| side.shown))),
        }
    }

    fn lists(&mut self, path: &str, sides: [Side; 2]) {
        let [old, new] = &sides.map(Side::items);
        let named = by_name(old).zip(by_name(new)).filter(|_| self.is_open());
        if let Some((in_old, in_new)) = named {
            let [before, after] = [(old, &in_new), (new, &in_old)].map(|(items, other)| {
                let names = items.iter().map(|item| item.name());
                names.filter(|name| other.contains_key(name)).collect::<Value>()
            });
            if before != after {
                self.add(&format!("{path}[*].name"), [Some(&before), Some(&after)]);
            }
            let added = new.iter().filter(|item| !in_old.contains_key(item.name()));
            for name in old.iter().chain(added).map(|item| item.name()) {
                let [old, new] = [&in_old, &in_new].map(|items| items.get(name).copied());
                self.compare(&format!("{path}[name={name}]"), old, new);
            }
        } else if old.len() == new.len() && new.iter().all(|item| item.value.is_object()) {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                self.compare(&format!("{path}[{at}]"), Some(*old), Some(*new));
            }
        } else {
            self.add(path, sides.map(|side| Some(side.shown)));
        }
    }

    fn is_open(&self) -> bool {
        matches!(self.secrecy, Secrecy::Open | Secrecy::Waived)
    }

    fn add(&mut self, path: &str, [old, new]: [Option<&Value>; 2]) {
        let is_mark = path.starts_with("metadata.") && path.contains("[\"drench/");
        let is_outside_data =
            path.starts_with("metadata.labels") || matches!(path, "type" | "immutable");
        let is_public =
            self.is_open() || is_mark || (self.secrecy == Secrecy::Secret && is_outside_data);
        let shown = |value: &Value| if is_public { value.clone() } else { MASK.into() };
        self.changes.push(Change { path: path.into(), old: old.map(shown), new: new.map(shown) });
    }
}

/// The items by name, or `None` unless each has a name of its own.
fn by_name<'a>(items: &[Side<'a>]) -> Option<FxHashMap<&'a str, Side<'a>>> {
    let named: FxHashMap<_, _> = items.iter().map(|item| (item.name(), *item)).collect();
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

/// A change takes one line. A text of many lines takes one for each line that changes.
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
    fn credentials_and_checksums_are_masked_in_any_kind() {
        let object = |x: &str| {
            json!({
                "annotations": {"checksum/secret": x},
                "env": [{"name": "DB_PASSWORD", "value": x}],
                "file": format!("port: 1\ntoken: {x}\n"),
            })
        };
        assert_eq!(
            lines(object("a"), object("b"), Secrecy::Open),
            [
                r#"~ annotations["checksum/secret"]: "***" -> "***""#,
                r#"~ env[name=DB_PASSWORD].value: "***" -> "***""#,
                "~ file:\n    - token: (hidden old)\n    + token: (hidden new)",
            ]
        );
        let shown = lines(object("a"), object("b"), Secrecy::Waived);
        assert_eq!(shown[1], r#"~ env[name=DB_PASSWORD].value: "a" -> "b""#);
    }

    #[test]
    fn what_was_decrypted_stays_hidden_once_the_source_is_plain() {
        let marked = json!({"annotations": {marks::SENSITIVE: "true"}});
        let old = json!({"metadata": marked, "data": {"recipe": "rye"}});
        let new = json!({"metadata": marked, "data": {}});
        assert_eq!(lines(old, new, Secrecy::Open), [r#"- data.recipe: "***""#]);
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
