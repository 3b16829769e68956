//! The jobs of one environment, and the two places where they meet: a `substituteFrom`, and a chart
//! that asks for an API which another manifest may install.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::apis::Survey;
use super::engines::Engines;
use super::job::{Built, Common, Job, Rendered};
use super::post_build::{self, Holders};
use super::render::Purpose;
use super::stage::Stage;
use super::{Progress, Project};
use crate::diagnostic::Result;
use crate::engines::helm::{Renders, Sight};

/// By manifest.
type Jobs<'a> = Vec<Option<Result<Job<'a>>>>;

pub struct Batch<'a> {
    project: &'a Project<'a>,
    pub stage: &'a Stage<'a>,
    purpose: Purpose,
    pub jobs: Jobs<'a>,
    /// A `substituteFrom` may read any manifest, so all are built, wanted or not.
    is_entangled: bool,
    first_sight: Sight,
}

/// How far one job has come.
#[derive(Default)]
pub struct Work {
    /// One for each set of answers that its charts got. The last is the one that counts.
    builds: Vec<(Option<Result<Built>>, Arc<Survey>)>,
    renders: Renders,
    pub result: Option<Result<Rendered>>,
}

/// The manifests of an environment that a run does not want, but whose APIs its charts may see.
pub struct Bystanders<'a> {
    pub jobs: Jobs<'a>,
    surveys: Vec<Mutex<Vec<Arc<Survey>>>>,
}

fn jobs<'a>(
    project: &'a Project,
    purpose: Purpose,
    stage: &'a Stage,
    wanted: &(dyn Fn(usize) -> bool + Sync),
) -> Jobs<'a> {
    let common = Common::new(project, stage, purpose);
    let job = |at: usize| match (&stage.manifests[at], &common) {
        (Ok(None), _) => None,
        (Ok(Some(scope)), Ok(common)) => {
            Some(Job::new(project, &project.manifests[at], scope, common))
        }
        (Err(error), _) | (_, Err(error)) => Some(Err(error.clone())),
    };
    let all = 0..project.manifests.len();
    all.into_par_iter().map(|at| wanted(at).then(|| job(at)).flatten()).collect()
}

impl<'a> Batch<'a> {
    pub fn new(
        project: &'a Project,
        purpose: Purpose,
        (stage, first_sight): (&'a Stage, Sight),
        wanted: &(dyn Fn(usize) -> bool + Sync),
    ) -> Self {
        let mut own = jobs(project, purpose, stage, wanted);
        let is_entangled =
            own.iter().flatten().flatten().any(|job| post_build::reads_objects(&job.overlays));
        if is_entangled {
            let others = jobs(project, purpose, stage, &|at| !wanted(at));
            own = own.into_iter().zip(others).map(|(own, other)| own.or(other)).collect();
        }
        Self { project, stage, purpose, jobs: own, is_entangled, first_sight }
    }

    /// Builds each job, and finishes those that need no other.
    pub fn begin(&self, engines: &Engines, progress: &dyn Progress) -> Vec<Work> {
        let begin = |job: &Option<Result<Job>>| match job {
            None => Work::default(),
            Some(Err(error)) => Work { result: Some(Err(error.clone())), ..Work::default() },
            Some(Ok(job)) => {
                let mut work = Work::default();
                let survey = work.survey(job, engines, &self.first_sight);
                if !self.is_entangled && !survey.has_questions() {
                    self.finish(job, &mut work, engines, &Holders::default(), progress);
                }
                work
            }
        };
        self.jobs.par_iter().map(begin).collect()
    }

    pub fn needs_bystanders(&self, works: &[Work]) -> bool {
        let mut all = self.jobs.iter().zip(&self.stage.manifests);
        works.iter().any(Work::has_questions)
            && all.any(|(job, scope)| job.is_none() && matches!(scope, Ok(Some(_))))
    }

    pub fn bystanders(&self) -> Bystanders<'a> {
        let is_left_out: Vec<bool> = self.jobs.iter().map(Option::is_none).collect();
        let jobs = jobs(self.project, Purpose::Write, self.stage, &|at| is_left_out[at]);
        Bystanders { surveys: jobs.iter().map(|_| Mutex::default()).collect(), jobs }
    }

    /// Finishes the rest.
    pub fn end(
        &self,
        works: &mut [Work],
        engines: &Engines,
        bystanders: Option<(&Bystanders, &Engines)>,
        progress: &dyn Progress,
    ) {
        let survey = |at: usize, work: &mut Work, sight: &Sight| match &self.jobs[at] {
            Some(job) => Some(work.survey(job.as_ref().ok()?, engines, sight)),
            None => bystanders.and_then(|(all, engines)| all.survey(at, work, engines, sight)),
        };
        if works.iter().any(Work::has_questions)
            && let Err(error) = self.project.settle_apis(&self.first_sight, works, survey)
        {
            let asking = works.iter_mut().filter(|work| work.has_questions());
            let builds = asking.filter_map(|work| work.builds.last_mut());
            builds.for_each(|(built, _)| *built = Some(Err(error.clone())));
        }
        let holders = if self.is_entangled { self.holders(works) } else { Holders::default() };
        works.par_iter_mut().zip(&self.jobs).for_each(|(work, job)| {
            if let (Some(Ok(job)), None) = (job, &work.result) {
                self.finish(job, work, engines, &holders, progress);
            }
        });
    }

    fn holders(&self, works: &[Work]) -> Holders {
        let mut holders = Holders::default();
        for (job, work) in self.jobs.iter().zip(works) {
            match (job, work.builds.last().and_then(|(built, _)| built.as_ref())) {
                (Some(Ok(job)), Some(Ok(built))) => holders.add(&built.resources, &job.overlays),
                (Some(Err(error)), _) | (_, Some(Err(error))) => {
                    holders.failure = holders.failure.take().or_else(|| Some(error.clone()))
                }
                _ => {}
            }
        }
        holders
    }

    /// Prints the build that counts, and frees the trees of all.
    fn finish(
        &self,
        job: &Job,
        work: &mut Work,
        engines: &Engines,
        holders: &Holders,
        progress: &dyn Progress,
    ) {
        let Some((built, survey)) = std::mem::take(work).builds.pop() else { return };
        progress.advance(1);
        work.result = built.map(|built| job.finish(built?, engines, holders, self.purpose));
        work.builds.push((None, survey));
    }
}

impl Work {
    fn has_questions(&self) -> bool {
        self.builds.last().is_some_and(|(_, survey)| survey.has_questions())
    }

    /// Makes the build that holds under `sight` the one that counts.
    fn survey(&mut self, job: &Job, engines: &Engines, sight: &Sight) -> Arc<Survey> {
        let (built, survey) = match self.builds.iter().position(|(_, it)| it.holds(sight)) {
            Some(at) => self.builds.remove(at),
            None => {
                let (built, survey) = job.attempt(engines, sight, &self.renders);
                (Some(built), survey)
            }
        };
        self.builds.push((built, survey.clone()));
        survey
    }
}

impl Bystanders<'_> {
    fn survey(
        &self,
        at: usize,
        work: &Work,
        engines: &Engines,
        sight: &Sight,
    ) -> Option<Arc<Survey>> {
        let job = self.jobs[at].as_ref()?.as_ref().ok()?;
        let known = || self.surveys[at].lock().unwrap_or_else(PoisonError::into_inner);
        let found = known().iter().find(|survey| survey.holds(sight)).cloned();
        found.or_else(|| {
            let (_, survey) = job.attempt(engines, sight, &work.renders);
            known().push(survey.clone());
            Some(survey)
        })
    }
}
