//! Runs the jobs of all environments in parallel.

use rayon::prelude::*;

use super::engines::{Engines, Input};
use super::findings::Findings;
use super::job::{Common, Job, Rendered};
use super::post_build::{self, Holders};
use super::render::Purpose;
use super::stage::Stage;
use super::{Progress, Project};
use crate::diagnostic::{Diagnostic, Result, in_source_order};
use crate::template::Scope;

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
    Ran(Box<Result<Rendered>>, Vec<Diagnostic>),
    /// It has a `substituteFrom`.
    NeedsOthers,
}

/// An environment's jobs, by manifest.
struct Batch<'a> {
    jobs: Vec<Option<Result<Job<'a>>>>,
    /// A `substituteFrom` may read any manifest, so all are built, wanted or not.
    is_entangled: bool,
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
            for diagnostic in diagnostics {
                findings.add(diagnostic.in_files(sources), Some(environment), Some(manifest));
            }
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
        let batch = |(at, stage)| self.batch(purpose, stage, &|manifest| wanted(at, manifest));
        let batches: Vec<Batch> = stages.par_iter().enumerate().map(batch).collect();
        let jobs: Vec<_> =
            batches.iter().flat_map(|batch| batch.jobs.iter().flatten().flatten()).collect();
        progress.start("Rendering", jobs.len());
        let engines = Engines::new(self, &jobs, purpose);
        // What Flux reads is found on the way, so one environment goes first and reads it for all.
        let has_flux = jobs.iter().any(|job| matches!(job.input, Input::Flux(_)));
        let (first, rest) = batches.split_at(usize::from(has_flux));
        let run = |batch: &Batch| batch.run(purpose, &engines, progress);
        let mut results: Vec<_> = first.iter().map(run).collect();
        results.par_extend(rest.par_iter().map(run));
        Ran { results, warnings: engines.take_warnings() }
    }

    /// Runs one job, in its `scope`, with engines of its own.
    pub(super) fn run_alone(&self, stage: &Stage, manifest: usize, scope: &Scope) -> Alone {
        let (purpose, manifest) = (Purpose::Write, &self.manifests[manifest]);
        let common = Common::new(self, stage, purpose);
        let job = match common.and_then(|common| Job::new(self, manifest, scope, &common)) {
            Ok(job) if post_build::reads_objects(&job.overlays) => return Alone::NeedsOthers,
            Ok(job) => job,
            Err(error) => return Alone::Ran(Box::new(Err(error)), Vec::new()),
        };
        let engines = Engines::new(self, &[&job], purpose);
        let finish = |built| job.finish(built, &engines, &Holders::default(), purpose);
        Alone::Ran(Box::new(job.build(&engines).and_then(finish)), engines.take_warnings())
    }

    fn batch<'a>(
        &'a self,
        purpose: Purpose,
        stage: &'a Stage,
        wanted: &(dyn Fn(usize) -> bool + Sync),
    ) -> Batch<'a> {
        let common = Common::new(self, stage, purpose);
        let job = |at: usize| match (&stage.manifests[at], &common) {
            (Ok(None), _) => None,
            (Ok(Some(scope)), Ok(common)) => {
                Some(Job::new(self, &self.manifests[at], scope, common))
            }
            (Err(error), _) | (_, Err(error)) => Some(Err(error.clone())),
        };
        let all = 0..self.manifests.len();
        let mut jobs: Vec<_> =
            all.into_par_iter().map(|at| wanted(at).then(|| job(at)).flatten()).collect();
        let is_entangled =
            jobs.iter().flatten().flatten().any(|job| post_build::reads_objects(&job.overlays));
        if is_entangled {
            let others = jobs.par_iter_mut().enumerate().filter(|(at, _)| !wanted(*at));
            others.for_each(|(at, slot)| *slot = job(at));
        }
        Batch { jobs, is_entangled }
    }
}

impl Batch<'_> {
    fn run(
        &self,
        purpose: Purpose,
        engines: &Engines,
        progress: &dyn Progress,
    ) -> Vec<Option<Result<Rendered>>> {
        let build = |job: &Result<Job>| job.as_ref().map_err(Clone::clone)?.build(engines);
        let finish = |job: &Result<Job>, built: Result<_>, holders: &Holders| {
            let job = job.as_ref().map_err(Clone::clone)?;
            progress.advance(1);
            job.finish(built?, engines, holders, purpose)
        };
        let mut holders = Holders::default();
        if !self.is_entangled {
            let render = |job| finish(job, build(job), &holders);
            return self.jobs.par_iter().map(|job| job.as_ref().map(render)).collect();
        }
        let built: Vec<_> =
            self.jobs.par_iter().map(|job| job.as_ref().map(|job| (job, build(job)))).collect();
        for part in built.iter().flatten() {
            match part {
                (Ok(job), Ok(built)) => holders.add(&built.resources, &job.overlays),
                (Err(error), _) | (_, Err(error)) => {
                    holders.failure = holders.failure.take().or_else(|| Some(error.clone()))
                }
            }
        }
        built
            .into_par_iter()
            .map(|part| part.map(|(job, built)| finish(job, built, &holders)))
            .collect()
    }
}
