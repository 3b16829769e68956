//! Finds what a strategic merge loses that its patch did not ask to lose.
//!
//! kustomize mixes up the items of a list when some lack a merge key, or when one is repeated. It
//! also replaces every list that its schemas do not know, such as a custom kind's containers.

use rustc_hash::FxHashMap;

use super::merge::{DIRECTIVE, Losses, Merger};
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::kube::schema::Shape;
use crate::yaml::{Node, Text};

/// The one merge key of Kubernetes' kinds that has a default, and that default.
const PROTOCOL: (&str, &str) = ("protocol", "TCP");

/// An item's values for the merge keys, as the server will see them.
fn identity(item: &Node, keys: &[&str]) -> Vec<Text> {
    let value = |key: &&str| match item.text_of(key) {
        "" if *key == PROTOCOL.0 => PROTOCOL.1.into(),
        value => value.into(),
    };
    keys.iter().map(value).collect()
}

impl<'a> Merger<'a> {
    /// Holds `merged`, which is kustomize's answer for a list of the odd sort, to the plain meaning
    /// of the patch. A project's own overlay gets that meaning; kustomize's bytes get a warning.
    pub(super) fn audited(
        &self,
        merged: Vec<Node>,
        (old, changes): (&[Node], &[&Node]),
        keys: &[&str],
        shape: Option<Shape<'a>>,
    ) -> Result<Vec<Node>> {
        // What is wrong deeper down was found on the way to `merged`.
        let quiet = Merger { losses: &Losses::default(), ..*self };
        let Ok(meant) = quiet.merge_as_intended(old, changes, keys, shape) else {
            return Ok(merged);
        };
        let mut present: FxHashMap<_, Vec<&Node>> = FxHashMap::default();
        merged.iter().for_each(|item| present.entry(identity(item, keys)).or_default().push(item));
        let is_lost = |item: &&Node| {
            !present.get(&identity(item, keys)).is_some_and(|all| all.contains(item))
        };
        let Some(lost) = meant.iter().find(is_lost) else { return Ok(merged) };
        if self.schema.is_own() {
            return Ok(meant);
        }
        let is_its = |change: &&&Node| identity(change, keys) == identity(lost, keys);
        let change = changes.iter().find(is_its);
        let lacks =
            |key: &&&str| old.iter().chain(changes.iter().copied()).any(|it| it.get(key).is_none());
        let hint = match keys.iter().find(lacks) {
            Some(key) => {
                format!("give every item of the list its `{key}`, in the object and the patch")
            }
            None if change.is_some_and(|it| it.get(DIRECTIVE).is_some()) => {
                "to replace one item, use a JSON patch".to_owned()
            }
            None => "the object has this item twice; remove one, or use a JSON patch".to_owned(),
        };
        let (origin, message) = match change {
            Some(change) => (change.origin, "kustomize loses this item of the patch"),
            None => (lost.origin, "kustomize loses this item when it patches the object"),
        };
        self.losses
            .borrow_mut()
            .push(Diagnostic::warning(Rule::LOST_ITEM, origin, message).hint(hint));
        Ok(merged)
    }

    /// Each item of the patch is merged into the last one of its identity, or else comes first.
    fn merge_as_intended(
        &self,
        old: &[Node],
        changes: &[&Node],
        keys: &[&str],
        shape: Option<Shape<'a>>,
    ) -> Result<Vec<Node>> {
        let has_key = |item: &Node| !item.text_of(keys[0]).is_empty();
        let places: FxHashMap<_, usize> =
            old.iter().map(|it| identity(it, keys)).zip(0..).collect();
        let mut firsts: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        old.iter()
            .zip(0..)
            .for_each(|(it, at)| firsts.entry(it.text_of(keys[0])).or_default().push(at));
        let place_of = |change: &Node| places.get(&identity(change, keys)).copied();
        let mut targets: Vec<Option<&Node>> = vec![None; old.len()];
        let mut unplaced = Vec::new();
        for change in changes.iter().copied() {
            match place_of(change).filter(|_| has_key(change)) {
                Some(at) => _ = targets[at].get_or_insert(change),
                None => unplaced.push(change),
            }
        }
        let mut meant = Vec::new();
        for change in unplaced {
            // A port with no protocol means the only one of its number, whatever that one's is.
            let is_partial = has_key(change) && keys.iter().any(|key| change.get(key).is_none());
            match firsts.get(change.text_of(keys[0])).map(Vec::as_slice) {
                Some(&[at]) if is_partial && targets[at].is_none() => targets[at] = Some(change),
                _ => meant.extend(self.merge(None, Some(change), shape)?.or_keep(None)),
            }
        }
        for (at, (item, change)) in old.iter().zip(targets).enumerate() {
            if !has_key(item) || place_of(item) == Some(at) {
                meant.extend(self.merge(Some(item), change, shape)?.or_keep(Some(item)));
            }
        }
        meant.retain(|item| !item.is_void());
        Ok(meant)
    }

    /// Warns of a list that takes the place of another, where it reads as if it were to be merged: an
    /// item has an old one's name and only some of its fields, or containers would go.
    pub(super) fn warn_of_replaced_list(&self, field: &str, old: &Node, patch: &Node) {
        fn name(item: &Node) -> &str {
            item.get("name").or_else(|| item.get("metadata")?.get("name")).map_or("", Node::text)
        }
        let (old, changes) = (old.items(), patch.items());
        if changes.is_empty() || old.iter().chain(changes).any(|item| name(item).is_empty()) {
            return;
        }
        let changes: FxHashMap<&str, &Node> = changes.iter().map(|it| (name(it), it)).collect();
        let holds_containers = matches!(field, "containers" | "initContainers");
        let loses = |item: &&Node| match changes.get(name(item)) {
            None => holds_containers,
            Some(change) => {
                let only_in = |one: &Node, other: &Node| {
                    one.entries().iter().filter(|it| other.get(&it.key.text).is_none()).count()
                };
                // One that swaps a field for another, as `valueFrom` for `value`, replaces it.
                let swaps = only_in(item, change) == 1
                    && only_in(change, item) > 0
                    && !holds_containers
                    && item.get("image").is_some() == change.get("image").is_some();
                only_in(item, change) > 0 && !swaps
            }
        };
        let Some(lost) = old.iter().find(loses) else { return };
        let message =
            format!("this replaces all of `{field}`, since no schema says how its items merge");
        let hint = match self.schema.is_own() {
            true => {
                "to merge them, list a CRD that gives their keys under `spec.crds`; or use a JSON patch"
            }
            false => "use a JSON patch, which can change one item or replace them all",
        };
        let warning = Diagnostic::warning(Rule::REPLACED_LIST, patch.origin, message);
        self.losses.borrow_mut().push(
            warning.related(lost.origin, "this item is lost, in whole or in part").hint(hint),
        );
    }
}
