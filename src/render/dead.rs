//! Finds configuration that has no effect in any environment.

use std::collections::BTreeMap;

use super::findings::Findings;
use super::render::Purpose;
use super::stage::Stage;
use super::{Progress, Project, Selection, vars};
use crate::diagnostic::{Diagnostic, Effect, Effects, Place, Rule};
use crate::yaml::{Node, Text};

impl Project<'_> {
    /// To be called after `stages` have rendered for `Purpose::Check`.
    pub(super) fn dead(
        &self,
        stages: &[Stage],
        selection: &Selection,
        progress: &dyn Progress,
    ) -> Vec<Diagnostic> {
        let mut suspects = self.suspects(stages);
        // What a narrowed run does not use may be for another environment or manifest.
        if !suspects.is_empty()
            && (!selection.has_all_environments() || !selection.has_all_manifests())
        {
            let mut findings = Findings::default();
            let all = self.stages(&Selection::default(), &mut findings).unwrap_or_default();
            all.iter().for_each(|stage| drop(self.delivery(stage)));
            let results = self.run(Purpose::Check, &all, &|_, _| true, progress, &mut findings);
            let has_failed = findings.has_errors()
                || results.iter().flatten().flatten().any(|it| it.report.has_failed_parts());
            let confirmed = if has_failed { BTreeMap::new() } else { self.suspects(stages) };
            suspects =
                confirmed.into_iter().filter(|(place, _)| suspects.contains_key(place)).collect();
        }
        suspects.into_values().collect()
    }

    /// The values of `--set` that nothing has read in this run.
    pub(super) fn unread_overrides(&self) -> impl Iterator<Item = Diagnostic> + use<> {
        let unread = Effects::default();
        self.note_unread(&self.overrides, &mut Vec::new(), &unread);
        unread.dead(self.sources()).into_values()
    }

    fn suspects(&self, stages: &[Stage]) -> BTreeMap<Place, Diagnostic> {
        let of_manifests =
            self.manifests.iter().flat_map(|manifest| &manifest.levels).map(|level| &level.vars);
        let layers = stages.iter().flat_map(|stage| stage.environment.layers.iter().flatten());
        let unread = Effects::default();
        for vars in [&self.vars, &self.overrides]
            .into_iter()
            .chain(of_manifests)
            .chain(layers.map(|layer| &layer.vars))
        {
            self.note_unread(vars, &mut Vec::new(), &unread);
        }
        let sources = &self.files.sources;
        self.effects.dead(sources).into_iter().chain(unread.dead(sources)).collect()
    }

    fn note_unread(&self, vars: &Node, path: &mut Vec<Text>, unread: &Effects) {
        for entry in vars.entries() {
            path.push(entry.key.text.clone());
            if self.reads.has(path) {
                self.note_unread(&entry.value, path, unread);
            } else if !self.policies.iter().any(|policy| policy.may_read(&path[0])) {
                let warning = Diagnostic::warning(
                    Rule::UNREAD_VAR,
                    entry.key.origin,
                    format!("nothing reads the var `{}`", vars::name(path)),
                )
                .masked_if_credential(&vars::name(path))
                .hint("correct its name, or remove it");
                unread.note(entry.key.origin, Effect::Unused(warning));
            }
            path.pop();
        }
    }
}
