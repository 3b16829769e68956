//! Which changes to an Application, or to `delivery`, delete or move what is deployed.

use crate::yaml::Node;

const MOVES: &str =
    "Argo CD deploys the objects to the new place, and abandons or prunes the old ones";
const PRUNES: &str = "Argo CD now deletes the objects that are no longer in its sources";
const CASCADES: &str = "deleting the Application now deletes its objects";
const REPLACES: &str = "Argo CD may now delete objects and make them again";
const DELETED: &str = "as the Application goes, Argo CD deletes all its objects";
const ABANDONED: &str = "without the Application, nothing manages or deletes its objects";

fn at<'a>(node: Option<&'a Node>, keys: &str) -> Option<&'a Node> {
    keys.split('.').try_fold(node?, Node::get)
}

/// The danger of removing this entry of the index's `manifests`.
pub fn of_removal(entry: &Node) -> Option<&'static str> {
    entry.get("application")?;
    let policy = at(Some(entry), "apply.deletionPolicy").map(Node::text);
    Some(if policy == Some("Delete") { DELETED } else { ABANDONED })
}

/// The danger of an edit at `keys` from an index or an entry of its `manifests`, which was `old`.
pub fn of_change(keys: &[&str], old: Option<&Node>, new: Option<&Node>) -> Option<&'static str> {
    let holder = match keys {
        ["application", ..] => "application",
        ["delivery"] | ["delivery", "argocd", ..] => "delivery.argocd",
        _ => return None,
    };
    let sides = |field: &str| {
        let path = format!("{holder}.{field}");
        // An edit above a field need not concern it.
        let is_on_way = path.split('.').zip(keys).all(|(step, key)| step == *key);
        [old, new].map(|side| at(side, &path).filter(|_| is_on_way))
    };
    let gains = |field: &str, is_it: &dyn Fn(&str) -> bool| {
        let has =
            |value: &Node| is_it(value.text()) || value.items().iter().any(|it| is_it(it.text()));
        sides(field).map(|side| side.is_some_and(has)) == [false, true]
    };
    let [was_at, is_at] = sides("spec.destination");
    if was_at != is_at {
        Some(MOVES)
    } else if gains("spec.syncPolicy.automated.prune", &|flag| flag == "true") {
        Some(PRUNES)
    } else if gains("metadata.finalizers", &|name| name.starts_with("resources-finalizer.")) {
        Some(CASCADES)
    } else {
        let replaces = |option: &str| matches!(option, "Replace=true" | "Force=true");
        gains("spec.syncPolicy.syncOptions", &replaces).then_some(REPLACES)
    }
}
