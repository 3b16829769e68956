//! Reports each cause of errors once, however many objects it stops.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::apply::cluster::Target;
use crate::diagnostic::{Diagnostic, counted};

/// Fewer errors than this are easier to read whole.
const WORTH_A_GROUP: usize = 4;
const MOST_NAMED: usize = 8;

/// Errors that differ only in the object that they name become the first of them, with a note.
pub fn grouped_by_cause<'t>(
    errors: impl Iterator<Item = (&'t Target, Diagnostic)>,
) -> Vec<Diagnostic> {
    let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), FxHashMap::default());
    let mut seen = FxHashSet::default();
    for (target, error) in errors.filter(|(target, _)| seen.insert(*target)) {
        let words = error.message().replace(&target.to_string(), "");
        let at = *positions
            .entry(words.replace(&format!("\"{}\"", target.name()), ""))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push((target, error));
    }
    let told = |mut group: Vec<(&'t Target, Diagnostic)>| {
        if group.len() >= WORTH_A_GROUP {
            let others = group.split_off(1);
            let mut names: Vec<_> =
                others.iter().take(MOST_NAMED).map(|it| it.0.to_string()).collect();
            names.extend((others.len() > MOST_NAMED).then(|| "…".to_owned()));
            let note = format!(
                "the same goes for {}: {}",
                counted(others.len(), "other object"),
                names.join(", ")
            );
            group[0].1 = group[0].1.clone().note(note);
        }
        group.into_iter().map(|(_, error)| error)
    };
    groups.into_iter().flat_map(told).collect()
}
