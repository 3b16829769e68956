//! Carries out a plan, layer by layer and stage by stage. The first error ends it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use futures::future::try_join_all;
use rustc_hash::FxHashMap;
use tokio::time::{Instant, sleep};

use super::order::{self, Stage};
use super::plan::{Plan, Policy, warn_if_unanswered};
use super::report::{Action, Counts, Event, Failure};
use super::session::Session;
use super::state::Record;
use super::step::{Answer, Step};
use super::wanted::Support;
use super::write::{self, PAUSE, Written};
use super::{ask, at_once, checks, remove, waits};
use crate::cluster::readiness::{
    Health, Present, wait_gone, wait_healthy, wait_ready, wait_served,
};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::index::Phase;
use crate::secrets::Redactor;

/// Admission and validation read caches, which lag a write by a moment.
const CACHE_LAG: Duration = Duration::from_secs(5);

struct Run<'r, 'a> {
    session: &'r Session<'a>,
    policy: &'r Policy,
    plan: Plan<'a>,
    /// The steps before this one are made.
    done: usize,
    /// What those that wrote have made.
    written: FxHashMap<usize, Written>,
    /// The hooks of the current event that have succeeded.
    hooks: Vec<usize>,
}

/// Nothing is pruned unless every write, wait and test of the manifests has succeeded.
pub async fn apply<'a>(
    session: &Session<'a>,
    plan: Plan<'a>,
    policy: &Policy,
) -> Result<Counts, Failure> {
    plan.lines(session).iter().for_each(|line| session.report(Event::Step(line)));
    plan.rejections()?;
    Failure::unless_empty(plan.objections.iter().cloned())?;
    let (tests, progress) = (&session.source.index.tests, |text: &str| session.progress(text));
    checks::run(&session.home, tests, Phase::Before, &progress).await?;

    record_suspensions(session, &plan).await;
    let mut run =
        Run { session, policy, plan, done: 0, written: FxHashMap::default(), hooks: Vec::new() };
    let active = (0..session.manifests.len()).filter(|at| session.manifests[*at].is_active());
    let mut active: Vec<usize> = active.collect();
    active.sort_by_key(|at| session.manifests[*at].layer);
    let placed = |at: &usize| (session.manifests[*at].entry, session.manifests[*at].layer);
    let all: Vec<_> = active.iter().map(placed).collect();
    let gates = active.iter().filter(|at| run.is_a_gate(**at));
    let gates: Vec<_> = gates.map(|at| (*at, order::healthy_by(placed(at), &all))).collect();
    for layer in active.chunk_by(|a, b| session.manifests[*a].layer == session.manifests[*b].layer)
    {
        run.layer(layer, &gates).await?;
    }
    run.await_health(active.iter().copied().filter(|at| !run.is_a_gate(*at))).await?;

    let Plan { steps, removals, state, .. } = &run.plan;
    let destroy = remove::remove(session, removals, policy.wait).await?;
    remove::forget_removed(session, state.as_ref(), removals).await;
    checks::run(&session.home, tests, Phase::After, &progress).await?;
    Ok(Counts { destroy, ..Counts::of(steps.iter().filter_map(|step| step.action)) })
}

/// A suspended manifest's objects are not written to, so only State can remember that it was.
async fn record_suspensions(session: &Session<'_>, plan: &Plan<'_>) {
    let Some(state) = &plan.state else { return };
    for manifest in session.manifests.iter().filter(|manifest| manifest.is_suspended()) {
        let noted = state.suspend(&session.home, manifest.name()).await;
        noted.unwrap_or_else(|error| session.warn(error));
    }
}

impl Run<'_, '_> {
    /// `gates` are manifests, each with the layer by which it must be healthy.
    async fn layer(
        &mut self,
        manifests: &[usize],
        gates: &[(usize, usize)],
    ) -> Result<(), Failure> {
        let session = self.session;
        let layer = session.manifests[manifests[0]].layer;
        self.test(manifests, Phase::Before).await?;
        for &at in manifests.iter().filter(|at| self.plan.installs.contains(at)) {
            self.record(at, &Record::default()).await;
        }
        self.stages_before((layer, Stage::Prerequisites)).await?;
        self.clear_hooks().await?;
        self.stages_before((layer, Stage::HookAfter(0))).await?;
        self.await_health(gates.iter().filter(|(_, due)| *due == layer).map(|(at, _)| *at)).await?;
        self.stages_before((layer + 1, Stage::Foundations)).await?;
        self.clear_hooks().await?;
        let run = &*self;
        at_once(manifests.iter().map(|&at| async move {
            run.record(at, &Record::of(session.source, session.manifests[at].name())).await;
        }))
        .await;
        Ok(self.test(manifests, Phase::After).await?)
    }

    /// Whether anything comes after the manifest that needs it ready. Otherwise `--wait` looks at
    /// it in the end, since it may need a later manifest in order to start.
    fn is_a_gate(&self, at: usize) -> bool {
        let (all, manifest) = (&self.session.manifests, &self.session.manifests[at]);
        let is_its_hook =
            |step: &Step| step.object.manifest == at && matches!(step.slot.1, Stage::HookAfter(_));
        manifest.settings.wait == Some(true)
            || manifest.settings.health_checks.is_some()
            || !manifest.entry.tests.is_empty()
            || all.iter().any(|it| it.is_active() && order::depends_on(it.entry, manifest.entry))
            || self.plan.steps.iter().any(is_its_hook)
    }

    async fn await_health(&self, manifests: impl Iterator<Item = usize>) -> Result<()> {
        let session = self.session;
        let is_awaited = |at: &usize| {
            let settings = &session.manifests[*at].settings;
            self.policy.wait || settings.wait == Some(true) || settings.health_checks.is_some()
        };
        let manifests: Vec<usize> = manifests.filter(is_awaited).collect();
        if !manifests.is_empty() {
            let names = listing(manifests.iter().map(|at| session.manifests[*at].name()), 6);
            session.progress(&format!("waiting for {names} to be ready"));
        }
        let wait = async |at: usize| {
            let own = self.plan.steps.iter().enumerate().filter(|(_, step)| {
                step.object.manifest == at
                    && step.event.is_none()
                    && step.action != Some(Action::Skip)
            });
            let present = |(at, step): (usize, &Step)| {
                let written = self.written.get(&at).map(|written| &written.version);
                let version = written.or(step.live.as_ref().map(|live| &live.version));
                Present {
                    target: step.object.target.clone(),
                    version: version.cloned().unwrap_or_default(),
                }
            };
            let targets: Vec<_> = own.map(present).collect();
            let (manifest, timeout) = (&session.manifests[at], session.timeout(Some(at)));
            wait_healthy(
                session.client_of(at),
                &manifest.settings,
                &targets,
                self.policy.wait,
                timeout,
            )
            .await
            .map_err(|error| self.redacted(error).within(&[], &[manifest.name()]))
        };
        try_join_all(manifests.into_iter().map(wait)).await.map(drop)
    }

    /// A controller may quote, in one object's status, a value that it read from another.
    fn redacted(&self, error: Diagnostic) -> Diagnostic {
        let redactors = self.plan.steps.iter().map(|step| &step.object.redactor);
        let all = Redactor::joined(redactors);
        error.reworded(|text| all.redact(text))
    }

    async fn test(&self, manifests: &[usize], phase: Phase) -> Result<()> {
        let session = self.session;
        let test = async |&at: &usize| {
            let (entry, progress) =
                (session.manifests[at].entry, |text: &str| session.progress(text));
            let outcome = checks::run(session.client_of(at), &entry.tests, phase, &progress).await;
            outcome.map_err(|error| error.within(&[], &[&entry.name]))
        };
        try_join_all(manifests.iter().map(test)).await.map(drop)
    }

    /// State is only a record, so a failure to write it fails no run.
    async fn record(&self, manifest: usize, record: &Record) {
        let (session, Some(state)) = (self.session, &self.plan.state) else { return };
        let saved = state.save(&session.home, session.manifests[manifest].name(), record).await;
        saved.unwrap_or_else(|error| session.warn(error));
    }

    async fn stages_before(&mut self, end: (usize, Stage)) -> Result<(), Failure> {
        while let Some(slot) =
            self.plan.steps.get(self.done).map(|it| it.slot).filter(|it| *it < end)
        {
            let length = self.plan.steps[self.done..].partition_point(|step| step.slot == slot);
            let stage = self.done..self.done + length;
            let is_open =
                |step: &Step| matches!(step.answer, Answer::Later(_) | Answer::Unanswered(_));
            let open = stage.clone().filter(|at| is_open(&self.plan.steps[*at])).collect();
            self.ask_late(open, true).await?;
            self.write(stage.clone()).await?;
            self.done = stage.end;
            let is_free = |at: &usize| match &self.plan.steps[*at].answer {
                Answer::Waits(others) => others.iter().all(|other| *other < self.done),
                _ => false,
            };
            let free = (self.done..self.plan.steps.len()).filter(is_free).collect();
            self.ask_late(free, false).await?;
        }
        Ok(())
    }

    /// Asks what could not be asked at first. `is_their_turn` says that it cannot be put off again.
    async fn ask_late(&mut self, late: Vec<usize>, is_their_turn: bool) -> Result<(), Failure> {
        let (session, Some(&first)) = (self.session, late.first()) else { return Ok(()) };
        let steps = &self.plan.steps;
        let follows_an_update = late.iter().any(|at| match &steps[*at].answer {
            Answer::Waits(others) => {
                others.iter().any(|it| steps[*it].action != Some(Action::Create))
            }
            _ => false,
        });
        let patience = write::patience_with_webhooks(session, steps[first].object.manifest);
        self.unblock(&late, is_their_turn).await?;
        let start = Instant::now();
        loop {
            waits::settle(session, self.policy, &mut self.plan.steps, self.done).await;
            let mut again = false;
            for &at in &late {
                let step = &mut self.plan.steps[at];
                let may_pass = match &step.answer {
                    Answer::Rejected(_, Some(error)) => {
                        (follows_an_update || error.is_forbidden() || error.is_not_found())
                            && start.elapsed() < CACHE_LAG
                    }
                    Answer::Unanswered(error) if is_their_turn && error.is_webhook_down() => {
                        session.progress_once("waiting for a webhook to answer");
                        start.elapsed() < patience
                    }
                    _ => false,
                };
                if may_pass {
                    (step.answer, again) = (Answer::Unasked, true);
                }
            }
            if !again {
                break;
            }
            sleep(PAUSE).await;
        }
        for &at in &late {
            let step = &mut self.plan.steps[at];
            match &step.answer {
                Answer::Unanswered(error) if is_their_turn && error.is_webhook_down() => {
                    step.answer = Answer::Rejected(ask::rejection(step, error), None);
                }
                Answer::Later(why) if is_their_turn => {
                    let error = step.object.error(format!("{} still {why}", step.object.target));
                    step.answer = Answer::Rejected(error.hint("apply again"), None);
                }
                _ if is_their_turn => warn_if_unanswered(session, step),
                _ => {}
            }
            let line = self.plan.steps[at].line(session, &self.plan.steps);
            line.inspect(|line| session.report(Event::Step(line)));
        }
        self.plan.rejections()
    }

    /// Waits for what the server has yet to do: to serve new kinds, and to finish deletions.
    async fn unblock(&mut self, late: &[usize], is_their_turn: bool) -> Result<()> {
        let session = self.session;
        let manifests: BTreeSet<_> =
            late.iter().map(|at| self.plan.steps[*at].object.manifest).collect();
        for manifest in manifests {
            let (client, timeout) = (session.client_of(manifest), session.timeout(Some(manifest)));
            let mut own: Vec<&mut Step> = (self.plan.steps.iter_mut().enumerate())
                .filter(|(at, step)| {
                    step.object.manifest == manifest && late.binary_search(at).is_ok()
                })
                .map(|(_, step)| step)
                .collect();
            let is_awaited = |step: &Step| match step.object.support {
                Support::Served => false,
                support => is_their_turn || support == Support::Defined,
            };
            let unserved =
                own.iter().filter(|step| is_awaited(step)).map(|it| it.object.target.resource());
            let kinds: BTreeSet<_> =
                unserved.map(|kind| (kind.api_version(), kind.kind())).collect();
            let discovery = match kinds.is_empty() {
                true => Default::default(),
                false => wait_served(client, &Vec::from_iter(kinds), timeout).await?,
            };
            for step in &mut own {
                let (target, was_unknown) =
                    (step.object.target.clone(), step.object.support == Support::Unknown);
                step.answer = Answer::Unasked;
                if let Some(kind) =
                    discovery.get(target.resource().api_version(), target.resource().kind())
                {
                    step.object.serve_as(session, kind);
                }
                if let Some(old) = step.live.as_ref().filter(|live| live.is_terminating) {
                    session.progress(&format!("waiting for the old {target} to go"));
                    wait_gone(client, &[(target, old.uid.clone())], timeout).await?;
                    step.meet(None);
                } else if was_unknown && step.object.support == Support::Served {
                    ask::refresh(session, step).await;
                }
            }
        }
        Ok(())
    }

    async fn write(&mut self, stage: Range<usize>) -> Result<(), Failure> {
        let (run, has_failed) = (&*self, &Cell::new(false));
        let due = stage.filter(|at| run.plan.steps[*at].writes()).take_while(|_| !has_failed.get());
        let outcomes = at_once(due.map(|at| async move {
            let outcome = run.write_one(&run.plan.steps[at]).await;
            has_failed.set(has_failed.get() || outcome.is_err());
            (at, outcome)
        }))
        .await;
        let mut errors = Vec::new();
        for (at, outcome) in outcomes {
            match outcome {
                Ok(written) => {
                    self.hooks.extend(self.plan.steps[at].event.map(|_| at));
                    self.written.insert(at, written);
                }
                Err(error) => errors.push(error),
            }
        }
        if !errors.is_empty() {
            errors.extend(self.clear_hooks().await.err());
        }
        Failure::unless_empty(errors)
    }

    async fn write_one(&self, step: &Step<'_>) -> Result<Written> {
        let (session, object) = (self.session, &step.object);
        let written = write::write(session, self.policy, step).await?;
        step.line(session, &self.plan.steps).inspect(|line| session.report(Event::Done(line)));
        let (client, timeout) =
            (session.client_of(object.manifest), session.timeout(Some(object.manifest)));
        let target = Present { target: object.target.clone(), version: written.version.clone() };
        if order::is_crd(object.target.resource()) {
            wait_ready(client, target, &Health::default(), timeout).await?;
        } else if let Some((hook, event)) =
            object.hook.as_ref().filter(|it| it.runs).zip(step.event)
        {
            session.progress(&format!("waiting for the {event} hook {}", object.target));
            if let Err(error) = wait_ready(client, target, &Health::for_hooks(), timeout).await {
                if hook.goes_after(false) {
                    write::delete(client, &object.target, &written.uid)
                        .await
                        .unwrap_or_else(|it| session.warn(it));
                }
                return Err(self
                    .redacted(error)
                    .note(format!("it is a {event} hook, and runs again with the next apply")));
            }
        }
        Ok(written)
    }

    /// An event's hooks stay until it is over, since a later one may use an earlier one.
    async fn clear_hooks(&mut self) -> Result<()> {
        for at in std::mem::take(&mut self.hooks).into_iter().rev() {
            let (object, uid) = (&self.plan.steps[at].object, &self.written[&at].uid);
            if object.hook.as_ref().is_some_and(|hook| hook.goes_after(true))
                && !order::holds_data(object.target.resource())
            {
                write::delete(self.session.client_of(object.manifest), &object.target, uid).await?;
            }
        }
        Ok(())
    }
}
