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
use crate::inputs::{Files, Freshness, Snapshot};
use crate::project::job::Rendered;
use crate::project::run::{Alone, Ran, Wanted};
use crate::project::stage::Stage;
use crate::project::{Progress, Project, Purpose};
use crate::yaml::Text;

pub struct Recall {
    /// Has the permissions and the sources for every reader.
    model: Files,
    snapshot: Snapshot,
    /// By environment and manifest.
    jobs: Mutex<FxHashMap<(Text, Text), Kept>>,
    /// How often the project has been loaded.
    loads: AtomicUsize,
    built: AtomicUsize,
}

struct Kept {
    result: Result<Rendered>,
    /// Those of its engines.
    warnings: Vec<Diagnostic>,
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
        files.confine_to(&self.dir);
        files.use_lock(&self.path);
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
        let mut files = self.model.anew(inputs);
        files.sources = self.model.sources.clone();
        (files, freshness)
    }

    /// Gives the environments of the jobs that it forgets.
    pub(super) fn forget_spoiled(&self) -> FxHashSet<Text> {
        let mut jobs = self.jobs();
        let spoiled = jobs.extract_if(|_, kept| !kept.freshness.holds());
        spoiled.map(|((environment, _), _)| environment).collect()
    }

    /// How many jobs have been built since the last call.
    pub(super) fn take_built(&self) -> usize {
        self.built.swap(0, Relaxed)
    }

    fn jobs(&self) -> MutexGuard<'_, FxHashMap<(Text, Text), Kept>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::project) fn run(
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
        let missing = |at: usize| -> Vec<usize> {
            needed(at).filter(|manifest| !self.has(project, &stages[at], *manifest)).collect()
        };
        let missing: Vec<_> = (0..stages.len()).map(missing).collect();
        let count = missing.iter().map(Vec::len).sum();
        self.built.fetch_add(count, Relaxed);
        progress.start("Rendering", count);
        let build =
            |(stage, missing): (&Stage, &Vec<usize>)| self.build(project, stage, missing, progress);
        stages.par_iter().zip(&missing).for_each(build);

        let (jobs, mut ran) = (self.jobs(), Ran::default());
        for (at, stage) in stages.iter().enumerate() {
            let broken = stage.manifests.iter().map(|scope| scope.as_ref().err().cloned().map(Err));
            let mut results: Vec<_> = broken.collect();
            for manifest in needed(at) {
                let kept = &jobs[&key(project, stage, manifest)];
                ran.warnings.extend_from_slice(&kept.warnings);
                results[manifest] = Some(kept.result.clone());
            }
            ran.results.push(results);
        }
        ran
    }

    fn has(&self, project: &Project, stage: &Stage, manifest: usize) -> bool {
        let (mut jobs, load) = (self.jobs(), self.loads.load(Relaxed));
        let Some(kept) = jobs.get_mut(&key(project, stage, manifest)) else { return false };
        if kept.load != load
            && kept.basis.is_some()
            && kept.basis == Basis::of(project, stage, manifest)
        {
            kept.load = load;
        }
        kept.load == load
    }

    fn build(&self, project: &Project, stage: &Stage, missing: &[usize], progress: &dyn Progress) {
        let load = self.loads.load(Relaxed);
        let build_if_alone = |manifest: usize| {
            let scope = stage.manifests[manifest].as_ref().ok()?.as_ref()?;
            let (files, freshness) = self.reader();
            match project.reading(&files).run_alone(stage, manifest, scope) {
                Alone::Ran(result, warnings) => {
                    progress.advance(1);
                    let basis = Basis::of(project, stage, manifest);
                    let kept = Kept { result: *result, warnings, freshness, load, basis };
                    self.jobs().insert(key(project, stage, manifest), kept);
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
        let Ran { results, warnings } =
            project.reading(&files).run_together(Purpose::Write, stages, &is_entangled, &());
        progress.advance(entangled.len());
        for (manifest, result) in results.into_iter().flatten().enumerate() {
            if let Some(result) = result.filter(|_| is_entangled(0, manifest)) {
                let (warnings, freshness) = (warnings.clone(), freshness.clone());
                let kept = Kept { result, warnings, freshness, load, basis: None };
                self.jobs().insert(key(project, stage, manifest), kept);
            }
        }
    }
}

fn key(project: &Project, stage: &Stage, manifest: usize) -> (Text, Text) {
    (stage.environment.name.value.clone(), project.manifests[manifest].name.value.clone())
}
