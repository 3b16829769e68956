//! Keeps each job's result for as long as the files that it read stay the same.
//!
//! A job shares no base, chart or other cache with its neighbours here, so what it was seen to read
//! is all that it depends on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::basis::Basis;
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::helm::Sight;
use crate::inputs::{Files, Freshness, Snapshot};
use crate::render::apis::Survey;
use crate::render::job::Rendered;
use crate::render::run::{Alone, Ran, Wanted};
use crate::render::stage::Stage;
use crate::render::{Progress, Project, Purpose};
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

/// By environment and manifest, a result for each set of answers that its charts have got.
type Jobs = FxHashMap<(Text, Text), Vec<Kept>>;

struct Kept {
    result: Result<Rendered>,
    /// Those of its engines.
    warnings: Vec<Diagnostic>,
    survey: Arc<Survey>,
    freshness: Freshness,
    load: usize,
    basis: Option<Basis>,
}

impl Project<'_> {
    pub(super) fn recalling(self, recall: &Arc<Recall>) -> Self {
        recall.loads.fetch_add(1, Relaxed);
        Self { recall: Some(recall.clone()), ..self }
    }

    /// The same project over new `files`, with none of what jobs have read through the old ones.
    pub(super) fn reading<'a>(&'a self, files: &'a Files) -> Project<'a> {
        Project { files, chart_files: Arc::default(), ..self.clone() }
    }
}

impl Recall {
    pub(super) fn new(model: Files, snapshot: Snapshot) -> Self {
        let (jobs, loads, built) = Default::default();
        Self { model, snapshot, jobs, loads, built }
    }

    pub(super) fn reader(&self) -> (Files, Freshness) {
        let (inputs, freshness) = self.snapshot.reader();
        let mut files = self.model.with_inputs(inputs);
        files.sources = self.model.sources.clone();
        (files, freshness)
    }

    /// Gives the environments of the jobs that it forgets.
    pub(super) fn forget_spoiled(&self) -> FxHashSet<Text> {
        let mut spoiled = FxHashSet::default();
        for ((environment, _), all) in self.jobs().iter_mut() {
            let gone = all.extract_if(.., |kept| !kept.freshness.holds());
            spoiled.extend(gone.map(|_| environment.clone()));
        }
        spoiled
    }

    /// How many jobs have been built since the last call.
    pub(super) fn take_built(&self) -> usize {
        self.built.swap(0, Relaxed)
    }

    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::render) fn run(
        &self,
        project: &Project,
        stages: &[Stage],
        wanted: Wanted,
        progress: &dyn Progress,
    ) -> Ran {
        let needed = |at: usize| {
            let stage = &stages[at];
            let is_enabled =
                move |manifest: &usize| matches!(stage.manifests[*manifest], Ok(Some(_)));
            (0..stage.manifests.len()).filter(is_enabled).filter(move |it| wanted(at, *it))
        };
        let first: Vec<Sight> = stages.iter().map(|stage| project.first_sight(stage)).collect();
        let survey = |at: usize, manifest, sight: &Sight| {
            self.find(project, (&stages[at], manifest), sight, |kept| kept.survey.clone())
        };
        let missing = |at: usize| -> Vec<usize> {
            needed(at).filter(|manifest| survey(at, *manifest, &first[at]).is_none()).collect()
        };
        let missing: Vec<_> = (0..stages.len()).map(missing).collect();
        progress.start("Rendering", missing.iter().map(Vec::len).sum());
        let settle = |(at, stage): (usize, &Stage)| {
            self.build(project, stage, (&missing[at], &first[at]), progress);
            let mut all = vec![(); stage.manifests.len()];
            let asks = |it| survey(at, it, &first[at]).is_some_and(|it| it.has_questions());
            if !needed(at).any(asks) {
                return Ok(vec![first[at].clone(); all.len()]);
            }
            project.settle_apis(&first[at], &mut all, |manifest, (), sight| {
                stage.manifests[manifest].as_ref().ok()?.as_ref()?;
                survey(at, manifest, sight).or_else(|| {
                    self.build(project, stage, (&[manifest], sight), &());
                    survey(at, manifest, sight)
                })
            })
        };
        let sights: Vec<Result<Vec<Sight>>> = stages.par_iter().enumerate().map(settle).collect();

        let mut ran = Ran::default();
        for (at, (stage, sights)) in stages.iter().zip(sights).enumerate() {
            let broken = stage.manifests.iter().map(|scope| scope.as_ref().err().cloned().map(Err));
            let mut results: Vec<_> = broken.collect();
            for manifest in needed(at) {
                let sight = sights.as_ref().map_or(&first[at], |sights| &sights[manifest]);
                results[manifest] = self.find(project, (stage, manifest), sight, |kept| {
                    ran.warnings.extend_from_slice(&kept.warnings);
                    match &sights {
                        Err(error) if kept.survey.has_questions() => Err(error.clone()),
                        _ => kept.result.clone(),
                    }
                });
            }
            ran.results.push(results);
        }
        ran
    }

    /// Reads the result of a job that holds under `sight`, if there is one.
    fn find<T>(
        &self,
        project: &Project,
        (stage, manifest): (&Stage, usize),
        sight: &Sight,
        read: impl FnOnce(&Kept) -> T,
    ) -> Option<T> {
        let (mut jobs, load) = (self.jobs(), self.loads.load(Relaxed));
        let all = jobs.get_mut(&key(project, stage, manifest))?;
        all.retain_mut(|kept| {
            std::mem::replace(&mut kept.load, load) == load
                || (kept.basis.is_some() && kept.basis == Basis::of(project, stage, manifest))
        });
        all.iter().find(|kept| kept.survey.holds(sight)).map(read)
    }

    fn build(
        &self,
        project: &Project,
        stage: &Stage,
        (missing, sight): (&[usize], &Sight),
        progress: &dyn Progress,
    ) {
        self.built.fetch_add(missing.len(), Relaxed);
        let keep = |manifest, kept| {
            self.jobs().entry(key(project, stage, manifest)).or_default().push(kept)
        };
        let load = self.loads.load(Relaxed);
        let build_if_alone = |manifest: usize| {
            let scope = stage.manifests[manifest].as_ref().ok()?.as_ref()?;
            let (files, freshness) = self.reader();
            match project.reading(&files.for_project(&project.path).files).run_alone(
                stage,
                manifest,
                (scope, sight),
            ) {
                Alone::Ran(result, warnings, survey) => {
                    progress.advance(1);
                    let basis = Basis::of(project, stage, manifest);
                    keep(
                        manifest,
                        Kept { result: *result, warnings, survey, freshness, load, basis },
                    );
                    None
                }
                Alone::NeedsOthers => Some(manifest),
            }
        };
        let entangled: Vec<usize> =
            missing.par_iter().copied().filter_map(build_if_alone).collect();
        if entangled.is_empty() {
            return;
        }
        // These depend on every manifest of the environment, so one build serves them all.
        let (files, freshness) = self.reader();
        let is_entangled = |_, manifest| entangled.binary_search(&manifest).is_ok();
        let stages = std::slice::from_ref(stage);
        let Ran { results, warnings } = project
            .reading(&files.for_project(&project.path).files)
            .run_together(Purpose::Write, stages, &is_entangled, &());
        progress.advance(entangled.len());
        for (manifest, result) in results.into_iter().flatten().enumerate() {
            if let Some(result) = result.filter(|_| is_entangled(0, manifest)) {
                let (warnings, freshness) = (warnings.clone(), freshness.clone());
                // That build has settled the APIs too.
                let survey = result.as_ref().map(|it| it.report.survey.without_questions());
                let survey = Arc::new(survey.unwrap_or_default());
                keep(manifest, Kept { result, warnings, survey, freshness, load, basis: None });
            }
        }
    }
}

fn key(project: &Project, stage: &Stage, manifest: usize) -> (Text, Text) {
    (stage.environment.name.value.clone(), project.manifests[manifest].name.value.clone())
}
