//! What a run would do, as data. Making it writes nothing.

use clap::Args;
use rustc_hash::FxHashSet;

use super::fields::Standing;
use super::hooks::Occasion;
use super::live::{self, Depth, Live};
use super::order::Stage;
use super::orphans::{self, Fate, Purpose, Removal};
use super::report::{Action, Counts, Failure, Line};
use super::session::Session;
use super::state::{Record, State, Tazuna, Unread};
use super::step::{Answer, Step};
use super::waits::{self, Foundations};
use super::wanted::{self, Object, Support};
use super::{checks, consent, neighbours, refusal, sealed};
use crate::cluster::Target;
use crate::diagnostic::Diagnostic;

#[derive(Args, Clone, Default)]
pub struct Policy {
    /// Delete the objects that have left the source
    #[arg(long)]
    pub prune: bool,
    /// Take over objects that belong to another owner or tool
    #[arg(long)]
    pub adopt: bool,
    /// Take over declared fields that another manager holds, such as an autoscaler
    #[arg(long)]
    pub force_conflicts: bool,
    /// Allow deleting a Namespace, PersistentVolumeClaim or CRD, or most of the environment
    #[arg(long)]
    pub allow_destructive: bool,
    /// Wait until every object is ready
    #[arg(long)]
    pub wait: bool,
}

#[derive(Default)]
pub struct Plan<'a> {
    /// One for each object that is applied, changed or not, in order.
    pub steps: Vec<Step<'a>>,
    pub skipped: Vec<Line>,
    pub removals: Vec<Removal>,
    /// Why the run needs a flag that it lacks.
    pub objections: Vec<Diagnostic>,
    /// `None` if it cannot be read.
    pub state: Option<State>,
    /// The manifests whose install hooks run.
    pub installs: Vec<usize>,
}

impl Plan<'_> {
    pub fn lines(&self, session: &Session) -> Vec<Line> {
        let steps = self.steps.iter().filter_map(|step| step.line(session, &self.steps));
        let removals = orphans::news(&self.removals).map(Removal::line);
        steps.chain(self.skipped.iter().cloned()).chain(removals).collect()
    }

    pub fn counts(&self) -> Counts {
        let removals = orphans::news(&self.removals).map(|removal| removal.line().action);
        Counts::of(self.steps.iter().filter_map(|step| step.action).chain(removals))
    }

    pub fn rejections(&self) -> Result<(), Failure> {
        Failure::unless_empty(self.steps.iter().filter_map(Step::rejection))
    }
}

pub async fn make<'a>(session: &Session<'a>, policy: &Policy) -> Result<Plan<'a>, Failure> {
    checks::validate(&session.source.index)?;
    for manifest in session.manifests.iter().filter(|it| it.selected && it.is_suspended()) {
        session.progress(&format!("`{}` is suspended: it is left alone", manifest.name()));
    }
    let objects = wanted::bind(session)?;
    if objects.is_empty() && !policy.allow_destructive {
        let hint = "check the source; to remove all that it had, use `destroy`";
        return Err(refusal("the source has no objects").hint(hint).into());
    }
    let declared: Vec<Target> = objects.iter().map(|object| object.target.clone()).collect();
    let (objects, skipped) = applicable(session, objects).await?;
    let (observed, state) =
        futures::join!(live::observe(session, &objects, Depth::Everything), read_state(session));
    let mut observed = observed?;
    let count = observed.owned.values().filter(|owned| !owned.is_terminating).count();
    let objections = match policy.adopt {
        true => Vec::new(),
        false => consent::to_join(session, observed.owned.values(), &declared),
    };
    observed.live.iter().flatten().for_each(|live| drop(observed.owned.remove(&live.uid)));
    let purpose = Purpose::Prune { asked: policy.prune };
    let owned = observed.owned.into_values().filter(|_| !session.has_held_back());
    let mut removals = orphans::removals(session, owned, &declared, &state, purpose);
    neighbours::spare(session, &mut removals).await?;

    let mut plan = Plan { skipped, removals, objections, state: state.ok(), ..Plan::default() };
    let steps = steps(session, policy, objects, observed.live).await;
    let (hooks, steps) = steps.into_iter().partition(|step| step.object.hook.is_some());
    plan.steps = steps;
    plan.add_due_hooks(session, hooks);
    schedule(session, &mut plan.steps)?;
    waits::settle(session, policy, &mut plan.steps, 0).await;
    plan.steps.iter().for_each(|step| warn_if_unanswered(session, step));
    if !policy.allow_destructive {
        let doomed = orphans::news(&plan.removals).filter(|removal| removal.fate == Fate::Deleted);
        let doomed: Vec<_> = doomed.map(|removal| &removal.owned.target).collect();
        plan.objections.extend(consent::to_delete(&doomed, &declared, count));
    }
    Ok(plan)
}

/// The declared objects that are missing, or that differ in a declared field, whoever changed it.
pub async fn drift(session: &Session<'_>) -> Result<Vec<Line>, Failure> {
    let policy = Policy { force_conflicts: true, ..Policy::default() };
    let mut objects = wanted::bind(session)?;
    objects.retain(|object| object.hook.is_none());
    let (objects, _) = applicable(session, objects).await?;
    let live = live::observe(session, &objects, Depth::Declared).await?.live;
    let mut steps = steps(session, &policy, objects, live).await;
    let doubts = steps
        .iter_mut()
        .filter(|step| step.action == Some(Action::Update) && step.answer == Answer::Unasked);
    super::at_once(doubts.map(|step| super::ask::ask(session, &policy, step))).await;
    for step in &steps {
        warn_if_unanswered(session, step);
        step.rejection().into_iter().for_each(|rejection| session.warn(rejection));
    }
    let is_drift = |step: &&Step| match step.action {
        Some(Action::Update) => !step.changes.is_empty() || step.rejection().is_some(),
        _ => step.writes(),
    };
    let lines = steps.iter().filter(is_drift).filter_map(|step| step.line(session, &steps));
    Ok(lines.map(|line| Line { verdict: None, ..line }).collect())
}

/// The objects that this run applies, ready to send, and a line for each that it never would.
async fn applicable<'a>(
    session: &Session<'a>,
    mut objects: Vec<Object<'a>>,
) -> Result<(Vec<Object<'a>>, Vec<Line>), Failure> {
    let mut skipped = Vec::new();
    objects.retain(|object| session.manifests[object.manifest].is_active());
    objects.retain(|object| {
        let line = |why| Line::new(Action::Skip, object.subject(session)).noting(why);
        object.exemption().map(|why: String| skipped.push(line(why))).is_none()
    });
    sealed::open(session, &mut objects).await?;
    Ok((objects, skipped))
}

async fn read_state(session: &Session<'_>) -> Result<State, Unread> {
    let note = "the run goes on as if there were none, so Helm's hooks are due";
    let warn = |error: Diagnostic| session.warn(error.note(note));
    State::read_or_warn(&session.home, &session.source.owner, warn).await
}

async fn steps<'a>(
    session: &Session<'a>,
    policy: &Policy,
    objects: Vec<Object<'a>>,
    live: Vec<Option<Live>>,
) -> Vec<Step<'a>> {
    let is_foreign = |live: &Live| live.standing != Standing::Ours;
    let mut tazuna = Tazuna::default();
    if !policy.adopt && live.iter().flatten().any(is_foreign) {
        let names: Vec<&str> = session.manifests.iter().map(|it| it.name()).collect();
        let read = Tazuna::read(&session.home, &names).await;
        tazuna = read.map_err(|error| session.warn(error)).unwrap_or_default();
    }
    let step = |(object, live): (Object<'a>, Option<Live>)| {
        let has_label =
            live.as_ref().is_some_and(|live| matches!(live.standing, Standing::Rival(_)));
        let adopts = policy.adopt || (!has_label && tazuna.lists(&object.target));
        let mut step = Step::new(session, object, adopts);
        step.meet(live);
        step
    };
    objects.into_iter().zip(live).map(step).collect()
}

impl<'a> Plan<'a> {
    fn add_due_hooks(&mut self, session: &Session, mut hooks: Vec<Step<'a>>) {
        hooks.sort_by_cached_key(|Step { object, slot, .. }| {
            let weight = object.hook.as_ref().map(|hook| hook.weight);
            (object.manifest, weight, object.target.name().to_owned(), slot.1)
        });
        for hooks in hooks.chunk_by(|a, b| a.object.manifest == b.object.manifest) {
            let manifest = hooks[0].object.manifest;
            let Some(occasion) = self.occasion(session, manifest) else { continue };
            if occasion == Occasion::Install {
                self.installs.push(manifest);
            }
            let stages: [fn(usize) -> Stage; 2] = [Stage::HookBefore, Stage::HookAfter];
            for (event, stage) in occasion.events().into_iter().zip(stages) {
                let is_due =
                    |step: &&Step| step.object.hook.as_ref().is_some_and(|it| it.is_for(event));
                self.steps.extend(hooks.iter().filter(is_due).enumerate().map(|(at, step)| Step {
                    slot: (step.slot.0, stage(at)),
                    event: Some(event),
                    ..step.clone()
                }));
            }
        }
    }

    /// `None` if State has the manifest as it is now. An empty record is an install that has begun.
    fn occasion(&self, session: &Session, manifest: usize) -> Option<Occasion> {
        let name = session.manifests[manifest].name();
        let mut own = self
            .steps
            .iter()
            .filter(|step| step.object.manifest == manifest && step.slot.1 != Stage::Foundations);
        match self.state.as_ref().and_then(|state| Some((state, state.get(name)?))) {
            Some((_, record)) if record.is_empty() => Some(Occasion::Install),
            Some(_) if session.source.has_secret_vars(name) => Some(Occasion::Upgrade),
            Some((state, _)) => state
                .has_changed(name, &Record::of(session.source, name))
                .then_some(Occasion::Upgrade),
            None if own.any(|step| step.action != Some(Action::Create)) => Some(Occasion::Upgrade),
            None => Some(Occasion::Install),
        }
    }
}

/// Sorts the steps. A Namespace or a definition that is missing moves up to the first layer that
/// needs it. An object whose kind nothing brings is refused.
fn schedule(session: &Session, steps: &mut [Step]) -> Result<(), Failure> {
    let foundations = Foundations::of(session, steps);
    let (mut unserved, mut named) = (Vec::new(), FxHashSet::default());
    for at in 0..steps.len() {
        let [namespace, definition] = foundations.under(session, &steps[at]);
        let (object, layer) = (&steps[at].object, steps[at].slot.0);
        let is_undefined = object.support == Support::Defined;
        if (object.support == Support::Absent || (is_undefined && definition.is_none()))
            && named.insert(object.target.clone())
        {
            let error = object.unserved(session);
            let note = "the source has its definition, but this run leaves that out";
            unserved.push(if is_undefined { error.note(note) } else { error });
        }
        for other in [namespace, definition].into_iter().flatten() {
            let is_new = steps[other].action == Some(Action::Create);
            if is_new || (is_undefined && Some(other) == definition) {
                steps[other].slot.0 = steps[other].slot.0.min(layer);
            }
            // What is in one that is being deleted goes with it.
            if is_new && steps[at].live.is_some() {
                steps[at].meet(None);
            }
        }
    }
    steps.sort_by_cached_key(|step| (step.slot, wanted::identity(&step.object.target)));
    Failure::unless_empty(unserved)
}

pub fn warn_if_unanswered(session: &Session, step: &Step) {
    let object = &step.object;
    if let Answer::Unanswered(error) = &step.answer {
        let words = object.redactor.redact(&error.to_string());
        session.warn(refusal(format!("the server gives no verdict on a dry run: {words}")));
    } else if object.support == Support::Unknown && !matches!(step.answer, Answer::Waits(_)) {
        let api_version = object.target.resource().api_version();
        session.warn(refusal(format!("the server cannot say yet which kinds `{api_version}` has")));
    }
}
