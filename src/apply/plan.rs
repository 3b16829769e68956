//! What a round would do, as data. Making it writes nothing.

use rustc_hash::FxHashSet;

use super::causes;
use super::fields::Standing;
use super::live::{self, Depth, Live, Sighting};
use super::order::{self, Stage};
use super::prune::Ownership;
use super::report::{Action, Counts, Failure, Line};
use super::session::Session;
use super::state::{Record, State, Tazuna};
use super::step::{Answer, Step};
use super::supplies::{Delivery, Supplies};
use super::wanted::{self, Object, Support};
use super::{ask, at_once, autoscalers, checks, helm, hooks, operators, refusal, sealed};
use crate::cluster::Target;
use crate::diagnostic::Diagnostic;
use crate::store::secrets::Redactor;

/// One manifest's part of a round.
#[derive(Default)]
pub struct Wanted<'a> {
    pub manifest: usize,
    /// One for each object that is applied, changed or not, in order.
    pub steps: Vec<Step<'a>>,
    pub skipped: Vec<Line>,
    /// Why it cannot be applied, whatever the server says.
    pub faults: Vec<Diagnostic>,
    /// What State is to say once it is applied.
    pub record: Record,
    /// State has this very release of it as finished, so any write repairs drift.
    pub is_released: bool,
    /// Its hooks are those of an install.
    pub installs: bool,
}

/// What the manifests of a round share.
pub struct Round<'s, 'a> {
    pub session: &'s Session<'a>,
    pub ownership: Ownership,
    pub supplies: Supplies,
    /// `None` if it cannot be read.
    pub state: Option<State>,
    /// A controller may quote, in one object's status, a value that it read from another.
    pub redactor: Redactor,
}

pub struct Plan<'s, 'a> {
    pub round: Round<'s, 'a>,
    /// One for each manifest that is due, in their order.
    pub wanted: Vec<Wanted<'a>>,
}

impl Wanted<'_> {
    pub fn rejections(&self) -> impl Iterator<Item = (&Target, Diagnostic)> {
        self.steps.iter().filter_map(|step| Some((&step.object.target, step.rejection()?)))
    }

    /// Asks the server about each step that is `Unasked`.
    pub async fn ask(&mut self, round: &Round<'_, '_>) {
        let is_unasked = |at: &usize| self.steps[*at].answer == Answer::Unasked;
        let unasked: Vec<usize> = (0..self.steps.len()).filter(is_unasked).collect();
        unasked.iter().for_each(|at| round.supplies.postpone(round.session, &mut self.steps[*at]));
        ask_each(round.session, self.steps.iter_mut()).await;
        let needless = unasked.iter().map(|at| &self.steps[*at]).filter(|step| !step.writes());
        round.deliver(needless.filter_map(|step| step.supply), Delivery::Made);
    }

    /// Puts off the steps whose answer an earlier write may change.
    pub fn reconsider(&mut self, round: &Round) {
        self.steps.iter_mut().for_each(|step| round.supplies.reconsider(round.session, step));
    }
}

impl Round<'_, '_> {
    /// Settles those that are still pending, and tells the manifests that wait for them.
    pub fn deliver(&self, supplies: impl Iterator<Item = usize>, delivery: Delivery) {
        let mut told = FxHashSet::default();
        for supply in supplies.map(|at| &self.supplies.all[at]).filter(|it| it.is_pending()) {
            supply.delivery.set(delivery);
            told.extend(supply.awaited_by.take());
        }
        if !told.is_empty() {
            self.session.board.change(|view| {
                told.into_iter().for_each(|at: usize| view.manifests[at].owes_a_question = true);
            });
        }
    }

    pub fn redacted(&self, error: Diagnostic) -> Diagnostic {
        error.reworded(|text| self.redactor.redact(text))
    }
}

impl<'s, 'a> Plan<'s, 'a> {
    /// Reads the secrets and the clusters once for all the manifests that are due. It fails only for
    /// what concerns them all.
    pub async fn survey(session: &'s Session<'a>) -> Result<Self, Failure> {
        checks::validate(&session.source.index)?;
        for manifest in session.manifests.iter().filter(|it| it.is_due && it.is_suspended()) {
            session.progress(&format!("`{}` is suspended: it is left alone", manifest.name()));
        }
        let objects = wanted::bind(session)?;
        if objects.is_empty() && !session.policy.allow_destructive {
            let hint = "check the source; to remove all that it had, use `destroy`";
            return Err(refusal("the source has no objects").hint(hint).into());
        }
        let declared = wanted::addresses(&objects);
        let (objects, mut wanted) = applicable(session, objects).await;
        let (observed, state) = futures::join!(
            live::observe(session, &objects, Depth::Everything),
            State::read_or_warn(session)
        );
        let mut observed = observed?;
        let sightings = std::mem::take(&mut observed.sightings);
        for (manifest, error) in std::mem::take(&mut observed.faults) {
            wanted[manifest].faults.push(error);
        }
        // Any project may find its Namespace there.
        let takes_over = objects.iter().zip(&sightings).any(|(object, sighting)| {
            matches!(sighting, Ok(Some(live)) if live.standing != Standing::Ours)
                && !super::order::is_foundation(object.target.resource())
        });
        let ownership =
            Ownership::for_pruning(session, observed, &declared, &state, takes_over).await;
        let state = state.ok();
        let redactor = Redactor::joined(objects.iter().map(|object| &object.redactor));
        distribute(session, objects, sightings, state.as_ref(), &mut wanted).await;
        for one in &mut wanted {
            hooks::schedule(session, state.as_ref(), one).await;
        }
        let supplies = schedule(session, &mut wanted).await;
        helm::warn_of_leftovers(session, &wanted, &declared).await;
        wanted.retain(|one| session.manifests[one.manifest].is_due);
        wanted.sort_by_key(|one| session.board.graph.depths[one.manifest]);
        Ok(Self { round: Round { session, ownership, supplies, state, redactor }, wanted })
    }

    /// Has the server's verdict on all that it can be asked about before the first write.
    pub async fn make(session: &'s Session<'a>) -> Result<Self, Failure> {
        let Self { round, mut wanted } = Self::survey(session).await?;
        Failure::unless_empty(wanted.iter().flat_map(|one| one.faults.clone()))?;
        at_once(wanted.iter_mut().map(|one| one.ask(&round))).await;
        for one in &mut wanted {
            one.reconsider(&round);
            one.steps.iter().for_each(|step| warn_if_unanswered(session, step));
        }
        Ok(Self { round, wanted })
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut steps: Vec<_> = self.wanted.iter().flat_map(|one| &one.steps).collect();
        steps.retain(|step| step.action.is_some());
        steps.sort_by_cached_key(|step| (step.slot, wanted::identity(&step.object.target)));
        let Round { session, supplies, ownership, .. } = &self.round;
        let steps = steps.into_iter().filter_map(|step| step.line(session, supplies));
        let skipped = self.wanted.iter().flat_map(|one| one.skipped.iter().cloned());
        steps.chain(skipped).chain(ownership.lines()).collect()
    }

    pub fn counts(&self) -> Counts {
        let steps = self.wanted.iter().flat_map(|one| &one.steps).filter_map(|step| step.action);
        Counts::of(steps.chain(self.round.ownership.lines().map(|line| line.action)))
    }

    pub fn rejections(&self) -> Result<(), Failure> {
        Failure::unless_empty(causes::grouped(self.wanted.iter().flat_map(Wanted::rejections)))
    }
}

/// The declared objects that are missing, or that differ in a declared field, whoever changed it.
pub async fn drift(session: &Session<'_>) -> Result<Vec<Line>, Failure> {
    let mut objects = wanted::bind(session)?;
    objects.retain(|object| object.hook.is_none());
    let (objects, mut wanted) = applicable(session, objects).await;
    let observed = live::observe(session, &objects, Depth::Declared).await?;
    let faults = wanted.iter().flat_map(|one| one.faults.clone());
    Failure::unless_empty(faults.chain(observed.faults.into_iter().map(|(_, error)| error)))?;
    let state = State::read(&session.home, &session.source.owner).await.ok();
    distribute(session, objects, observed.sightings, state.as_ref(), &mut wanted).await;
    let mut steps: Vec<Step> = wanted.into_iter().flat_map(|one| one.steps).collect();
    Failure::unless_empty(steps.iter().filter_map(Step::unread))?;
    steps.iter_mut().for_each(|step| step.forces = true);
    ask_each(session, steps.iter_mut().filter(|step| step.action == Some(Action::Update))).await;
    for step in &steps {
        warn_if_unanswered(session, step);
        step.rejection().into_iter().for_each(|rejection| session.warn(rejection));
    }
    let is_drift = |step: &&Step| match step.action {
        Some(Action::Update) => !step.changes.is_empty() || step.rejection().is_some(),
        _ => step.writes(),
    };
    let none = Supplies::default();
    let lines = steps.iter().filter(is_drift).filter_map(|step| step.line(session, &none));
    Ok(lines.map(|line| Line { verdict: None, ..line }).collect())
}

pub async fn ask_each<'s, 'a: 's>(
    session: &Session<'_>,
    steps: impl Iterator<Item = &'s mut Step<'a>>,
) {
    let due = steps.filter(|step| step.answer == Answer::Unasked);
    at_once(due.map(|step| ask::ask(session, step))).await;
}

/// The objects that this round applies, ready to send, and a `Wanted` with no steps yet for each
/// manifest of the index.
async fn applicable<'a>(
    session: &Session<'a>,
    mut objects: Vec<Object<'a>>,
) -> (Vec<Object<'a>>, Vec<Wanted<'a>>) {
    let blank = |(manifest, own): (usize, &super::session::Manifest)| Wanted {
        manifest,
        faults: own.fault.iter().cloned().collect(),
        ..Wanted::default()
    };
    let mut wanted: Vec<Wanted> = session.manifests.iter().enumerate().map(blank).collect();
    objects.retain(|object| session.manifests[object.manifest].is_active());
    objects.retain(|object| {
        let line = |why| Line::new(Action::Skip, object.subject(session)).noting(why);
        object
            .exemption()
            .map(|why: String| wanted[object.manifest].skipped.push(line(why)))
            .is_none()
    });
    for (manifest, error) in sealed::open(session, &mut objects).await {
        wanted[manifest].faults.push(error);
    }
    objects.retain(|object| wanted[object.manifest].faults.is_empty());
    (objects, wanted)
}

/// Gives each manifest its steps, and decides all that can be decided without a dry run.
async fn distribute<'a>(
    session: &Session<'a>,
    mut objects: Vec<Object<'a>>,
    sightings: Vec<Sighting>,
    state: Option<&State>,
    wanted: &mut [Wanted<'a>],
) {
    let is_foreign = |live: &Live| live.standing != Standing::Ours;
    let mut tazuna = Tazuna::default();
    if !session.policy.adopt && sightings.iter().flatten().flatten().any(is_foreign) {
        let names: Vec<&str> = session.manifests.iter().map(|it| it.name()).collect();
        let read = Tazuna::read(&session.home, &names).await;
        tazuna = read.map_err(|error| session.warn(error)).unwrap_or_default();
    }
    autoscalers::find(session, &mut objects, &sightings).await;
    for one in wanted.iter_mut().filter(|one| session.manifests[one.manifest].is_active()) {
        let name = session.manifests[one.manifest].name();
        one.record = Record::of(session.source, name);
        one.is_released = !session.source.has_secret_vars(name)
            && state.is_some_and(|state| !state.has_changed(name, &one.record));
    }
    for (object, sighting) in objects.into_iter().zip(sightings) {
        let one = &mut wanted[object.manifest];
        let has_label = matches!(&sighting, Ok(Some(Live { standing: Standing::Rival(_), .. })));
        let adopts = session.policy.adopt || (!has_label && tazuna.lists(&object.target));
        if object.uses_the_default_namespace() {
            one.record.context.namespace = Some(object.target.namespace().into());
        }
        let mut step = Step::new(session, object, adopts);
        step.sight(session, sighting);
        if one.is_released && step.live.is_none() && step.action == Some(Action::Create) {
            step.expire_if(step.object.has_a_time_to_live());
        }
        if one.faults.is_empty() {
            one.steps.push(step);
        }
    }
}

/// Sorts the steps, and finds what each may have to wait for.
async fn schedule(session: &Session<'_>, wanted: &mut [Wanted<'_>]) -> Supplies {
    // What waits for a Namespace or a definition depends on whether that one changes.
    let steps = wanted.iter_mut().flat_map(|one| &mut one.steps);
    let doubts = steps.filter(|it| it.slot.1 == Stage::Foundations && it.live.is_some());
    session.promptly(ask_each(session, doubts)).await;
    operators::expect_kinds(session, wanted);
    let mut supplies = Supplies::default();
    wanted.iter_mut().flat_map(|one| &mut one.steps).for_each(|step| supplies.enter(session, step));
    for one in wanted.iter_mut() {
        let mut unserved = Vec::new();
        for step in &mut one.steps {
            let [namespace, definition] = supplies.under(session, step);
            let object = &step.object;
            if object.support == Support::Absent {
                unserved.push((object.target.clone(), object.unserved(session)));
            } else if object.support == Support::Defined && definition.is_none() {
                let note = "the source has its definition, but this run leaves that out";
                unserved.push((object.target.clone(), object.unserved(session).note(note)));
            }
            supplies.hoist(session, step);
            // What is in one that is being deleted goes with it.
            let is_new = |at: usize| supplies.all[at].is_new;
            if step.live.is_some() && [namespace, definition].into_iter().flatten().any(is_new) {
                step.meet(session, None);
            }
        }
        one.faults.extend(causes::grouped(unserved.iter().map(|it| (&it.0, it.1.clone()))));
    }
    for one in wanted {
        for step in
            one.steps.iter_mut().filter(|it| order::is_foundation(it.object.target.resource()))
        {
            step.slot = step.supply.map_or(step.slot, |at| supplies.all[at].slot);
        }
        one.steps.sort_by_cached_key(|step| (step.slot, wanted::identity(&step.object.target)));
    }
    supplies
}

pub fn warn_if_unanswered(session: &Session, step: &Step) {
    let object = &step.object;
    if let Answer::Unanswered(error) = &step.answer {
        let words = object.redactor.redact(&error.to_string());
        session.warn(refusal(format!("the server gives no verdict on a dry run: {words}")));
    } else if let Some(error) = step.unread() {
        session.warn(error);
    } else if object.support == Support::Unknown && !matches!(step.answer, Answer::Waits(_)) {
        let api_version = object.target.resource().api_version();
        session.warn(refusal(format!("the server cannot say yet which kinds `{api_version}` has")));
    }
}
