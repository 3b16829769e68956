//! Renders every selected manifest of every selected environment, in parallel.

use std::path::PathBuf;

use rayon::prelude::*;

use super::assemble::Assembly;
use super::findings::Findings;
use super::job::{Job, Rendered};
use super::secrets::Refusals;
use super::stage::Stage;
use super::{Project, Selection};
use crate::diagnostic::{Diagnostic, Result, in_source_order};
use crate::kustomize::{Finish, Kustomizations, LoadRestrictor, Options};

use crate::tree;

pub trait Progress: Sync {
    fn start(&self, task: &'static str, total: usize);
    fn advance(&self, done: usize);
}

pub struct Outcome {
    /// `None` if there is an error among the diagnostics.
    pub environments: Option<Vec<tree::Environment>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Project<'_> {
    /// One failure hides no other, and diagnostics come in the order of the project file.
    pub fn render(&self, selection: &Selection, progress: &dyn Progress) -> Outcome {
        let mut findings = Findings::default();
        self.warnings.iter().for_each(|warning| findings.add(warning.clone(), None, None));
        let environments =
            self.render_into(selection, progress, &mut findings).unwrap_or_else(|error| {
                findings.add(error, None, None);
                Vec::new()
            });
        Outcome {
            environments: (!findings.has_errors()).then_some(environments),
            diagnostics: findings.into_diagnostics(),
        }
    }

    fn render_into(
        &self,
        selection: &Selection,
        progress: &dyn Progress,
        findings: &mut Findings,
    ) -> Result<Vec<tree::Environment>> {
        let selected = self.select_manifests(selection)?;
        let stages = self.stages(selection, findings)?;
        let results = self.run(&stages, &|_, manifest| selected[manifest], progress, findings);
        let mut assemblies: Vec<Assembly> = stages
            .iter()
            .zip(results)
            .map(|(stage, results)| Assembly::new(self, stage, results, findings))
            .collect();

        // A path must not depend on what else is selected, and an unselected manifest may hold the
        // CRD that gives a kind its scope.
        if !selection.has_all_manifests() && !findings.has_errors() {
            let needs_more: Vec<bool> =
                assemblies.iter().map(Assembly::has_unknown_kinds).collect();
            let others = self.run(
                &stages,
                &|stage, manifest| needs_more[stage] && !selected[manifest],
                progress,
                &mut Findings::default(),
            );
            assemblies
                .iter_mut()
                .zip(others)
                .for_each(|(assembly, others)| assembly.learn_scopes(others.iter().flatten()));
        }

        let only = (!selection.has_all_manifests()).then(|| {
            self.manifests
                .iter()
                .zip(&selected)
                .filter(|(_, selected)| **selected)
                .map(|(manifest, _)| manifest.name.value.clone())
                .collect::<Vec<_>>()
        });
        let mut refusals = Refusals::default();
        assemblies.iter().for_each(|assembly| assembly.check_secrets(&mut refusals, findings));
        let finished: Vec<_> =
            assemblies.into_par_iter().map(|assembly| assembly.finish(only.clone())).collect();
        let mut environments = Vec::with_capacity(finished.len());
        let mut unknown_kinds = super::assemble::UnknownKinds::default();
        for (environment, diagnostics, unknown) in finished {
            diagnostics.into_iter().for_each(|diagnostic| {
                findings.add(diagnostic, Some(&environment.index.environment), None)
            });
            unknown_kinds.extend(unknown);
            environments.push(environment);
        }
        if !findings.has_errors() {
            unknown_kinds.warnings().for_each(|warning| findings.add(warning, None, None));
        }
        refusals
            .into_error(&self.allow_plaintext, &self.files.sources)
            .into_iter()
            .for_each(|error| findings.add(error, None, None));
        Ok(environments)
    }

    /// For each stage, the result of each manifest that is `wanted`, enabled and sound.
    fn run(
        &self,
        stages: &[Stage],
        wanted: &(dyn Fn(usize, usize) -> bool + Sync),
        progress: &dyn Progress,
        findings: &mut Findings,
    ) -> Vec<Vec<Option<Rendered>>> {
        let count = self.manifests.len();
        let prepare = |cell: usize| {
            let (stage, manifest) = (cell / count, cell % count);
            match &stages[stage].manifests[manifest] {
                Ok(Some(scope)) if wanted(stage, manifest) => {
                    Some(Job::new(self, &self.manifests[manifest], scope))
                }
                Err(error) if wanted(stage, manifest) => Some(Err(error.clone())),
                _ => None,
            }
        };
        let jobs: Vec<Option<Result<Job>>> =
            (0..stages.len() * count).into_par_iter().map(prepare).collect();
        progress.start("Rendering", jobs.iter().flatten().count());

        let load = |restrictor| {
            let roots: Vec<PathBuf> = jobs
                .iter()
                .flatten()
                .flatten()
                .filter(|job| job.restrictor == restrictor)
                .map(|job| job.root.value.clone())
                .collect();
            Kustomizations::load(self.files, Options { restrictor, strict: true }, &roots)
        };
        let (restricted, free) = (load(LoadRestrictor::RootOnly), load(LoadRestrictor::None));
        let render = |job: Result<Job>| {
            let job = job?;
            let engine = if job.restrictor == LoadRestrictor::None { &free } else { &restricted };
            let rendered =
                job.print(&engine.build(&job.root, job.root.origin, Finish::default())?.resources);
            progress.advance(1);
            rendered
        };
        let results: Vec<Option<Result<Rendered>>> =
            jobs.into_par_iter().map(|job| job.map(render)).collect();

        let warnings = in_source_order(
            [restricted.take_warnings(), free.take_warnings()].concat(),
            &self.files.sources,
        );
        warnings.into_iter().for_each(|warning| findings.add(warning, None, None));
        let mut results = results.into_iter();
        let mut sound = |stage: &Stage| {
            let cells = self.manifests.iter().zip(results.by_ref());
            cells
                .map(|(manifest, result)| {
                    result?
                        .map_err(|error| {
                            findings.add(error, Some(&stage.environment.name), Some(&manifest.name))
                        })
                        .ok()
                })
                .collect()
        };
        stages.iter().map(&mut sound).collect()
    }
}
