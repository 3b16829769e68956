//! Who owns which field, kept in `managedFields` as a server keeps it. A list is one field.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::apply::cluster::{ApiError, Cause, items_at, text_at};

type Path = Vec<String>;
/// By manager and operation.
type Owners = BTreeMap<(String, String), BTreeSet<Path>>;

const UNOWNED: [&str; 7] = [
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
];

/// `live` after `manager` has applied `sent`.
pub fn apply(live: &Value, sent: &Value, manager: &str, force: bool) -> Result<Value, ApiError> {
    let (mut owners, claimed) = (owners(live), fields_of(sent));
    let me = (manager.to_owned(), "Apply".to_owned());
    let released = owners.remove(&me).unwrap_or_default();
    let mut conflicts = Vec::new();
    for ((other, _), paths) in &mut owners {
        paths.retain(|path| {
            let is_taken = claimed.contains(path) && at(live, path) != at(sent, path);
            if is_taken {
                conflicts.push(Cause {
                    reason: "FieldManagerConflict".into(),
                    field: format!(".{}", path.join(".")),
                    message: format!("conflict with \"{other}\""),
                });
            }
            !is_taken
        });
    }
    if !force && !conflicts.is_empty() {
        let each: Vec<_> =
            conflicts.iter().map(|c| format!("{}: {}", c.message, c.field)).collect();
        let message = format!("Apply failed: {}", each.join(", "));
        return Err(ApiError::new(409, "Conflict", message).because(conflicts));
    }
    let mut object = live.clone();
    for path in released.iter().filter(|path| !owners.values().any(|paths| paths.contains(*path))) {
        remove(&mut object, path);
    }
    merge(&mut object, sent);
    owners.insert(me, claimed);
    Ok(recorded(object, &owners))
}

/// `new`, in which `manager` owns the fields that differ from `live`.
pub fn update(live: &Value, new: Value, manager: &str) -> Value {
    let (mut owners, mut changed) = (owners(&new), fields_of(&new));
    changed.retain(|path| at(live, path) != at(&new, path));
    for paths in owners.values_mut() {
        paths.retain(|path| at(live, path) == at(&new, path));
    }
    owners.entry((manager.to_owned(), "Update".to_owned())).or_default().extend(changed);
    recorded(new, &owners)
}

/// RFC 7386.
pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return *target = patch.clone() };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, change) in changes {
        match change {
            Value::Null => remove(target, std::slice::from_ref(key)),
            change => merge(&mut target[key], change),
        }
    }
}

fn at<'a>(object: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(object, |value, key| &value[key])
}

/// Takes along the maps that it leaves empty.
fn remove(object: &mut Value, path: &[String]) {
    let (Some(map), [key, rest @ ..]) = (object.as_object_mut(), path) else { return };
    let Some(inner) = map.get_mut(key) else { return };
    remove(inner, rest);
    if rest.is_empty() || *inner == json!({}) {
        map.remove(key);
    }
}

fn leaves(value: &Value, path: Path, found: &mut BTreeSet<Path>) {
    match value.as_object().filter(|map| !map.is_empty()) {
        None => _ = found.insert(path),
        Some(map) => {
            for (key, inner) in map {
                leaves(inner, [&path[..], std::slice::from_ref(key)].concat(), found);
            }
        }
    }
}

fn fields_of(object: &Value) -> BTreeSet<Path> {
    let mut paths = BTreeSet::new();
    leaves(object, Path::new(), &mut paths);
    paths.retain(|path| match &path[..] {
        [top] => top != "apiVersion" && top != "kind",
        [top, key, ..] => top != "metadata" || !UNOWNED.contains(&key.as_str()),
        [] => false,
    });
    paths
}

fn owners(object: &Value) -> Owners {
    let entry = |entry: &Value| {
        let mut paths = BTreeSet::new();
        leaves(&entry["fieldsV1"], Path::new(), &mut paths);
        let plain = |path: Path| path.iter().map(|key| key.replacen("f:", "", 1)).collect();
        let who = (text_at(entry, "/manager").into(), text_at(entry, "/operation").into());
        (who, paths.into_iter().filter(|path| !path.is_empty()).map(plain).collect())
    };
    items_at(object, "/metadata/managedFields").iter().map(entry).collect()
}

fn recorded(mut object: Value, owners: &Owners) -> Value {
    let entry = |((manager, operation), paths): (&(String, String), &BTreeSet<Path>)| {
        let mut fields = json!({});
        for path in paths {
            *path.iter().fold(&mut fields, |inner, key| &mut inner[format!("f:{key}")]) = json!({});
        }
        json!({
            "manager": manager,
            "operation": operation,
            "apiVersion": object["apiVersion"],
            "fieldsType": "FieldsV1",
            "fieldsV1": fields,
        })
    };
    let entries: Value = owners.iter().filter(|(_, paths)| !paths.is_empty()).map(entry).collect();
    merge(&mut object, &json!({"metadata": {"managedFields": entries}}));
    object
}
