//! The index's entries for the parts of a `flux` manifest.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Diagnostic, Result};
use crate::engines::flux::Part;
use crate::render::names;
use crate::store::index::ManifestEntry;
use crate::yaml::{At, Text};

/// Each after those that it depends on, and otherwise by name; so the entry is the first.
pub fn ordered(
    parts: &[Part],
    manifest: &Text,
    errors: &mut Vec<(Text, Diagnostic)>,
) -> Vec<At<ManifestEntry>> {
    let mut needs: Vec<Vec<usize>> =
        parts.iter().map(|part| part.needs.iter().map(|need| need.value).collect()).collect();
    if let Err((cycle, closing)) = names::topological(parts.len(), |at| needs[at].clone()) {
        errors.extend(cycle_error(parts, &cycle, closing));
        needs.iter_mut().for_each(Vec::clear);
    }
    for (at, part) in parts.iter().enumerate() {
        let later = followers(at, &needs, &part.wants);
        needs[at].extend(part.wants.iter().filter(|wanted| !later.contains(wanted)));
    }

    let mut by_name: Vec<usize> = (0..parts.len()).collect();
    by_name.sort_by_key(|at| (*at > 0, &parts[*at].name));
    let ranks: FxHashMap<usize, usize> = by_name.iter().copied().zip(0..).collect();
    let ranked =
        |rank: usize| needs[by_name[rank]].iter().map(|at| ranks[at]).collect::<BTreeSet<_>>();
    let order = names::topological(parts.len(), |rank| ranked(rank).into_iter().collect());
    let entry = |rank: usize| {
        let Part { name, id, apply, origin, parent, .. } = &parts[by_name[rank]];
        let replaces = id.as_ref().map(|id| format!("{}/{}/{}", id.kind, id.namespace, id.name));
        let entry = ManifestEntry {
            name: name.clone(),
            depends_on: ranked(rank)
                .into_iter()
                .map(|it| parts[by_name[it]].name.clone())
                .collect(),
            part_of: manifest.clone(),
            replaces: replaces.unwrap_or_default().into(),
            emitted_by: parent.map(|at| parts[at].name.clone()).unwrap_or_default(),
            apply: apply.clone(),
            ..ManifestEntry::default()
        };
        At::new(entry, *origin)
    };
    order.unwrap_or_default().into_iter().map(entry).collect()
}

/// `first`, and each part that `starts` lead to which depends on it.
fn followers(first: usize, needs: &[Vec<usize>], starts: &[usize]) -> FxHashSet<usize> {
    let (mut pending, mut seen) = (starts.to_vec(), FxHashSet::default());
    let mut needed_by: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    while let Some(at) = pending.pop() {
        if !seen.insert(at) {
            continue;
        }
        for need in &needs[at] {
            needed_by.entry(*need).or_default().push(at);
            pending.push(*need);
        }
    }
    let (mut pending, mut later) = (vec![first], FxHashSet::default());
    while let Some(at) = pending.pop() {
        later.insert(at);
        pending.extend(needed_by.remove(&at).into_iter().flatten());
    }
    later
}

fn cycle_error(parts: &[Part], cycle: &[usize], closing: usize) -> Option<(Text, Diagnostic)> {
    let last = &parts[*cycle.last()?];
    let label = |at: &usize| parts[*at].id.as_ref().map_or("the entry".into(), ToString::to_string);
    let labels: Vec<String> = cycle.iter().map(label).collect();
    let message = format!(
        "Flux would wait for ever on this cycle: {}",
        names::cycle(labels.iter().map(String::as_str))
    );
    let mut error = Diagnostic::error(last.needs[closing].origin, message);
    for step in cycle.windows(2) {
        let need = parts[step[0]].needs.iter().find(|need| need.value == step[1])?;
        error = error
            .related(need.origin, format!("{} waits for {}", label(&step[0]), label(&step[1])));
    }
    let hint = "remove one `dependsOn`; an object also waits for the Kustomization that emits it";
    // It goes under the entry, since it spoils the order of every part.
    Some((parts[0].name.clone(), error.hint(hint)))
}

/// The entries of the declared manifests, with the parts of each `flux` one in its place. In a
/// `dependsOn`, its name stands for them all.
pub fn open_out(
    declared: Vec<ManifestEntry>,
    parts: &[Vec<At<ManifestEntry>>],
) -> Result<Vec<ManifestEntry>> {
    let by_name: FxHashMap<&Text, _> =
        parts.iter().filter_map(|parts| Some((&parts.first()?.part_of, parts))).collect();
    let mut names: FxHashSet<Text> =
        declared.iter().map(|it| it.name.to_ascii_lowercase()).collect();
    let mut all = Vec::with_capacity(declared.len());
    for entry in declared {
        let Some(parts) = by_name.get(&entry.name) else {
            all.push(entry);
            continue;
        };
        for (at, At { value: part, origin }) in parts.iter().enumerate() {
            if !names.insert(part.name.to_ascii_lowercase()) {
                return Err(Diagnostic::error(
                    *origin,
                    format!("there are two manifests named `{}`", part.name),
                )
                .hint("rename the other one, or have only one `flux` manifest reach this object"));
            }
            all.push(ManifestEntry {
                tags: entry.tags.clone(),
                depends_on: if at == 0 {
                    entry.depends_on.clone()
                } else {
                    part.depends_on.clone()
                },
                parallel: entry.parallel.clone(),
                apply: entry.apply.clone().or(part.apply.clone()),
                ..part.clone()
            });
        }
    }
    Ok(all)
}
