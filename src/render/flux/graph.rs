//! The parts of `flux` manifests, for `drench graph`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::narrow::{Patterns, affects_others};
use super::open_out;
use crate::diagnostic::Diagnostic;
use crate::render::findings::Findings;
use crate::render::{Listed, Progress, Project, Purpose, Selection};
use crate::store::index::ManifestEntry;
use crate::yaml::{At, Text};

impl Project<'_> {
    /// Like `list`, with the parts that a `flux` manifest has in any selected environment in its place.
    pub fn list_with_parts(
        &self,
        selection: &Selection,
        progress: &dyn Progress,
    ) -> Result<Vec<Listed>, Vec<Diagnostic>> {
        let listed = self.list(selection)?;
        let selected = self.select_manifests(selection).map_err(|error| vec![error])?;
        let wanted = |_, at: usize| selected[at] && self.manifests[at].is_flux();
        if !(0..selected.len()).any(|at| wanted(0, at)) {
            return Ok(listed);
        }
        let mut findings = Findings::default();
        let stages = self.stages(selection, &mut findings).map_err(|error| vec![error])?;
        let results = self.run(Purpose::Write, &stages, &wanted, progress, &mut findings);
        let mut parts: Vec<Vec<At<ManifestEntry>>> = vec![Vec::new(); selected.len()];
        let mut places = FxHashMap::default();
        for (stage, results) in stages.iter().zip(results) {
            for (at, report) in
                results.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?.report)))
            {
                for (name, error) in
                    report.of_parts.into_iter().filter(|(name, it)| affects_others(name, it))
                {
                    findings.add(
                        error.in_files(self.sources()),
                        Some(&stage.environment.name),
                        Some(&name),
                    );
                }
                for part in report.parts {
                    let place = *places.entry((at, part.name.clone())).or_insert(parts[at].len());
                    match parts[at].get_mut(place) {
                        Some(known) => known.value.depends_on.extend(part.value.depends_on),
                        None => parts[at].push(part),
                    }
                }
            }
        }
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
            open_out(listed.iter().map(entry).collect(), &parts).map_err(|error| vec![error])?;
        let patterns = Patterns::new(selection);
        let wholes =
            self.manifests.iter().filter(|it| it.names().any(|name| patterns.choose(name)));
        let wholes: Vec<&Text> = wholes.map(|manifest| &manifest.name.value).collect();
        all.retain(|it| {
            it.part_of.is_empty() || wholes.contains(&&it.part_of) || patterns.choose(&it.name)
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
}
