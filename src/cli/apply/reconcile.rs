//! `drench-apply reconcile`.

use std::time::Duration;

use clap::Args;

use super::flags::{PolicyFlags, ScopeFlags, SourceFlags, parse_duration};
use super::log::StderrLog;
use super::printer::Format;
use crate::apply::reconcile::log::Log;
use crate::apply::reconcile::{Options, leader};
use crate::cli::terminal::{FAILED, SAME};
use crate::diagnostic::Sources;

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

impl Flags {
    pub async fn run(&self) -> u8 {
        let Self { interval, poll, lease_duration, format, .. } = *self;
        let options = Options {
            source: self.source.location(),
            connection: self.scope.connection(),
            scope: self.scope.scope(),
            policy: self.policy.policy(),
            listen: self.listen.clone(),
            interval,
            poll,
            lease_duration,
        };
        let log = StderrLog(format);
        let outcome = leader::run(options, &log).await;
        outcome
            .inspect_err(|error| log.diagnostic(error, &Sources::default()))
            .map_or(FAILED, |()| SAME)
    }
}
