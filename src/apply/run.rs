//! One manifest's way through a round: it plans, writes and waits, and gives an outcome.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::time::{Instant, timeout};

use super::board::{Phase, View};
use super::hooks::{self, Course};
use super::options::Mode;
use super::order::{self, Slot, Stage};
use super::plan::{Round, Wanted, warn_if_unanswered};
use super::report::{Action, Counts, Event, Failure, Outcome, blame};
use super::session::{Manifest, Session};
use super::step::{Answer, Step};
use super::supplies::Delivery;
use super::write::{self, Written};
use super::{at_once, causes, checks};
use crate::cluster::readiness::{Health, Present, wait_healthy, wait_ready};
use crate::diagnostic::{Diagnostic, Result};
use crate::store::index;

/// How long in all a reconciler lets a manifest wait for its turn behind those it does not depend on.
const COURTESY: Duration = Duration::from_secs(1);
/// Verdicts older than this are asked for again, since the objects may have changed hands.
const FRESHNESS: Duration = Duration::from_secs(30);

/// Why a manifest ends early.
pub enum Stop {
    Failed(Vec<Diagnostic>),
    /// For the failure of this other one, or of any if the run has been halted.
    Held(Option<usize>),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(vec![error])
    }
}

pub struct Run<'r, 'a> {
    pub round: &'r Round<'r, 'a>,
    pub session: &'r Session<'a>,
    pub wanted: Wanted<'a>,
    /// The steps before this one are made.
    pub done: usize,
    /// What those that wrote have made.
    written: FxHashMap<usize, Written>,
    /// The hooks of the current event that have succeeded.
    hooks: Vec<usize>,
    /// The hooks that an earlier run left running, and that this one has seen to their end.
    awaited: Vec<String>,
    courtesy: Duration,
    counts: Counts,
}

/// Takes the manifest as far as it can go. It tells the board, which is all that others hear of it.
pub async fn apply_manifest<'a>(round: &Round<'_, 'a>, wanted: Wanted<'a>) -> Outcome {
    let (session, manifest, start) = (round.session, wanted.manifest, Instant::now());
    let (written, hooks, awaited, counts) = Default::default();
    let mut run = Run {
        round,
        session,
        wanted,
        done: 0,
        written,
        hooks,
        awaited,
        courtesy: COURTESY,
        counts,
    };
    let ending = run.all().await;
    round.deliver(run.wanted.steps.iter().filter_map(|step| step.supply), Delivery::Failed);
    session.board.end(manifest, ending.is_ok());
    let mut outcome = Outcome::new(manifest);
    (outcome.counts, outcome.duration) = (run.counts, start.elapsed());
    if run.wanted.is_released {
        outcome.repaired = run.counts.add + run.counts.change;
    }
    let name = run.manifest().name();
    match ending {
        Ok(()) => {}
        Err(Stop::Failed(errors)) => {
            outcome.errors = errors.into_iter().map(|it| blame(round.redacted(it), name)).collect();
        }
        Err(Stop::Held(by)) => {
            outcome.is_held = true;
            if let Some(other) = by.map(|at| session.manifests[at].name()) {
                session.progress(&format!("`{name}` is held up by the failure of `{other}`"));
            }
        }
    }
    outcome
}

impl<'a> Run<'_, 'a> {
    pub fn manifest(&self) -> &Manifest<'a> {
        &self.session.manifests[self.wanted.manifest]
    }

    async fn all(&mut self) -> Result<(), Stop> {
        let (session, at) = (self.session, self.wanted.manifest);
        if !self.wanted.faults.is_empty() {
            return Err(Stop::Failed(std::mem::take(&mut self.wanted.faults)));
        }
        if !self.manifest().is_active() {
            return Ok(());
        }
        if session.mode == Mode::Continuous {
            self.wanted.ask(self.round).await;
            self.wanted.reconsider(self.round);
            self.wanted.steps.iter().for_each(|step| warn_if_unanswered(session, step));
            self.refuse_if_rejected()?;
        }
        let (depth, planned) = (session.board.graph.depths[at], Instant::now());
        self.stages_before((depth, Stage::Start)).await?;
        // Drift is repaired whatever has become of the others.
        if !(self.wanted.is_released && session.mode == Mode::Continuous) {
            let is_new = self
                .round
                .state
                .as_ref()
                .is_some_and(|it| it.get(self.manifest().name()).is_none());
            if is_new && session.mode == Mode::Continuous {
                // However long it waits, it replaces no manifest that leaves in a later release.
                self.begin().await?;
            }
            self.enter(Phase::Queued);
            self.until(|view| view.clearances[at].is_some()).await?;
            if let Some(Err(culprit)) = session.board.look(|view| view.clearances[at]) {
                return Err(Stop::Held(Some(culprit)));
            }
        }
        self.enter(Phase::At((depth, Stage::Start)));
        self.test(index::Phase::Before).await?;
        self.await_running_hooks().await?;
        if planned.elapsed() > FRESHNESS {
            self.ask_again().await?;
        }
        self.begin().await?;
        self.stages_before((depth, Stage::Prerequisites)).await?;
        self.clear_hooks().await?;
        self.stages_before((depth, Stage::HookAfter(0))).await?;
        let is_a_gate = self.is_a_gate();
        session.board.update(at, |own| (own.is_written, own.is_ready) = (true, !is_a_gate));
        self.await_health().await?;
        self.stages_before((depth + 1, Stage::Start)).await?;
        self.clear_hooks().await?;
        if let Some(state) = &self.round.state {
            // State is only a record, so a failure to write it fails no run.
            let saved =
                state.save(&session.home, self.manifest().name(), &self.wanted.record).await;
            saved.unwrap_or_else(|error| session.warn(error));
        }
        Ok(self.test(index::Phase::After).await?)
    }

    /// From here on State vouches for no release of the manifest, until this one is finished.
    async fn begin(&mut self) -> Result<(), Stop> {
        let (session, wanted) = (self.session, &self.wanted);
        if session.board.look(|view| view.is_halted) {
            return Err(Stop::Held(None));
        }
        let Some(state) = &self.round.state else { return Ok(()) };
        if wanted.steps.iter().any(Step::writes) {
            let departed = self.round.ownership.departed().map(String::from).collect();
            let name = self.manifest().name();
            let begun = state.begin(&session.home, name, &wanted.record, wanted.installs, departed);
            begun.await.unwrap_or_else(|error| session.warn(error));
        }
        Ok(())
    }

    pub fn enter(&self, phase: Phase) {
        self.session.board.update(self.wanted.manifest, |own| own.phase = phase);
    }

    /// Waits for the cluster, and lets the other manifests go ahead meanwhile.
    pub async fn parked<T>(&self, wait: impl Future<Output = T>) -> T {
        let phase = self.session.board.look(|view| view.manifests[self.wanted.manifest].phase);
        self.enter(Phase::Parked);
        let outcome = wait.await;
        if phase != Phase::Parked {
            self.enter(phase);
        }
        outcome
    }

    /// Meanwhile it asks about each object as soon as the server can answer.
    async fn until(&mut self, holds: impl Fn(&View) -> bool) -> Result<(), Stop> {
        while !self.until_or_question(&holds).await? {
            self.ask_freed().await?;
        }
        Ok(())
    }

    /// False if there is a question to ask first.
    async fn until_or_question(&self, holds: impl Fn(&View) -> bool) -> Result<bool, Stop> {
        let board = &self.session.board;
        let owes = |view: &View| view.manifests[self.wanted.manifest].owes_a_question;
        board.until(|view| view.is_halted || owes(view) || holds(view)).await;
        board.look(|view| if view.is_halted { Err(Stop::Held(None)) } else { Ok(!owes(view)) })
    }

    /// Lets the manifests that are at work on an earlier slot go first.
    async fn await_turn(&mut self, slot: Slot) -> Result<(), Stop> {
        let is_due = move |view: &View| view.is_due(slot);
        if self.session.mode == Mode::Once {
            return self.until(is_due).await;
        }
        loop {
            let start = Instant::now();
            let waited = timeout(self.courtesy, self.until_or_question(is_due)).await;
            self.courtesy = self.courtesy.saturating_sub(start.elapsed());
            match waited.unwrap_or(Ok(true))? {
                true => return Ok(()),
                false => self.ask_freed().await?,
            }
        }
    }

    /// In a one-off run, a rejection stops every further write, whenever it comes.
    pub fn refuse_if_rejected(&self) -> Result<(), Stop> {
        Failure::unless_empty(causes::grouped(self.wanted.rejections())).map_err(
            |Failure(errors)| {
                self.session.board.change(|view| view.is_halted = self.session.mode == Mode::Once);
                Stop::Failed(errors)
            },
        )
    }

    /// Whether anything comes after the manifest that needs it ready. Otherwise what follows it does
    /// not wait for `--wait`, since it may need a later manifest in order to start.
    fn is_a_gate(&self) -> bool {
        let manifest = self.manifest();
        manifest.settings.wait == Some(true)
            || manifest.settings.health_checks.is_some()
            || !manifest.entry.tests.is_empty()
            || self.session.board.graph.has_dependents[self.wanted.manifest]
            || self.wanted.steps.iter().any(|step| matches!(step.slot.1, Stage::HookAfter(_)))
    }

    async fn await_health(&mut self) -> Result<(), Stop> {
        let (session, at) = (self.session, self.wanted.manifest);
        let settings = &session.manifests[at].settings;
        if !session.policy.wait && settings.wait != Some(true) && settings.health_checks.is_none() {
            return Ok(());
        }
        // Its time starts once the others, which it may need, have written what they can.
        self.enter(Phase::Blocked);
        self.await_turn((usize::MAX, Stage::Start)).await?;
        session.progress(&format!("waiting for `{}` to be ready", self.manifest().name()));
        let (mut present, mut expired) = (Vec::new(), Vec::new());
        for (at, step) in self.wanted.steps.iter().enumerate() {
            let target = step.object.target.clone();
            let written = self.written.get(&at).map(|written| &written.version);
            match written.or(step.live.as_ref().map(|live| &live.version)) {
                _ if step.event.is_some() || step.action == Some(Action::Skip) => {}
                Some(version) => present.push(Present { target, version: version.clone() }),
                None => expired.push(target),
            }
        }
        let (client, timeout) = (session.client_of(at), session.timeout(Some(at)));
        let wait = wait_healthy(client, settings, &present, &expired, session.policy.wait, timeout);
        self.parked(wait).await?;
        self.enter(Phase::At((session.board.graph.depths[at], Stage::HookAfter(0))));
        Ok(())
    }

    async fn test(&self, phase: index::Phase) -> Result<()> {
        let (session, tests) = (self.session, &self.manifest().entry.tests);
        if tests.is_empty() {
            return Ok(());
        }
        let progress = |text: &str| session.progress(text);
        self.parked(checks::run(session.client_of(self.wanted.manifest), tests, phase, &progress))
            .await
    }

    async fn stages_before(&mut self, end: Slot) -> Result<(), Stop> {
        while let Some(slot) =
            self.wanted.steps.get(self.done).map(|it| it.slot).filter(|it| *it < end)
        {
            let length = self.wanted.steps[self.done..].partition_point(|step| step.slot == slot);
            let stage = self.done..self.done + length;
            if self.wanted.steps[stage.clone()].iter().any(Step::writes) {
                self.await_supplies(stage.clone()).await?;
                self.enter(Phase::At(slot));
                self.await_turn(slot).await?;
                self.ask_at_their_turn(stage.clone()).await?;
                self.write(stage.clone()).await?;
            }
            self.done = stage.end;
            self.round.deliver(
                self.wanted.steps[stage].iter().filter_map(|it| it.supply),
                Delivery::Made,
            );
        }
        Ok(())
    }

    async fn await_supplies(&mut self, stage: Range<usize>) -> Result<(), Stop> {
        let waits = |step: &Step| matches!(step.answer, Answer::Waits(_));
        while self.wanted.steps[stage.clone()].iter().any(waits) {
            self.enter(Phase::Blocked);
            self.until_or_question(|_| false).await?;
            self.ask_freed().await?;
        }
        Ok(())
    }

    async fn write(&mut self, stage: Range<usize>) -> Result<(), Stop> {
        let steps = &self.wanted.steps;
        let mut adopted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for step in steps[stage.clone()].iter().filter(|step| step.writes()) {
            step.release
                .iter()
                .for_each(|it| adopted.entry(it).or_default().push(&step.object.target));
        }
        // First, since an adopted object no longer says which release it came from.
        for (release, targets) in adopted {
            release.disown(self.session, self.wanted.manifest, &targets).await;
        }
        let (run, has_failed) = (&*self, &Cell::new(false));
        let due = stage.filter(|at| steps[*at].writes()).take_while(|_| !has_failed.get());
        let outcomes = at_once(due.map(|at| async move {
            let outcome = run.write_one(&steps[at]).await;
            has_failed.set(has_failed.get() || outcome.is_err());
            (at, outcome)
        }))
        .await;
        let mut errors = Vec::new();
        for (at, outcome) in outcomes {
            let step = &self.wanted.steps[at];
            match outcome {
                Ok(written) => {
                    self.counts += Counts::of(step.action);
                    self.hooks.extend(step.event.map(|_| at));
                    self.written.insert(at, written);
                }
                Err(error) => errors.push((&step.object.target, error)),
            }
        }
        let mut errors = causes::grouped(errors.into_iter());
        // A hook that still runs may need the earlier ones.
        if !errors.is_empty()
            && hooks::running(self.session, &self.wanted).await.is_ok_and(|it| it.is_empty())
        {
            errors.extend(self.clear_hooks().await.err());
        }
        if errors.is_empty() { Ok(()) } else { Err(Stop::Failed(errors)) }
    }

    async fn write_one(&self, step: &Step<'_>) -> Result<Written> {
        let (session, object) = (self.session, &step.object);
        let written = match self.finished_hook(step).await? {
            Some(written) => written,
            None => {
                let written = write::write(session, step).await?;
                let line = step.line(session, &self.round.supplies);
                line.inspect(|line| session.report(Event::Done(line)));
                written
            }
        };
        let (client, timeout) =
            (session.client_of(object.manifest), session.timeout(Some(object.manifest)));
        let target = Present { target: object.target.clone(), version: written.version.clone() };
        if order::is_crd(object.target.resource()) {
            wait_ready(client, target, &Health::default(), timeout).await?;
        } else if let Some((hook, event)) =
            object.hook.as_ref().filter(|it| it.runs).zip(step.event)
        {
            session.progress(&format!("waiting for the {event} hook {}", object.target));
            let health = Health::for_hooks();
            if let Err(error) = self.parked(wait_ready(client, target, &health, timeout)).await {
                let course =
                    hooks::last_run(session, step).await.ok().flatten().map(|it| it.course);
                if course == Some(Course::Failed) && hook.goes_after(false) {
                    let deleted = write::delete(client, &object.target, &written.uid).await;
                    deleted.unwrap_or_else(|error| session.warn(error));
                }
                let next = match course {
                    Some(Course::Running) => "the next apply waits for it",
                    _ => "runs again with the next apply",
                };
                return Err(error.note(format!("it is a {event} hook, and {next}")));
            }
        }
        Ok(written)
    }

    /// A migration must outlive a restart of the applier, and a wait that timed out.
    async fn await_running_hooks(&mut self) -> Result<()> {
        let (session, at) = (self.session, self.wanted.manifest);
        for (target, written) in hooks::running(session, &self.wanted).await? {
            session
                .progress(&format!("waiting for the hook {target}, which an earlier run started"));
            let present = Present { target: target.clone(), version: written.version };
            let (health, timeout) = (Health::for_hooks(), session.timeout(Some(at)));
            let wait = wait_ready(session.client_of(at), present, &health, timeout);
            self.parked(wait)
                .await
                .map_err(|it| it.note("to run it anew, delete it and apply again"))?;
            self.awaited.push(written.uid);
        }
        Ok(())
    }

    /// The hook as it is, if an earlier attempt at this very release has run it to success.
    async fn finished_hook(&self, step: &Step<'_>) -> Result<Option<Written>> {
        let name = self.manifest().name();
        let is_a_retry =
            self.round.state.as_ref().is_some_and(|it| it.has_begun(name, &self.wanted.record));
        let last = hooks::last_run(self.session, step).await?.filter(|last| {
            last.course == Course::Succeeded
                && last.is_for_this_release
                && (is_a_retry || self.awaited.contains(&last.written.uid))
        });
        Ok(last.map(|last| last.written))
    }

    /// An event's hooks stay until it is over, since a later one may use an earlier one.
    async fn clear_hooks(&mut self) -> Result<()> {
        for at in std::mem::take(&mut self.hooks).into_iter().rev() {
            let (object, uid) = (&self.wanted.steps[at].object, &self.written[&at].uid);
            if object.hook.as_ref().is_some_and(|hook| hook.goes_after(true))
                && !order::holds_data(object.target.resource())
            {
                write::delete(self.session.client_of(object.manifest), &object.target, uid).await?;
            }
        }
        Ok(())
    }
}
