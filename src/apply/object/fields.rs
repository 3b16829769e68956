//! What an object's `managedFields` prove: whose it is, and that an apply would change nothing.

use serde_json::{Value, json};

use super::marks::{self, FIELD_MANAGER};
use crate::apply::cluster::{ApiError, items_at, text_at};
use crate::kube::manifest::split_api_version;

/// The field managers of tools that deploy whole objects: name, operation (or any), and tool.
const DEPLOYERS: [(&str, Option<&str>, &str); 9] = [
    ("kubectl-client-side-apply", None, "`kubectl apply`"),
    ("kubectl-last-applied", None, "`kubectl apply`"),
    ("kubectl", Some("Apply"), "`kubectl apply`"),
    ("helm", None, "Helm"),
    ("helm-controller", None, "Flux"),
    ("kustomize-controller", Some("Apply"), "Flux"),
    ("argocd-controller", None, "Argo CD"),
    ("argocd-application-controller", None, "Argo CD"),
    ("tazuna", None, "Tazuna"),
];

/// The server records no manager for these fields.
const UNTRACKED: [&str; 2] = ["apiVersion", "kind"];
const UNTRACKED_METADATA: [&str; 2] = ["name", "namespace"];

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Ours,
    /// The object was made by hand or by a controller, as a namespace's `default` ServiceAccount is.
    Unclaimed,
    /// The object has the label of this other owner.
    Rival(String),
    /// This tool deployed the object.
    Foreign(&'static str),
}

impl Owner {
    /// Names the other owner or tool, if there is one.
    pub fn holder(&self) -> Option<String> {
        match self {
            Self::Ours | Self::Unclaimed => None,
            Self::Rival(owner) => Some(format!("the owner `{owner}`")),
            Self::Foreign(tool) => Some((*tool).into()),
        }
    }
}

pub fn owner_of(live: &Value, owner: &str) -> Owner {
    match marks::label(live, marks::OWNER) {
        Some(label) if label == owner => Owner::Ours,
        Some(other) => Owner::Rival(other.into()),
        None if our_entry(live).is_some() => Owner::Ours,
        None => entries(live).find_map(deployer).map_or(Owner::Unclaimed, Owner::Foreign),
    }
}

/// Whether drench applied this very object for `owner`, as this kind, and itself set the label.
/// Controllers copy labels to what they make, and a few copy all of `metadata`, but they then also
/// add themselves as its controller. A server may show one object as two kinds, as OpenShift shows
/// a Namespace as a Project.
pub fn is_provably_ours(live: &Value, owner: &str) -> bool {
    let Some(entry) = our_entry(live) else { return false };
    let has_controller = items_at(live, "/metadata/ownerReferences")
        .iter()
        .any(|reference| reference["controller"] == true);
    let held = &entry["fieldsV1"]["f:metadata"];
    let [applied_as, read_as] =
        [entry, live].map(|it| split_api_version(text_at(it, "/apiVersion")).0);
    marks::label(live, marks::OWNER) == Some(owner)
        && !held["f:labels"][["f:", marks::OWNER].concat()].is_null()
        && applied_as == read_as
        && (!has_controller || !held["f:ownerReferences"].is_null())
}

/// The entries of `managedFields`, without those of subresources such as `scale` and `status`.
pub fn entries(object: &Value) -> impl Iterator<Item = &Value> {
    let all = items_at(object, "/metadata/managedFields").iter();
    all.filter(|entry| text_at(entry, "/subresource").is_empty())
}

pub fn our_entry(object: &Value) -> Option<&Value> {
    entries(object).find(|entry| entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply")
}

pub fn deployer(entry: &Value) -> Option<&'static str> {
    let is_it = |(name, operation, _): &&(&str, Option<&str>, _)| {
        entry["manager"] == *name && operation.is_none_or(|wanted| entry["operation"] == wanted)
    };
    let held = &entry["fieldsV1"];
    // A controller also puts its finalizer on the objects that it serves.
    let only_finalizes = children(held).all(|(key, _)| key == "f:metadata")
        && children(&held["f:metadata"]).all(|(key, _)| key == "f:finalizers");
    // Programs that embed Helm write under their own names.
    let embeds_helm = entry["manager"] != FIELD_MANAGER
        && held["f:metadata"]["f:annotations"]["f:meta.helm.sh/release-name"].is_object()
        && held["f:metadata"]["f:labels"]["f:app.kubernetes.io/managed-by"].is_object()
        && entry["manager"] != "kube-controller-manager";
    let known = DEPLOYERS.iter().find(is_it).filter(|_| !only_finalizes);
    known.map(|(_, _, tool)| *tool).or(embeds_helm.then_some("Helm"))
}

/// Adds the fields of one `fieldsV1` to another.
pub fn unite(into: &mut Value, other: &Value) {
    let (Some(into), Some(other)) = (into.as_object_mut(), other.as_object()) else { return };
    for (key, below) in other {
        match into.get_mut(key) {
            Some(known) => {
                let [is_leaf, other_is_leaf] = [&*known, below].map(|it| *it == json!({}));
                if is_leaf != other_is_leaf {
                    known["."] = json!({});
                }
                unite(known, below);
            }
            None => drop(into.insert(key.clone(), below.clone())),
        }
    }
}

/// Whether a `k:` or `v:` key of `fieldsV1` names the item. A key that the item lacks has a default.
pub fn is_item(key: &str, item: &Value) -> bool {
    let Some((form, Ok(named))) = key.split_once(':').map(|it| (it.0, it.1.parse::<Value>()))
    else {
        return false;
    };
    match form {
        "k" => children(&named).all(|(name, value)| item.get(name).is_none_or(|own| own == value)),
        _ => form == "v" && *item == named,
    }
}

/// Whether drench holds the same fields in both, at the same API version.
pub fn same_claim(before: &Value, after: &Value) -> bool {
    let [before, after] = [before, after]
        .map(|object| our_entry(object).map(|entry| (&entry["apiVersion"], &entry["fieldsV1"])));
    before == after
}

/// True only if drench holds exactly the fields of `wanted`, and each has its value. An apply then
/// has nothing to set and nothing to remove. Where the server has respelled a value or filled in a
/// default inside an atomic one, this is false, and only a dry run can tell.
pub fn proves_equal(wanted: &Value, live: &Value) -> bool {
    our_entry(live).is_some_and(|entry| {
        entry["apiVersion"] == wanted["apiVersion"]
            && same_map(wanted, live, &entry["fieldsV1"], &UNTRACKED)
    })
}

fn same(wanted: &Value, live: &Value, held: &Value) -> bool {
    match wanted {
        // Others may have put entries into a map that drench declares empty, if it is not atomic.
        _ if children(held).next().is_none() => wanted == live,
        Value::Object(_) => same_map(wanted, live, held, &[]),
        Value::Array(items) => same_list(items, live, held),
        _ => false,
    }
}

pub fn children(held: &Value) -> impl Iterator<Item = (&String, &Value)> {
    held.as_object().into_iter().flatten().filter(|(key, _)| *key != ".")
}

fn same_map(wanted: &Value, live: &Value, held: &Value, untracked: &[&str]) -> bool {
    let Some(wanted) = wanted.as_object() else { return false };
    let tracked = wanted.keys().filter(|key| !untracked.contains(&key.as_str())).count();
    let is_same = |(key, held): (&String, &Value)| {
        let Some((key, wanted)) = key.strip_prefix("f:").and_then(|key| wanted.get_key_value(key))
        else {
            return false;
        };
        if key == "metadata" && untracked == UNTRACKED {
            same_map(wanted, &live[key], held, &UNTRACKED_METADATA)
        } else {
            !untracked.contains(&key.as_str()) && same(wanted, &live[key], held)
        }
    };
    children(held).count() == tracked && children(held).all(is_same)
}

/// The items that drench holds, in their live order, must be the wanted ones.
fn same_list(wanted: &[Value], live: &Value, held: &Value) -> bool {
    let live = live.as_array().map_or(&[][..], Vec::as_slice);
    let mut names: Option<Vec<String>> = None;
    let mut by_key = rustc_hash::FxHashMap::default();
    for (key, held) in children(held) {
        let parsed = key.get(2..).and_then(|text| serde_json::from_str::<Value>(text).ok());
        let Some(parsed) = parsed else { return false };
        if key.starts_with("k:") {
            names.get_or_insert_with(|| children(&parsed).map(|(key, _)| key.clone()).collect());
        } else if !key.starts_with("v:") {
            return false;
        }
        by_key.insert(parsed.to_string(), held);
    }
    let key_of = |item: &Value| match &names {
        Some(names) => {
            let fields = names.iter().map(|name| (name.clone(), item[name].clone()));
            Value::Object(fields.collect()).to_string()
        }
        None => item.to_string(),
    };
    let ours: Vec<_> =
        live.iter().filter_map(|item| Some((item, *by_key.get(&key_of(item))?))).collect();
    by_key.len() == wanted.len()
        && ours.len() == wanted.len()
        && wanted.iter().zip(ours).all(|(wanted, (live, held))| same(wanted, live, held))
}

/// The manager and the field of each conflict. Empty for any other error.
pub fn rivals(error: &ApiError) -> Vec<(&str, &str)> {
    let conflicts = error.causes().iter().filter(|cause| cause.reason == "FieldManagerConflict");
    conflicts.map(|it| (it.message.split('"').nth(1).unwrap_or_default(), &*it.field)).collect()
}

/// Whether a field of this manager was set by a person, which makes it drift.
pub fn is_by_hand(manager: &str) -> bool {
    manager.starts_with("kubectl") || manager == "before-first-apply"
}

pub fn is_deployer(manager: &str) -> bool {
    DEPLOYERS.iter().any(|(name, ..)| *name == manager)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wanted() -> Value {
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "finalizers": ["a", "b"]},
            "spec": {"args": ["x"], "ports": [{"port": 80}, {"port": 81, "name": "n"}]}})
    }

    fn live() -> Value {
        let held = json!({
            "f:metadata": {"f:finalizers": {"v:\"a\"": {}, "v:\"b\"": {}}},
            "f:spec": {"f:args": {}, "f:ports": {
                "k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}},
                "k:{\"port\":81,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}, "f:name": {}}}}});
        json!({"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": "p", "uid": "u", "finalizers": ["a", "theirs", "b"], "managedFields": [
                {"manager": "drench", "operation": "Apply", "apiVersion": "v1", "fieldsV1": held}]},
            "spec": {"args": ["x"], "default": 1, "ports": [
                {"port": 80, "protocol": "TCP"},
                {"port": 99, "protocol": "TCP"},
                {"port": 81, "protocol": "TCP", "name": "n"}]}})
    }

    #[test]
    fn defaults_and_the_items_of_others_do_not_matter() {
        assert!(proves_equal(&wanted(), &live()));
    }

    #[test]
    fn any_edit_to_the_source_is_a_doubt() {
        let edits = [
            ("/apiVersion", json!("v2")),
            ("/spec/args", json!(["x", "y"])),
            ("/spec/args", json!(null)),
            ("/spec/ports", json!([{"port": 81, "name": "n"}, {"port": 80}])),
            ("/spec/ports", json!([{"port": 80}])),
            ("/spec/ports/1", json!({"port": 81})),
            ("/spec/ports/0", json!({"port": 80, "protocol": "TCP"})),
            ("/spec", json!({"args": ["x"]})),
            ("/spec", json!({})),
            ("/metadata/finalizers", json!(["a", "theirs"])),
            ("/metadata", json!({"name": "p"})),
        ];
        for (pointer, value) in edits {
            let mut wanted = wanted();
            *wanted.pointer_mut(pointer).unwrap() = value.clone();
            assert!(!proves_equal(&wanted, &live()), "{pointer}: {value}");
        }
    }

    #[test]
    fn any_edit_to_a_declared_field_is_a_doubt() {
        let edits = [
            ("/spec/args", json!(["x", "y"])),
            ("/spec/ports/2/name", json!("m")),
            ("/spec/ports/0/protocol", json!("UDP")),
            ("/metadata/managedFields/0/operation", json!("Update")),
            ("/metadata/managedFields/0/fieldsV1/f:spec", json!({"f:args": {}})),
        ];
        for (pointer, value) in edits {
            let mut live = live();
            *live.pointer_mut(pointer).unwrap() = value.clone();
            assert!(!proves_equal(&wanted(), &live), "{pointer}: {value}");
        }
    }
}
