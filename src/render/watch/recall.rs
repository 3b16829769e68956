//! Keeps each job's result for as long as the files that it read stay the same.
//!
//! A job shares no base, chart or other cache with its neighbours here, so what it was seen to read
//! is all that it depends on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::basis::Basis;
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::helm::VisibleApis;
use crate::inputs::{Files, Freshness, Snapshot};
use crate::render::apis;
use crate::render::context::Context;
use crate::render::progress::Progress;
use crate::render::run::{Finished, Ran, Wanted, run, run_alone};
use crate::render::stage::Stage;
use crate::yaml::Text;

pub struct Recall {
    /// Has the permissions and the sources for every reader.
    model: Files,
    snapshot: Snapshot,
    jobs: Mutex<Jobs>,
    /// How often the project has been loaded.
    loads: AtomicUsize,
    built: AtomicUsize,
}

/// The results of each environment and manifest, one for each set of answers that its charts have got.
type Jobs = FxHashMap<(Text, Text), Vec<Kept>>;

struct Kept {
    job: Finished,
    /// The warnings of its engines that belong to no one job.
    warnings: Vec<Diagnostic>,
    /// It records the files that the job has read.
    freshness: Freshness,
    load: usize,
    basis: Option<Basis>,
}

impl Recall {
    pub fn new(model: Files, snapshot: Snapshot) -> Self {
        let (jobs, loads, built) = Default::default();
        Self { model, snapshot, jobs, loads, built }
    }

    pub fn reader(&self) -> (Files, Freshness) {
        let (inputs, freshness) = self.snapshot.reader();
        let mut files = self.model.with_inputs(inputs);
        files.sources = self.model.sources.clone();
        (files, freshness)
    }

    pub fn note_load(&self) {
        self.loads.fetch_add(1, Relaxed);
    }

    /// Gives the environments of the jobs that it forgets.
    pub fn forget_spoiled(&self) -> FxHashSet<Text> {
        let mut spoiled = FxHashSet::default();
        for ((environment, _), all) in self.jobs().iter_mut() {
            let gone = all.extract_if(.., |kept| !kept.freshness.holds());
            spoiled.extend(gone.map(|_| environment.clone()));
        }
        spoiled
    }

    /// How many jobs have been built since the last call.
    pub fn take_built(&self) -> usize {
        self.built.swap(0, Relaxed)
    }

    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run(
        &self,
        context: &Context,
        stages: &[Stage],
        wanted: Wanted,
        progress: &dyn Progress,
    ) -> Ran {
        let config = context.config;
        let needed = |at: usize| {
            let stage = &stages[at];
            let is_enabled =
                move |manifest: &usize| matches!(stage.manifests[*manifest], Ok(Some(_)));
            (0..stage.manifests.len()).filter(is_enabled).filter(move |it| wanted(at, *it))
        };
        let first: Vec<VisibleApis> =
            stages.iter().map(|stage| apis::first_sight(context, stage)).collect();
        let survey = |at: usize, manifest, visible_apis: &VisibleApis| {
            self.find(config, (&stages[at], manifest), visible_apis, |kept| {
                kept.job.api_use.clone()
            })
        };
        let missing = |at: usize| -> Vec<usize> {
            needed(at).filter(|manifest| survey(at, *manifest, &first[at]).is_none()).collect()
        };
        let missing: Vec<_> = (0..stages.len()).map(missing).collect();
        progress.start("Rendering", missing.iter().map(Vec::len).sum());
        let settle = |(at, stage): (usize, &Stage)| {
            self.build(context, stage, (&missing[at], &first[at]), progress);
            let mut all = vec![(); stage.manifests.len()];
            let asks = |it| survey(at, it, &first[at]).is_some_and(|it| it.has_questions());
            if !needed(at).any(asks) {
                return Ok(vec![first[at].clone(); all.len()]);
            }
            apis::settle(config, &first[at], &mut all, |manifest, (), visible_apis| {
                stage.manifests[manifest].as_ref().ok()?.as_ref()?;
                survey(at, manifest, visible_apis).or_else(|| {
                    self.build(context, stage, (&[manifest], visible_apis), &());
                    survey(at, manifest, visible_apis)
                })
            })
        };
        let sights: Vec<Result<Vec<VisibleApis>>> =
            stages.par_iter().enumerate().map(settle).collect();

        let mut ran = Ran::default();
        for (at, (stage, sights)) in stages.iter().zip(sights).enumerate() {
            for (manifest, scope) in
                stage.manifests.iter().enumerate().filter(|(it, _)| wanted(at, *it))
            {
                let visible_apis = sights.as_ref().map_or(&first[at], |sights| &sights[manifest]);
                let result = match scope {
                    Err(error) => Some(Err(error.clone())),
                    Ok(None) => None,
                    Ok(Some(_)) => self.find(config, (stage, manifest), visible_apis, |kept| {
                        ran.warnings.extend_from_slice(&kept.warnings);
                        match &sights {
                            Err(error) if kept.job.api_use.has_questions() => Err(error.clone()),
                            _ => kept.job.result.clone(),
                        }
                    }),
                };
                let api_use = Arc::default();
                ran.jobs.extend(result.map(|result| Finished {
                    stage: at,
                    manifest,
                    result,
                    api_use,
                }));
            }
        }
        ran
    }

    /// Reads the result of a job that holds under `visible_apis`, if there is one.
    fn find<T>(
        &self,
        config: &Config,
        (stage, manifest): (&Stage, usize),
        visible_apis: &VisibleApis,
        read: impl FnOnce(&Kept) -> T,
    ) -> Option<T> {
        let (mut jobs, load) = (self.jobs(), self.loads.load(Relaxed));
        let all = jobs.get_mut(&key(config, stage, manifest))?;
        all.retain_mut(|kept| {
            std::mem::replace(&mut kept.load, load) == load
                || (kept.basis.is_some() && kept.basis == Basis::of(config, stage, manifest))
        });
        all.iter().find(|kept| kept.job.api_use.holds(visible_apis)).map(read)
    }

    fn build(
        &self,
        context: &Context,
        stage: &Stage,
        (missing, visible_apis): (&[usize], &VisibleApis),
        progress: &dyn Progress,
    ) {
        self.built.fetch_add(missing.len(), Relaxed);
        let (config, load) = (context.config, self.loads.load(Relaxed));
        let keep = |Ran { jobs, warnings, .. }, freshness: Freshness, is_alone: bool| {
            for job in jobs {
                let (warnings, freshness) = (Vec::clone(&warnings), freshness.clone());
                let basis = Basis::of(config, stage, job.manifest).filter(|_| is_alone);
                let mut all = self.jobs();
                let kept = all.entry(key(config, stage, job.manifest)).or_default();
                kept.push(Kept { job, warnings, freshness, load, basis });
                progress.advance(1);
            }
        };
        let build_if_alone = |manifest: usize| {
            let scope = stage.manifests[manifest].as_ref().ok()?.as_ref()?;
            let (files, freshness) = self.reader();
            let files = files.for_project(&config.path).files;
            let ran = run_alone(&context.reading(&files), (stage, manifest), (scope, visible_apis));
            ran.map(|ran| keep(ran, freshness, true)).is_none().then_some(manifest)
        };
        let entangled: Vec<usize> =
            missing.par_iter().copied().filter_map(build_if_alone).collect();
        if entangled.is_empty() {
            return;
        }
        // These depend on every manifest of the environment, so one build serves them all.
        let (files, freshness) = self.reader();
        let files = files.for_project(&config.path).files;
        let is_entangled = |_, manifest| entangled.binary_search(&manifest).is_ok();
        let mut ran =
            run(&context.reading(&files), std::slice::from_ref(stage), &is_entangled, &());
        // That build has settled the APIs too.
        ran.jobs.iter_mut().for_each(|job| job.api_use = job.api_use.without_questions().into());
        keep(ran, freshness, false);
    }
}

fn key(config: &Config, stage: &Stage, manifest: usize) -> (Text, Text) {
    (stage.environment.name.value.clone(), config.manifests[manifest].name.value.clone())
}
