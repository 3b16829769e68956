//! Merges values, and finds them by path.

use crate::engines::gotemplate::{Dict, Value};

pub fn merge(all: &Dict, later: &Dict) {
    for (key, value) in later.read().iter() {
        match (all.get(key), value) {
            (Some(Value::Dict(inner)), Value::Dict(later)) => merge(&inner, later),
            _ => all.insert(key.clone(), value.clone()),
        }
    }
}

/// The map at a path such as `a.b`.
pub fn table(values: &Dict, path: &str) -> Option<Dict> {
    path.split('.').try_fold(values.clone(), |dict, key| dict.get(key)?.as_dict().cloned())
}

/// The value at a path such as `a.b`, unless it is a map.
pub fn leaf(values: &Dict, path: &str) -> Option<Value> {
    let value = match path.rsplit_once('.') {
        Some((way, key)) => table(values, way)?.get(key),
        None => values.get(path),
    };
    value.filter(|value| value.as_dict().is_none())
}
