//! The dry runs of a manifest that could not be made when the round was planned.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::plan::warn_if_unanswered;
use super::report::Event;
use super::run::{Run, Stop};
use super::step::{Answer, Step};
use super::supplies::Delivery;
use super::wanted::Support;
use super::write::{self, PAUSE};
use super::{ask, at_once};
use crate::cluster::readiness::{wait_gone, wait_served};
use crate::diagnostic::Result;

/// Admission and validation read caches, which lag a write by a moment.
const CACHE_LAG: Duration = Duration::from_secs(5);

impl Run<'_, '_> {
    /// Asks about the objects that waited for writes which have now been made.
    pub async fn ask_freed(&mut self) -> Result<(), Stop> {
        let (supplies, manifest) = (&self.round.supplies, self.wanted.manifest);
        loop {
            let steps = &self.wanted.steps;
            let freed: Vec<usize> =
                (self.done..steps.len()).filter(|at| supplies.have_freed(&steps[*at])).collect();
            if freed.is_empty() {
                self.session.board.update(manifest, |own| own.owes_a_question = false);
                return Ok(());
            }
            let mut awaited =
                freed.iter().flat_map(|at| steps[*at].awaits()).map(|at| &supplies.all[*at]);
            if let Some(lost) =
                awaited.clone().find(|it| it.is_new && it.delivery.get() == Delivery::Failed)
            {
                return Err(Stop::Held(Some(lost.manifest)));
            }
            let follows_an_update = awaited.any(|supply| !supply.is_new);
            self.ask_late(&freed, false, follows_an_update).await?;
        }
    }

    /// Asks about those of the stage that cannot be put off any longer.
    pub async fn ask_at_their_turn(&mut self, stage: Range<usize>) -> Result<(), Stop> {
        let is_open = |step: &Step| {
            matches!(step.answer, Answer::Later(_) | Answer::Unanswered(_) | Answer::Unread(_))
        };
        let open: Vec<usize> = stage.filter(|at| is_open(&self.wanted.steps[*at])).collect();
        if open.is_empty() { Ok(()) } else { self.ask_late(&open, true, false).await }
    }

    /// The dry run of a write also shows whether its object has changed since it was read.
    pub async fn ask_again(&mut self) -> Result<(), Stop> {
        let accepted =
            self.wanted.steps[self.done..].iter_mut().filter(|it| it.answer == Answer::Accepted);
        accepted.for_each(|step| step.answer = Answer::Unasked);
        self.wanted.ask(self.round).await;
        self.wanted.reconsider(self.round);
        self.refuse_if_rejected()
    }

    async fn ask_late(
        &mut self,
        late: &[usize],
        is_their_turn: bool,
        follows_an_update: bool,
    ) -> Result<(), Stop> {
        let session = self.session;
        let patience = write::patience_with_webhooks(session, self.wanted.manifest);
        self.unblock(late, is_their_turn).await?;
        let start = Instant::now();
        loop {
            self.wanted.ask(self.round).await;
            if !is_their_turn {
                self.wanted.reconsider(self.round);
            }
            let (mut lags, mut is_down) = (Vec::new(), Vec::new());
            for &at in late {
                match &self.wanted.steps[at].answer {
                    Answer::Rejected(_, Some(error))
                        if (follows_an_update || error.is_forbidden() || error.is_not_found())
                            && start.elapsed() < CACHE_LAG =>
                    {
                        lags.push(at);
                    }
                    Answer::Unanswered(error) | Answer::Unread(error)
                        if is_their_turn
                            && error.is_webhook_down()
                            && start.elapsed() < patience =>
                    {
                        is_down.push(at);
                    }
                    _ => {}
                }
            }
            if !is_down.is_empty() {
                session.progress_once("waiting for a webhook to answer");
                self.parked(sleep(PAUSE)).await;
            } else if !lags.is_empty() {
                sleep(PAUSE).await;
            } else {
                break;
            }
            self.reopen(&[lags, is_down].concat(), &[]).await;
        }
        let mut errors = Vec::new();
        for &at in late.iter().filter(|_| is_their_turn) {
            let step = &mut self.wanted.steps[at];
            match &step.answer {
                Answer::Unanswered(error) if error.is_webhook_down() => {
                    errors.push((at, ask::rejection(step, error)));
                }
                Answer::Unread(_) => errors.extend(step.unread().map(|error| (at, error))),
                Answer::Later(why) => {
                    let error = step.object.error(format!("{} still {why}", step.object.target));
                    errors.push((at, error.hint("apply again")));
                }
                _ => warn_if_unanswered(session, step),
            }
        }
        let steps = &self.wanted.steps;
        let lines = late.iter().filter_map(|at| steps[*at].line(session, &self.round.supplies));
        session.report(Event::Steps(&lines.collect::<Vec<_>>()));
        self.refuse_if_rejected()?;
        let errors = errors.into_iter().map(|(at, error)| (&steps[at].object.target, error));
        let errors = super::causes::grouped(errors);
        if errors.is_empty() { Ok(()) } else { Err(Stop::Failed(errors)) }
    }

    /// Waits for what the server has yet to do: to serve new kinds, and to finish deletions.
    async fn unblock(&mut self, late: &[usize], is_their_turn: bool) -> Result<()> {
        let (session, manifest) = (self.session, self.wanted.manifest);
        let (client, timeout) = (session.client_of(manifest), session.timeout(Some(manifest)));
        let objects = || late.iter().map(|at| &self.wanted.steps[*at].object);
        let is_awaited =
            |support| support != Support::Served && (is_their_turn || support == Support::Defined);
        let kinds = objects().filter(|it| is_awaited(it.support)).map(|it| it.target.resource());
        let kinds =
            Vec::from_iter(kinds.map(|it| (it.api_version(), it.kind())).collect::<BTreeSet<_>>());
        let discovery = match kinds.first() {
            None => Default::default(),
            Some((_, kind)) if is_their_turn => {
                session.progress(&format!("waiting for the server to have the kind {kind}"));
                self.parked(wait_served(client, &kinds, timeout)).await?
            }
            Some(_) => wait_served(client, &kinds, timeout).await?,
        };
        let mut unseen = Vec::new();
        for &at in late {
            let step = &mut self.wanted.steps[at];
            let (target, support) = (step.object.target.clone(), step.object.support);
            if let Some(kind) =
                discovery.get(target.resource().api_version(), target.resource().kind())
            {
                step.object.serve_as(session, kind);
                unseen
                    .extend(matches!(support, Support::Unknown | Support::Expected).then_some(at));
            }
            if let Some(old) = step.live.as_ref().filter(|live| live.is_terminating) {
                session.progress(&format!("waiting for the old {target} to go"));
                let old = [(target, old.uid.clone())];
                self.parked(wait_gone(client, &old, timeout)).await?;
                self.wanted.steps[at].meet(session, None);
            }
        }
        self.reopen(late, &unseen).await;
        Ok(())
    }

    /// Makes the steps `Unasked`. Those that are `unseen`, or could not be read, are read first.
    async fn reopen(&mut self, late: &[usize], unseen: &[usize]) {
        let (late, session): (BTreeSet<_>, _) = (late.iter().collect(), self.session);
        let steps = self.wanted.steps.iter_mut().enumerate().filter(|(at, _)| late.contains(at));
        at_once(steps.map(|(at, step)| async move {
            let old = std::mem::replace(&mut step.answer, Answer::Unasked);
            if matches!(old, Answer::Unread(_)) || unseen.contains(&at) {
                ask::refresh(session, step).await;
            }
        }))
        .await;
    }
}
