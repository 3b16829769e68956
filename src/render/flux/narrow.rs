//! `-m` for the parts of a `flux` manifest, whose names are known only once it has rendered.

use std::collections::BTreeSet;

use globset::{Glob, GlobMatcher};

use crate::diagnostic::{Diagnostic, Origin, Rule, choices};
use crate::engines::flux::PREFIXES;
use crate::render::findings::Findings;
use crate::render::job::Rendered;
use crate::render::stage::Stage;
use crate::render::{Project, Selection};
use crate::yaml::Text;

pub fn may_name_part(pattern: &str) -> bool {
    let fixed = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
    PREFIXES.iter().any(|it| fixed.starts_with(it) || (fixed != pattern && it.starts_with(fixed)))
}

/// A Kustomization that fails may hold, or change, any other part.
pub fn affects_others(part: &str, found: &Diagnostic) -> bool {
    found.is_error() && !part.starts_with(PREFIXES[1])
}

/// Those of `-m`.
pub struct Patterns(Vec<GlobMatcher>);

impl Patterns {
    pub fn new(selection: &Selection) -> Self {
        let globs = selection.manifests.iter().flat_map(|pattern| Glob::new(pattern));
        Self(globs.map(|glob| glob.compile_matcher()).collect())
    }

    pub fn choose(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| glob.is_match(name))
    }
}

impl Project<'_> {
    /// Drops what is not selected, reports on the rest, and gives the names of all that is selected.
    pub(in crate::render) fn narrow(
        &self,
        (selection, selected): (&Selection, &[bool]),
        stages: &[Stage],
        results: &mut [Vec<Option<Rendered>>],
        findings: &mut Findings,
    ) -> Vec<Text> {
        let patterns = Patterns::new(selection);
        let matches = |name: &str| patterns.choose(name);
        let is_whole = |at: usize| {
            let manifest = &self.manifests[at];
            selected[at] && (!manifest.is_flux() || manifest.names().any(|name| matches(name)))
        };
        let whole = (0..selected.len()).filter(|at| is_whole(*at));
        let mut only: Vec<Text> = whole.map(|at| self.manifests[at].name.value.clone()).collect();
        let (mut known, mut chosen) = (BTreeSet::new(), BTreeSet::new());
        for (stage, results) in stages.iter().zip(results) {
            for (at, rendered) in results.iter_mut().enumerate() {
                let Some(rendered) = rendered.as_mut().filter(|_| self.manifests[at].is_flux())
                else {
                    continue;
                };
                let is_whole = is_whole(at);
                let is_chosen = |name: &Text| is_whole || matches(name);
                for part in &rendered.report.parts {
                    known.insert(part.name.clone());
                    chosen.extend(is_chosen(&part.name).then(|| part.name.clone()));
                }
                rendered.files.retain(|file| is_chosen(&file.entry.manifest));
                rendered.plaintext.retain(|secret| secret.part.as_ref().is_none_or(is_chosen));
                let mut found = std::mem::take(&mut rendered.report.of_parts);
                found.retain(|(name, found)| is_chosen(name) || affects_others(name, found));
                for of_part in found.chunk_by(|a, b| a.0 == b.0) {
                    let all: Vec<_> = of_part
                        .iter()
                        .map(|(_, it)| it.clone().or_rule(Rule::FLUX_ERROR))
                        .collect();
                    let place = (&stage.environment.name.value, &of_part[0].0);
                    findings.add_of_manifest(&all, place, &rendered.files, self.sources());
                }
            }
        }
        let declared = self.manifests.iter().flat_map(|manifest| manifest.names());
        let all = known.iter().chain(declared.collect::<Vec<_>>());
        for glob in
            patterns.0.iter().filter(|glob| !all.clone().any(|name| glob.is_match(name.as_str())))
        {
            let pattern = glob.glob().glob();
            // The part may be in the environments of another shard.
            if !findings.has_errors() && selection.shard.is_none() {
                let error =
                    Diagnostic::error(Origin::UNKNOWN, format!("no manifest matches `{pattern}`"));
                findings.add(error.hint(choices(pattern, all.clone())), None, None);
            }
        }
        only.extend(chosen);
        only
    }
}
