//! Renders every selected manifest of every selected environment, in parallel.

use rayon::prelude::*;

use super::assemble::{Assembly, report_unknown_kinds};
use super::findings::{Findings, offer_acceptance};
use super::job::Rendered;
use super::overlay::Matches;
use super::secrets::Refusals;
use super::{Project, Selection};
use crate::diagnostic::{Diagnostic, Result};
use crate::store::tree;

pub trait Progress: Sync {
    fn start(&self, task: &'static str, total: usize);
    fn advance(&self, done: usize);
}

/// For a run that nobody follows.
impl Progress for () {
    fn start(&self, _: &'static str, _: usize) {}

    fn advance(&self, _: usize) {}
}

pub struct Outcome {
    /// `None` if there is an error among the diagnostics.
    pub environments: Option<Vec<tree::Environment>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What a run is for, which decides what it keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The files' text alone.
    Write,
    /// Also each file's `object`.
    Review,
    /// Also warnings of configuration that has no effect.
    Check,
    /// Also each object's history, and the values behind what charts print.
    Explain,
    /// The history alone.
    Probe,
}

impl Project<'_> {
    /// One failure hides no other, and diagnostics come in the order of the project file.
    pub fn render(&self, selection: &Selection, progress: &dyn Progress) -> Outcome {
        let (environments, diagnostics) = self.render_for(Purpose::Write, selection, progress);
        let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
        Outcome { environments: is_sound.then_some(environments), diagnostics }
    }

    /// If there is an error among the diagnostics, the environments hold only what did render.
    pub fn render_for(
        &self,
        purpose: Purpose,
        selection: &Selection,
        progress: &dyn Progress,
    ) -> (Vec<tree::Environment>, Vec<Diagnostic>) {
        let refuses = matches!(purpose, Purpose::Write | Purpose::Check);
        let mut findings = Findings::new(&self.accepted, refuses);
        self.warnings.iter().for_each(|warning| findings.add(warning.clone(), None, None));
        let environments =
            self.render_into(purpose, selection, progress, &mut findings).unwrap_or_else(|error| {
                findings.add(error, None, None);
                Vec::new()
            });
        let diagnostics = findings.into_diagnostics().into_iter();
        let mut diagnostics: Vec<_> = diagnostics.map(|it| self.redact(it)).collect();
        // `check` has more findings to add to the lines.
        if purpose != Purpose::Check {
            offer_acceptance(&mut diagnostics, &self.accepted);
        }
        (environments, diagnostics)
    }

    fn render_into(
        &self,
        purpose: Purpose,
        selection: &Selection,
        progress: &dyn Progress,
        findings: &mut Findings,
    ) -> Result<Vec<tree::Environment>> {
        // A watch recalls jobs, and does not see what those read.
        let follows_overrides = !self.overrides.is_void() && self.recall.is_none();
        if matches!(purpose, Purpose::Check | Purpose::Explain) || follows_overrides {
            self.reads.start();
        }
        let selected = self.select_manifests(selection)?;
        let stages = self.stages(selection, findings)?;
        for stage in &stages {
            if let Err(error) = self.delivery(stage) {
                findings.add(error, Some(&stage.environment.name), None);
            }
        }
        let mut results =
            self.run(purpose, &stages, &|_, manifest| selected[manifest], progress, findings);
        let only = self.narrow((selection, &selected), &stages, &mut results, findings);
        let mut matches = vec![Matches::default(); stages.len()];
        note_matches(&mut matches, &results);
        let mut assemblies: Vec<Assembly> = stages
            .iter()
            .zip(results)
            .map(|(stage, results)| Assembly::new(self, stage, results, findings))
            .collect();

        // A path must not depend on what else is selected, and an unselected manifest may hold the
        // CRD that gives a kind its scope, or the object that a shared overlay is for.
        if !selection.has_all_manifests() && !findings.has_errors() && purpose != Purpose::Explain {
            let needs_more = assemblies.iter().zip(&matches).map(|(assembly, matches)| {
                assembly.has_unknown_kinds() || matches.errors().next().is_some()
            });
            let needs_more: Vec<bool> = needs_more.collect();
            let others = self.run(
                Purpose::Write,
                &stages,
                &|stage, manifest| needs_more[stage] && !selected[manifest],
                progress,
                &mut Findings::default(),
            );
            note_matches(&mut matches, &others);
            assemblies
                .iter_mut()
                .zip(others)
                .for_each(|(assembly, others)| assembly.learn_scopes(others.iter().flatten()));
        }

        // What a rule is for may be in a manifest that failed.
        if !findings.has_errors() {
            for (stage, matches) in stages.iter().zip(&matches) {
                for error in matches.errors() {
                    let error = error.clone().in_files(&self.files.sources);
                    findings.add(error, Some(&stage.environment.name), None);
                }
            }
        }

        if purpose == Purpose::Check && !findings.has_errors() && !stages.is_empty() {
            self.dead(&stages, selection, progress)
                .into_iter()
                .for_each(|warning| findings.add(warning, None, None));
        }

        if purpose != Purpose::Check && follows_overrides && !findings.has_errors() {
            self.unread_overrides().for_each(|warning| findings.add(warning, None, None));
        }

        let only = (!selection.has_all_manifests()).then_some(only);
        let mut refusals = Refusals::default();
        assemblies.iter().for_each(|assembly| assembly.check_secrets(&mut refusals, findings));
        let mut finished: Vec<_> =
            assemblies.into_par_iter().map(|assembly| assembly.finish(only.clone())).collect();
        finished.iter_mut().for_each(|one| one.report(findings, self.sources()));
        if !findings.has_errors() {
            report_unknown_kinds(&finished, &self.accepted, findings);
        }
        let mut environments: Vec<_> = finished.into_iter().map(|one| one.environment).collect();
        if matches!(purpose, Purpose::Review | Purpose::Explain) {
            let note = |(one, stage): (&mut tree::Environment, _)| {
                one.credentials = self.credentials(stage)
            };
            environments.par_iter_mut().zip(&stages).for_each(note);
        }
        if !findings.has_errors() && selection.has_all_manifests() {
            self.report_emptied(&stages, &environments, findings);
        }
        if !self.allows_placeholders {
            let error = super::flux::refuse_placeholders(&environments);
            error
                .into_iter()
                .for_each(|error| findings.add(error.in_files(self.sources()), None, None));
        }
        refusals
            .into_error(&self.allow_plaintext, &self.files.sources)
            .into_iter()
            .for_each(|error| findings.add(error, None, None));
        Ok(environments)
    }
}

fn note_matches(matches: &mut [Matches], results: &[Vec<Option<Rendered>>]) {
    for (matches, results) in matches.iter_mut().zip(results) {
        let rules = results.iter().flatten().flat_map(|rendered| &rendered.report.shared_rules);
        rules.for_each(|(overlay, rules)| matches.add(*overlay, rules));
    }
}
