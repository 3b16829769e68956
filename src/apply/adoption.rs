//! Taking over the fields of the tool that deployed an object before.

use serde_json::{Map, Value, json};

use super::fields::{children, deployer, entries, our_entry};
use super::marks::FIELD_MANAGER;
use crate::cluster::items_at;

/// A JSON Patch that gives drench the fields of the tools that deployed `live` before. Without it,
/// a field that the source drops would stay for ever, held by a manager that never runs again.
pub fn takeover(live: &Value) -> Option<Value> {
    let former: Vec<&Value> = entries(live).filter(|entry| deployer(entry).is_some()).collect();
    let first = our_entry(live).or(former.first().copied()).filter(|_| !former.is_empty())?;
    let mut ours = united(first, &former);
    (ours["manager"], ours["operation"]) = (FIELD_MANAGER.into(), "Apply".into());
    let all = items_at(live, "/metadata/managedFields").iter();
    let others = all.filter(|entry| *entry != first && !former.contains(entry));
    let managed: Vec<&Value> = [&ours].into_iter().chain(others).collect();
    Some(json!([
        // A stale version makes the server answer 409.
        {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
        {"op": "replace", "path": "/metadata/managedFields", "value": managed},
    ]))
}

/// What an apply leaves after a takeover, given what it would leave without one: the fields that
/// only the former tools hold are gone. `None` if there are none.
pub fn after_takeover(applied: &Value) -> Option<Value> {
    let former: Vec<&Value> = entries(applied).filter(|entry| deployer(entry).is_some()).collect();
    let released = united(former.first()?, &former);
    let all = items_at(applied, "/metadata/managedFields").iter();
    let kept: Vec<&Value> =
        all.filter(|entry| !former.contains(entry)).map(|entry| &entry["fieldsV1"]).collect();
    let mut left = applied.clone();
    strip(&mut left, &released["fieldsV1"], &kept);
    (left != *applied).then_some(left)
}

/// The paths of another version may mean other fields, so those are left out.
fn united(first: &Value, others: &[&Value]) -> Value {
    let mut whole = first.clone();
    for entry in others.iter().filter(|entry| entry["apiVersion"] == first["apiVersion"]) {
        unite(&mut whole["fieldsV1"], &entry["fieldsV1"]);
    }
    whole
}

fn unite(into: &mut Value, other: &Value) {
    let (Some(into), Some(other)) = (into.as_object_mut(), other.as_object()) else { return };
    if into.is_empty() != other.is_empty() {
        into.insert(".".into(), Map::new().into());
    }
    for (key, below) in other {
        match into.get_mut(key) {
            Some(known) => unite(known, below),
            None => drop(into.insert(key.clone(), below.clone())),
        }
    }
}

/// A key of `fieldsV1` is `f:` and a field's name, `k:` and an item's keys, or `v:` and an item.
fn strip(value: &mut Value, released: &Value, kept: &[&Value]) {
    for (key, below) in children(released) {
        let kept: Vec<&Value> = kept.iter().filter_map(|held| held.get(key)).collect();
        let goes = kept.is_empty() && (below["."].is_object() || children(below).next().is_none());
        match (&mut *value, key.split_once(':')) {
            (Value::Object(fields), Some(("f", name))) if goes => drop(fields.remove(name)),
            (Value::Object(fields), Some(("f", name))) => {
                fields.get_mut(name).into_iter().for_each(|field| strip(field, below, &kept));
            }
            (Value::Array(items), Some((form, text))) => {
                let named: Value = serde_json::from_str(text).unwrap_or_default();
                let is_named = |item: &Value| match form {
                    "k" => children(&named).all(|(name, value)| item[name] == *value),
                    _ => *item == named,
                };
                match items.iter().position(is_named) {
                    Some(at) if goes => drop(items.remove(at)),
                    Some(at) => strip(&mut items[at], below, &kept),
                    None => {}
                }
            }
            _ => {}
        }
    }
}
