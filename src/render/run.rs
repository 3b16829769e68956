//! Runs the jobs of all environments in parallel.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::apis::Survey;
use super::batch::{Batch, Work};
use super::engines::{Engines, Input};
use super::findings::Findings;
use super::job::{Common, Job, Rendered};
use super::post_build::{self, Holders};
use super::render::Purpose;
use super::stage::Stage;
use super::{Progress, Project};
use crate::diagnostic::{Diagnostic, Result, in_source_order};
use crate::engines::helm::{Renders, Sight};
use crate::engines::template::Scope;

/// Whether to run a job, by the positions of its stage and its manifest.
pub(super) type Wanted<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);

#[derive(Default)]
pub(super) struct Ran {
    /// By stage and manifest.
    pub results: Vec<Vec<Option<Result<Rendered>>>>,
    /// Those of the engines, in no fixed order.
    pub warnings: Vec<Diagnostic>,
}

pub(super) enum Alone {
    Ran(Box<Result<Rendered>>, Vec<Diagnostic>, Arc<Survey>),
    /// It has a `substituteFrom`.
    NeedsOthers,
}

impl Project<'_> {
    /// For each stage, the result of each manifest that is `wanted`, enabled and sound.
    pub(super) fn run(
        &self,
        purpose: Purpose,
        stages: &[Stage],
        wanted: Wanted,
        progress: &dyn Progress,
        findings: &mut Findings,
    ) -> Vec<Vec<Option<Rendered>>> {
        let Ran { results, warnings } = match self.recall.as_ref() {
            Some(recall) if purpose == Purpose::Write => recall.run(self, stages, wanted, progress),
            _ => self.run_together(purpose, stages, wanted, progress),
        };
        let sources = &self.files.sources;
        for warning in in_source_order(warnings, sources) {
            findings.add(warning, None, None);
        }
        let mut sound = |at: usize, manifest: usize, result: Option<Result<Rendered>>| {
            let (rendered, diagnostics) = match result.filter(|_| wanted(at, manifest))? {
                Ok(mut rendered) => {
                    let diagnostics = std::mem::take(&mut rendered.report.diagnostics);
                    (Some(rendered), diagnostics)
                }
                Err(error) => (None, vec![error]),
            };
            let (environment, manifest) =
                (&stages[at].environment.name, &self.manifests[manifest].name);
            let files = rendered.as_ref().map_or(&[][..], |rendered| &rendered.files);
            findings.add_of_manifest(&diagnostics, (environment, manifest), files, sources);
            rendered
        };
        let stage = |(at, results): (usize, Vec<_>)| {
            results
                .into_iter()
                .enumerate()
                .map(|(manifest, result)| sound(at, manifest, result))
                .collect()
        };
        results.into_iter().enumerate().map(stage).collect()
    }

    /// The jobs share their engines, so each base and chart is read once.
    pub(super) fn run_together(
        &self,
        purpose: Purpose,
        stages: &[Stage],
        wanted: Wanted,
        progress: &dyn Progress,
    ) -> Ran {
        // One after another, so that no two threads read the same `crds` file.
        let sighted: Vec<_> = stages.iter().map(|stage| (stage, self.first_sight(stage))).collect();
        let batch = |(at, stage)| Batch::new(self, purpose, stage, &|it| wanted(at, it));
        let batches: Vec<Batch> = sighted.into_par_iter().enumerate().map(batch).collect();
        let jobs: Vec<_> =
            batches.iter().flat_map(|batch| batch.jobs.iter().flatten().flatten()).collect();
        progress.start("Rendering", jobs.len());
        let engines = Engines::new(self, &jobs, purpose);
        // What Flux reads is found on the way, so one environment goes first and reads it for all.
        let has_flux = jobs.iter().any(|job| matches!(job.input, Input::Flux(_)));
        let (first, rest) = batches.split_at(usize::from(has_flux));
        let run = |batch: &Batch| {
            let mut works = batch.begin(&engines, progress);
            let waits = batch.needs_bystanders(&works);
            if !waits {
                batch.end(&mut works, &engines, None, progress);
            }
            (works, waits)
        };
        let mut begun: Vec<_> = first.iter().map(run).collect();
        begun.par_extend(rest.par_iter().map(run));
        let waiting = batches.iter().zip(&mut begun).filter(|(_, (_, waits))| *waits);
        let waiting: Vec<_> = waiting.map(|(batch, (works, _))| (batch, works)).collect();
        if !waiting.is_empty() {
            self.end_with_bystanders(waiting, &engines, progress);
        }
        let results = |(works, _): (Vec<Work>, _)| works.into_iter().map(|it| it.result).collect();
        Ran { results: begun.into_iter().map(results).collect(), warnings: engines.take_warnings() }
    }

    /// The bystanders have engines of their own, so that nothing of theirs is reported. The probes
    /// of `explain` are many stages of one environment, and share those of the first.
    fn end_with_bystanders(
        &self,
        waiting: Vec<(&Batch, &mut Vec<Work>)>,
        engines: &Engines,
        progress: &dyn Progress,
    ) {
        let mut bystanders = FxHashMap::default();
        for (batch, _) in &waiting {
            let name = &batch.stage.environment.name.value;
            bystanders.entry(name).or_insert_with(|| batch.bystanders());
        }
        let jobs: Vec<_> =
            bystanders.values().flat_map(|all| all.jobs.iter().flatten().flatten()).collect();
        let theirs = Engines::new(self, &jobs, Purpose::Write);
        waiting.into_par_iter().for_each(|(batch, works)| {
            let all = &bystanders[&batch.stage.environment.name.value];
            batch.end(works, engines, Some((all, &theirs)), progress);
        });
    }

    /// Runs one job, in its `scope`, with engines of its own.
    pub(super) fn run_alone(
        &self,
        stage: &Stage,
        manifest: usize,
        (scope, sight): (&Scope, &Sight),
    ) -> Alone {
        let (purpose, manifest) = (Purpose::Write, &self.manifests[manifest]);
        let common = Common::new(self, stage, purpose);
        let job = match common.and_then(|common| Job::new(self, manifest, scope, &common)) {
            Ok(job) if post_build::reads_objects(&job.overlays) => return Alone::NeedsOthers,
            Ok(job) => job,
            Err(error) => return Alone::Ran(Box::new(Err(error)), Vec::new(), Arc::default()),
        };
        let engines = Engines::new(self, &[&job], purpose);
        let (built, survey) = job.attempt(&engines, sight, &Renders::default());
        let finish = |built| job.finish(built, &engines, &Holders::default(), purpose);
        Alone::Ran(Box::new(built.and_then(finish)), engines.take_warnings(), survey)
    }
}
