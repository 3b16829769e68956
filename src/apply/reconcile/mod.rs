//! `drench-apply reconcile`: applies a source again and again, for as long as it holds the Lease.

mod log;
mod salvage;
mod schedule;
mod signals;

use std::time::Duration;

use clap::Args;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use self::log::Log;
use self::schedule::Schedule;
use self::signals::Signals;
use super::lease::{self, Lease};
use super::plan::Policy;
use super::printer::Format;
use super::report::{Counts, Event, Failure};
use super::session::{Scope, Session, guard};
use super::source::{Source, SourceFlags};
use super::{checks, refusal};
use crate::cluster::{KubeClient, parse_duration};
use crate::diagnostic::{Diagnostic, Result, Sources};
use crate::retry::jitter;
use crate::terminal::{FAILED, SAME};

/// Between attempts to begin, while there is no index to take an interval from, or no Lease.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Flags {
    /// The time between rounds [default: each manifest's `apply.interval`]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    interval: Option<Duration>,
    /// How long a standby waits for a holder of the Lease that has gone silent
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "30s")]
    lease_duration: Duration,
    /// The format of the log on standard error
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    scope: Scope,
}

struct Reconciler<'a> {
    flags: &'a Flags,
    /// With the context of the start, or `kubectl config use-context` would move the rounds to
    /// another cluster.
    scope: Scope,
    log: Log,
    signals: Signals,
    /// In the Lease.
    identity: String,
}

/// A source, with the files that its errors point into.
struct Loaded {
    source: Source,
    sources: Sources,
}

impl Flags {
    pub async fn run(&self) -> u8 {
        match self.try_to_run().await {
            Ok(()) => SAME,
            Err(error) => {
                Log(self.format).diagnostic(&error, &Sources::default());
                FAILED
            }
        }
    }

    async fn try_to_run(&self) -> Result<()> {
        self.check()?;
        let mut scope = self.scope.clone();
        scope.connection.context = Some(KubeClient::open(&scope.connection)?.context().into());
        let identity = lease::identity("reconcile");
        let (log, signals) = (Log(self.format), Signals::default());
        let this = Reconciler { flags: self, scope, log, signals, identity };
        tokio::select! {
            biased;
            Err(error) = this.signals.listen(&this.log) => {
                Err(refusal(format!("cannot handle signals: {error}")))
            }
            outcome = this.serve() => outcome,
        }
    }

    /// What no waiting can put right.
    fn check(&self) -> Result<()> {
        if self.source.location() == "-" {
            return Err(refusal("standard input cannot be followed")
                .hint("name a directory or `oci://REF`"));
        }
        if self.lease_duration < Duration::from_secs(1) {
            return Err(refusal("a Lease lasts at least a second").hint("raise `--lease-duration`"));
        }
        self.source.artifact().map(drop)
    }
}

impl Reconciler<'_> {
    /// Fails only at the start, for the wrong cluster.
    async fn serve(&self) -> Result<()> {
        let (stop, mut pause, mut has_begun) = (&self.signals.stop, FIRST_PAUSE, false);
        while let Some(loaded) = stop.run_until_cancelled(self.load()).await {
            let admitted = loaded.map(|Loaded { source, .. }| {
                let client = KubeClient::open(&self.scope.connection)?;
                guard(&source.index, client.context()).map(|()| (client, source.owner))
            });
            match admitted {
                Some(Ok((client, owner))) => {
                    has_begun = true;
                    if self.term(&client, &owner).await {
                        pause = FIRST_PAUSE;
                    }
                }
                Some(Err(error)) if !has_begun => return Err(error),
                Some(Err(error)) => self.log.diagnostic(&error, &Sources::default()),
                None => {}
            }
            self.rest_until(Instant::now() + pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        self.log.info("stopped");
        Ok(())
    }

    /// Takes the Lease, and acts while it holds it. False if it never had it.
    async fn term(&self, client: &KubeClient, owner: &str) -> bool {
        let Signals { stop, abandon, .. } = &self.signals;
        let complain = |error: Diagnostic| self.log.diagnostic(&error, &Sources::default());
        let mut lease = Lease::new(client, owner, &self.identity, self.flags.lease_duration);
        match stop.run_until_cancelled(lease.acquire(|text| self.log.info(text))).await {
            Some(Err(error)) => {
                complain(error.diagnostic(format!("take {}", lease.target)));
                return false;
            }
            Some(Ok(())) => {
                self.log.info(&format!("leading `{owner}` in context `{}`", client.context()));
                // In this order, so that a process that was paused does nothing more.
                tokio::select! {
                    biased;
                    loss = lease.keep() => complain(loss),
                    () = abandon.cancelled() => self.log.info("the round is abandoned; the next run finishes it"),
                    () = self.rounds(owner) => {}
                }
            }
            // The request that takes it may have been under way.
            None => {}
        }
        lease.release().await;
        true
    }

    /// Ends when told to stop, or when the source has another owner, and so another Lease.
    ///
    /// It starts with no source: during the wait for the Lease, another may have applied a later one.
    async fn rounds(&self, owner: &str) {
        let mut schedule = Schedule::new(self.flags.interval);
        let (mut current, mut pause) = (None::<Loaded>, FIRST_PAUSE);
        while let Some(loaded) = self.signals.stop.run_until_cancelled(self.load()).await {
            let is_stale = loaded.is_none();
            if let Some(Loaded { source, .. }) = &loaded {
                if source.owner != owner {
                    return self.log.info(&format!("the source now belongs to `{}`", source.owner));
                }
                let old = current.as_ref().map(|old| (&old.source.digest, &old.source.index));
                if old != Some((&source.digest, &source.index)) {
                    schedule.reset();
                }
                current = loaded;
            }
            let next = match &current {
                Some(current) => self.round(current, is_stale, &mut schedule).await,
                None => {
                    pause = (pause * 2).min(LONGEST_PAUSE);
                    Instant::now() + pause
                }
            };
            if self.rest_until(next).await {
                schedule.reset();
            }
        }
    }

    /// Gives the time of the next.
    async fn round(&self, loaded: &Loaded, is_stale: bool, schedule: &mut Schedule) -> Instant {
        let (Loaded { source, sources }, start) = (loaded, Instant::now());
        if is_stale {
            self.log.write("warning", "going on with the source as it was last read", json!({}));
        }
        let outcome = self.apply(loaded, |name| !schedule.is_due(name, start)).await;
        let end = Instant::now();
        let mut next = schedule.finish(&source.index, start, end, outcome.is_ok());
        if is_stale {
            next = next.min(end + schedule.retry_interval(&source.index.apply));
        }
        let at = source.digest.as_ref().map(|digest| format!(" at {digest}")).unwrap_or_default();
        let (owner, seconds) = (&source.owner, (end - start).as_secs_f64());
        let mut fields = json!({"owner": owner, "digest": source.digest, "seconds": seconds});
        match outcome {
            Ok(counts @ Counts { add, change, destroy }) => {
                (fields["outcome"], fields["summary"]) = ("succeeded".into(), json!(counts));
                let sum = format!("{add} added, {change} changed, {destroy} destroyed");
                self.log.write("info", &format!("reconciled `{owner}`{at}: {sum}"), fields);
            }
            Err(Failure(errors)) => {
                errors.iter().for_each(|error| self.log.diagnostic(error, sources));
                fields["outcome"] = "failed".into();
                self.log.write("error", &format!("cannot reconcile `{owner}`{at}"), fields);
            }
        }
        next
    }

    /// Connects anew, since credentials expire and a kubeconfig in a Secret can change.
    async fn apply(
        &self,
        loaded: &Loaded,
        rests: impl Fn(&str) -> bool,
    ) -> Result<Counts, Failure> {
        let (scope, policy) = (&self.scope, &self.flags.policy);
        let report = |event: Event| self.log.event(event, &loaded.sources);
        let mut session = Session::open(&loaded.source, scope, &report).await?;
        session.rest(rests);
        salvage::apply(&mut session, policy).await
    }

    /// Logs a failure.
    async fn load(&self) -> Option<Loaded> {
        let sources = Sources::default();
        let source = self.flags.source.load(&sources).await;
        let mut source = source.map_err(|error| self.log.diagnostic(&error, &sources)).ok()?;
        // A round that never ended would keep out the release that repairs it.
        checks::limit(&mut source.index, self.scope.timeout);
        Some(Loaded { source, sources })
    }

    /// Up to 5% longer, so that clusters do not all call on a registry at once. True if hurried.
    async fn rest_until(&self, time: Instant) -> bool {
        let extra = jitter(time.saturating_duration_since(Instant::now()) / 20);
        tokio::select! {
            () = self.signals.hurry.notified() => true,
            () = self.signals.stop.cancelled() => false,
            () = sleep_until(time + extra) => false,
        }
    }
}
