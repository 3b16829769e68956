//! Finds the keys that Helm drops, because another key of their map reads the same.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::engines::helm::values::{Typing, entries};
use crate::yaml::typing::old_bool;
use crate::yaml::{Entry, Key, Node, Trail};

/// Finds each key whose value gives way to another one in the same map.
pub(super) fn lost_keys(node: &Node, trail: &Trail, typing: Typing, lost: &mut Vec<Diagnostic>) {
    let may_be_renamed = |Entry { key, .. }: &Entry| {
        !key.is_string || key.text == "<<" || old_bool(&key.text).is_some()
    };
    if node.as_map().is_some_and(|map| map.iter().any(may_be_renamed) || map.has_repeats()) {
        let merge = node.entries().iter().rfind(|entry| entry.key.text == "<<");
        // A tree that still has a `<<` has not been typed.
        let typing = if merge.is_some() { Typing::File } else { typing };
        let all = entries(node, typing).unwrap_or_default();
        let winners: FxHashMap<_, _> = all.iter().map(|(key, entry)| (key, *entry)).collect();
        let is_own = |entry: &Entry| node.entries().as_ptr_range().contains(&&raw const *entry);
        for (key, entry) in all.iter().filter(|(_, entry)| is_own(entry)) {
            let winner = winners[key];
            if !std::ptr::eq(winner, *entry) && winner.value != entry.value {
                let path = Trail::Key(trail, &winner.key.text);
                lost.push(match merge.filter(|_| !is_own(winner)) {
                    Some(merge) => merged_over(&path, &entry.key, &merge.key),
                    None => repeated(&path, &entry.key, &winner.key),
                });
            }
        }
    }
    for (at, child) in node.children().enumerate() {
        lost_keys(child, &trail.child(node, at), typing, lost);
    }
}

fn repeated(path: &Trail, first: &Key, last: &Key) -> Diagnostic {
    let message = format!("`{path}` is set twice, and the first value is lost");
    let error = Diagnostic::error(last.origin, message).related(first.origin, "first set here");
    match first.text == last.text {
        true => error.hint("remove one of them, or merge their values"),
        false => error.note("Helm reads both keys as the same one").hint("put them in quotes"),
    }
}

fn merged_over(path: &Trail, own: &Key, merge: &Key) -> Diagnostic {
    let message = format!("`{path}` is lost, since in Helm the `<<` after it sets it again");
    Diagnostic::error(own.origin, message)
        .related(merge.origin, "set again here")
        .hint("move the `<<` to the top of its map")
}
