//! Frees the dicts that a template has made to hold themselves, which counting references cannot.

use rustc_hash::FxHashMap;

use super::value::WeakDict;
use super::{Dict, Str, Value};

/// The dicts that a render has put a collection into. Every cycle passes through one of them.
#[derive(Default)]
pub(super) struct Cycles(Vec<WeakDict>);

enum Visit {
    /// A value, and the last entry of a dict on the way to it.
    Enter(Value, Option<(Dict, Str)>),
    Leave(Value),
}

impl Cycles {
    pub(super) fn note(&mut self, dict: &Dict) {
        self.0.push(dict.downgrade());
    }
}

fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Dict(dict) => Some(dict.address()),
        Value::List(list) if !list.is_empty() => Some(list.as_ptr().addr()),
        _ => None,
    }
}

/// Removes only the entries that close a cycle, since the caller may still use the values.
impl Drop for Cycles {
    fn drop(&mut self) {
        let alive = self.0.iter().filter_map(WeakDict::upgrade);
        let mut pending: Vec<_> = alive.map(|dict| Visit::Enter(dict.into(), None)).collect();
        let mut is_on_the_way = FxHashMap::default();
        while let Some(visit) = pending.pop() {
            let (value, entry) = match visit {
                Visit::Enter(value, entry) => (value, entry),
                Visit::Leave(value) => {
                    is_on_the_way.insert(address(&value), false);
                    continue;
                }
            };
            match (is_on_the_way.get(&address(&value)), &entry) {
                (Some(true), Some((dict, key))) => drop(dict.remove(key)),
                (Some(_), _) => {}
                (None, _) => {
                    is_on_the_way.insert(address(&value), true);
                    pending.push(Visit::Leave(value.clone()));
                    let items = value.items().iter().filter(|item| address(item).is_some());
                    pending.extend(items.map(|item| Visit::Enter(item.clone(), entry.clone())));
                    let Some(dict) = value.as_dict() else { continue };
                    let entries = dict.read_unwatched();
                    for (key, inner) in entries.iter().filter(|(_, it)| address(it).is_some()) {
                        pending
                            .push(Visit::Enter(inner.clone(), Some((dict.clone(), key.clone()))));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Sources;
    use crate::engines::gotemplate::{
        Context, Dict, MissingKey, Namespace, Options, Template, sprig,
    };

    #[test]
    fn a_dict_that_holds_itself_is_freed_and_keeps_its_other_entries() {
        for text in [
            r#"{{ $_ := set . "me" . }}"#,
            r#"{{ $_ := set . "me" (list 1 (list .)) }}"#,
            r#"{{ $_ := set .inner "up" . }}"#,
            r#"{{ $_ := merge . (dict "inner" (dict "up" .)) }}"#,
            r#"{{ $d := dict "dot" . }}{{ $_ := set $d "me" $d }}"#,
        ] {
            let source = Sources::default().add_file(String::new(), text.into());
            let template = Template::parse(source, sprig::lookup).unwrap();
            let mut namespace = Namespace::default();
            namespace.add("t", &template);
            let options =
                Options { functions: sprig::lookup, missing_key: MissingKey::Fails, pure: None };
            let dot = Dict::from_iter([("inner", Dict::default().into()), ("tea", "green".into())]);
            assert!(
                Context::new(&namespace, &(), options).render("t", &dot.clone().into()).is_ok()
            );
            assert!(dot.contains("tea"));
            let weak = dot.downgrade();
            drop(dot);
            assert!(weak.upgrade().is_none(), "{text}");
        }
    }
}
