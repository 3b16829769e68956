//! `drench-apply reconcile`: applies a source again and again, for as long as it holds the Lease.

mod events;
mod listener;
mod log;
mod metrics;
mod release;
mod schedule;
mod signals;

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use tokio::time::{sleep, timeout};

use self::events::Events;
use self::log::Log;
use self::metrics::Metrics;
use self::release::Release;
use self::signals::Signals;
use super::access::Gate;
use super::flags::{PolicyFlags, ScopeFlags};
use super::lease::{self, Lease};
use super::options::Scope;
use super::printer::Format;
use super::session::guard;
use super::source::{Lookout, SourceFlags};
use super::{checks, refusal};
use crate::cluster::{Connection, KubeClient, parse_duration};
use crate::diagnostic::{Diagnostic, Result, Sources};
use crate::retry::jitter;
use crate::terminal::{FAILED, SAME};

/// Between attempts to begin, while there is no release, or no Lease.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long a new release waits for the writes that the last one has under way.
const TIME_TO_YIELD: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Flags {
    /// The time between rounds [default: each manifest's `apply.interval`]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    interval: Option<Duration>,
    /// How often to look at the source for a new release
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "30s")]
    poll: Duration,
    /// Serve /healthz, /readyz and Prometheus /metrics here, such as `:8080`
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How long a standby waits for a holder of the Lease that has gone silent
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "30s")]
    lease_duration: Duration,
    /// The format of the log on standard error
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

struct Reconciler<'a> {
    flags: &'a Flags,
    /// With the context of the start, or `kubectl config use-context` would move the rounds to
    /// another cluster.
    connection: Connection,
    scope: Scope,
    log: Log,
    events: Events,
    metrics: Metrics,
    signals: Signals,
    /// In the Lease.
    identity: String,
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
        let mut connection = self.scope.connection.clone();
        connection.context = Some(KubeClient::open(&connection)?.context().into());
        let this = Reconciler {
            flags: self,
            connection,
            scope: self.scope.scope(),
            log: Log(self.format),
            events: Events::default(),
            metrics: Metrics::default(),
            signals: Signals::default(),
            identity: lease::identity("reconcile"),
        };
        let answer = async {
            let socket = listener::bind(self.listen.as_deref()?).await;
            let Ok(socket) = socket else { return socket.err() };
            socket.local_addr().iter().for_each(|it| this.log.info(&format!("listening on {it}")));
            listener::serve(&socket, &this.metrics).await;
            None
        };
        tokio::select! {
            biased;
            Some(error) = answer => Err(error),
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
    /// Fails only at the start, for the wrong cluster. The first source settles the owner for good.
    async fn serve(&self) -> Result<()> {
        let (stop, mut lookout) = (&self.signals.stop, Lookout::new(&self.flags.source));
        if let Some(first) = stop.run_until_cancelled(self.first_release(&mut lookout, None)).await
        {
            guard(&first.source.index, KubeClient::open(&self.connection)?.context())?;
            let (owner, mut pause) = (first.source.owner.clone(), FIRST_PAUSE);
            drop(first);
            while !stop.is_cancelled() {
                let term = self.term(&owner, &mut lookout).await;
                self.metrics.lead(false);
                self.metrics.is_serving.set(false);
                match term {
                    Ok(()) => pause = FIRST_PAUSE,
                    Err(error) => self.log.diagnostic(&error, &Sources::default()),
                }
                stop.run_until_cancelled(self.rest(pause)).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
        self.log.info("stopped");
        Ok(())
    }

    /// Takes the Lease, and acts while it holds it. It fails if it never had it.
    async fn term(&self, owner: &str, lookout: &mut Lookout<'_>) -> Result<()> {
        let Signals { stop, abandon, .. } = &self.signals;
        let (client, gate) = (KubeClient::open(&self.connection)?, Arc::new(Gate::default()));
        let complain = |error: Diagnostic| self.log.diagnostic(&error, &Sources::default());
        let mut lease =
            Lease::new(&client, owner, &self.identity, self.flags.lease_duration, &gate);
        let target = lease.target.clone();
        let stand_by = |text: &str| {
            self.metrics.is_serving.set(true);
            self.log.info(text);
        };
        // If told to stop meanwhile, the request that takes it may have been under way.
        if let Some(taken) = stop.run_until_cancelled(lease.acquire(stand_by)).await {
            taken.map_err(|error| error.diagnostic(format!("take {target}")))?;
            self.log.info(&format!("leading `{owner}` in context `{}`", client.context()));
            self.metrics.lead(true);
            self.metrics.is_serving.set(true);
            let events = self.events.deliver(&client, &target, &self.identity, |error| {
                complain(error.diagnostic("write an Event").demoted());
            });
            tokio::select! {
                biased;
                loss = lease.keep() => complain(loss),
                () = abandon.cancelled() => self.log.info("the round is abandoned; the next run finishes it"),
                () = self.releases(owner, lookout, &gate) => {}
                () = events => {}
            }
        }
        lease.release().await;
        Ok(())
    }

    /// Ends when told to stop. It starts with no source: during the wait for the Lease, another may
    /// have applied a later one.
    async fn releases(&self, owner: &str, lookout: &mut Lookout<'_>, gate: &Arc<Gate>) {
        let stop = &self.signals.stop;
        let mut next = stop.run_until_cancelled(self.first_release(lookout, Some(owner))).await;
        while let Some(release) = next {
            let successor = async {
                let found = stop.run_until_cancelled(self.successor(&release, lookout)).await?;
                Some((found, timeout(TIME_TO_YIELD, gate.close()).await))
            };
            // A new release ends the rounds of the last one wherever they are, but not within a write.
            next = tokio::select! {
                () = self.keep_at(&release, gate) => None,
                Some((found, _closed)) = successor => Some(found),
            };
        }
    }

    async fn first_release(&self, lookout: &mut Lookout<'_>, owner: Option<&str>) -> Release {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(release) = self.load(lookout, owner).await {
                return release;
            }
            self.rest(pause.min(self.flags.poll)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// Looks at the source until it holds another release.
    async fn successor(&self, release: &Release, lookout: &mut Lookout<'_>) -> Release {
        let (old, is_stale) = (&release.source, &release.is_stale);
        let pause = self.flags.poll.min(release.schedule.borrow().shortest_interval());
        loop {
            let is_hurried = self.rest(pause).await;
            if !is_hurried && !is_stale.get() && lookout.is_unchanged().await {
                self.metrics.source_is_current();
                continue;
            }
            match self.load(lookout, Some(&old.owner)).await {
                Some(new)
                    if (&new.source.digest, &new.source.index) != (&old.digest, &old.index) =>
                {
                    return new;
                }
                loaded => is_stale.set(loaded.is_none()),
            }
            if is_hurried {
                release.hurry();
            }
        }
    }

    /// Tells of a failure.
    async fn load(&self, lookout: &mut Lookout<'_>, owner: Option<&str>) -> Option<Release> {
        let sources = Sources::default();
        if self.scope.show_secrets {
            sources.show_secrets();
        }
        let load = async {
            let mut source = lookout.load(&sources).await?;
            if let Some(owner) = owner {
                if source.owner != owner {
                    let message = format!(
                        "the source is now that of `{}`, and not of `{owner}`",
                        source.owner
                    );
                    return Err(refusal(message).hint(
                        "put the right release back; to follow another environment, start anew",
                    ));
                }
                guard(&source.index, self.connection.context.as_deref().unwrap_or_default())?;
            }
            checks::validate(&source.index)?;
            // A test that never ended would keep its manifest from being tried again.
            checks::limit(&mut source.index, self.scope.timeout);
            Release::new(source, sources.clone(), self.flags.interval)
        };
        let loaded = load.await.inspect_err(|error| {
            self.log.diagnostic(error, &sources);
            self.note(true, "SourceFailed", "", log::in_one_line(error, &sources));
        });
        loaded.ok().inspect(|_| self.metrics.source_is_current())
    }

    /// Up to 5% shorter, so that clusters do not all call on a registry at once. True if hurried.
    async fn rest(&self, pause: Duration) -> bool {
        tokio::select! {
            () = self.signals.hurry.notified() => true,
            () = sleep(pause - jitter(pause / 20)) => false,
        }
    }
}
