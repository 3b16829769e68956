//! The manifests of a project, and what each depends on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::context::Context;
use super::findings::Findings;
use super::index::with_units;
use super::narrow::Patterns;
use super::progress::Progress;
use super::run::run;
use super::stage::stages;
use crate::config::{Config, Manifest, Selection};
use crate::diagnostic::Diagnostic;
use crate::graph;
use crate::inputs::Files;
use crate::store::index::ManifestEntry;
use crate::yaml::{At, Text};

pub struct Listed {
    pub name: Text,
    pub tags: Vec<Text>,
    /// Positions among the manifests that are listed.
    pub depends_on: Vec<usize>,
}

/// The selected manifests, each after those that it depends on. If environments are selected,
/// only the manifests that one of them has.
pub fn list(
    config: &Config,
    files: &Files,
    selection: &Selection,
) -> Result<Vec<Listed>, Vec<Diagnostic>> {
    let mut chosen = config.select_manifests(selection).map_err(|error| vec![error])?;
    let mut is_enabled = vec![true; chosen.len()];
    let is_in_all = |manifest: &Manifest| manifest.only_in.is_none();
    if !selection.environments.is_empty() || !config.manifests.iter().any(is_in_all) {
        let mut findings = Findings::default();
        let stages = stages(&Context::untraced(config, files), selection, &mut findings)
            .map_err(|error| vec![error])?;
        if findings.has_errors() {
            return Err(findings.into_diagnostics());
        }
        for (at, chosen) in chosen.iter_mut().enumerate() {
            is_enabled[at] = stages.iter().any(|stage| matches!(stage.manifests[at], Ok(Some(_))));
            *chosen &= is_enabled[at];
        }
    }
    // A cycle was refused when the project was loaded.
    let needs = |at: usize| config.manifests[at].depends_on.clone();
    let order = graph::topological(chosen.len(), needs).unwrap_or_default();
    let mut positions = vec![None; chosen.len()];
    let (mut listed, mut by_name) = (Vec::<Listed>::new(), FxHashMap::default());
    for at in order.into_iter().filter(|at| chosen[*at]) {
        let Manifest { name, tags, .. } = &config.manifests[at];
        // Each environment may have its own copy of a manifest.
        let position = *by_name.entry(&name.value).or_insert(listed.len());
        positions[at] = Some(position);
        if let Some(first) = listed.get_mut(position) {
            first.tags.extend(tags.iter().cloned());
            first.tags.sort_unstable();
            first.tags.dedup();
            continue;
        }
        let needs = config.needs(at, |at| is_enabled[at]);
        let depends_on = needs.into_iter().filter_map(|need| positions[need]).collect();
        listed.push(Listed { name: name.value.clone(), tags: tags.clone(), depends_on });
    }
    Ok(listed)
}

/// Like `list`, with the units that a manifest has in any selected environment in its place.
pub fn list_units(
    config: &Config,
    files: &Files,
    selection: &Selection,
    progress: &dyn Progress,
) -> Result<Vec<Listed>, Vec<Diagnostic>> {
    let listed = list(config, files, selection)?;
    let selected = config.select_manifests(selection).map_err(|error| vec![error])?;
    let wanted = |_, at: usize| selected[at] && config.manifests[at].source.has_units();
    if !(0..selected.len()).any(|at| wanted(0, at)) {
        return Ok(listed);
    }
    let (context, mut findings) = (&Context::untraced(config, files), Findings::default());
    let stages = stages(context, selection, &mut findings).map_err(|error| vec![error])?;
    let mut ran = run(context, &stages, &wanted, progress);
    let mut units: Vec<Vec<At<ManifestEntry>>> = vec![Vec::new(); selected.len()];
    let mut places = FxHashMap::default();
    for job in &mut ran.jobs {
        let Ok(output) = &mut job.result else { continue };
        // Only an error that may hide other units spoils the list.
        output.retain_units(|_| false);
        for unit in output.units.drain(..) {
            // In another environment, another manifest may have a unit of the same name.
            let new = (job.manifest, units[job.manifest].len());
            let (manifest, place) = *places.entry(unit.name.clone()).or_insert(new);
            let known = &mut units[manifest];
            match known.get_mut(place) {
                Some(known) => known.value.depends_on.extend(unit.value.depends_on),
                None => known.push(unit),
            }
        }
    }
    ran.report(context, &stages, &mut findings);
    if findings.has_errors() {
        return Err(findings.into_diagnostics());
    }

    let entry = |own: &Listed| ManifestEntry {
        name: own.name.clone(),
        tags: own.tags.clone(),
        depends_on: own.depends_on.iter().map(|at| listed[*at].name.clone()).collect(),
        ..ManifestEntry::default()
    };
    let mut all =
        with_units(listed.iter().map(entry).collect(), units).map_err(|error| vec![error])?;
    let patterns = Patterns::new(selection);
    let wholes = config.manifests.iter().filter(|it| patterns.select_whole(it));
    let wholes: Vec<&Text> = wholes.map(|manifest| &manifest.name.value).collect();
    all.retain(|it| {
        it.part_of.is_empty() || wholes.contains(&&it.part_of) || patterns.matches(&it.name)
    });
    let mut positions: FxHashMap<&Text, Vec<usize>> = FxHashMap::default();
    for (at, entry) in all.iter().enumerate() {
        for name in [&entry.name, &entry.part_of] {
            positions.entry(name).or_default().push(at);
        }
    }
    let listed = |entry: &ManifestEntry| {
        let needs = entry.depends_on.iter().filter_map(|name| positions.get(name)).flatten();
        let depends_on = needs.copied().collect::<BTreeSet<_>>().into_iter().collect();
        Listed { name: entry.name.clone(), tags: entry.tags.clone(), depends_on }
    };
    Ok(all.iter().map(listed).collect())
}
