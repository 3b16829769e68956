//! `drench-apply reconcile`: applies a source again and again, for as long as it holds the Lease.

mod events;
pub mod leader;
mod listener;
pub mod log;
mod metrics;
mod release;
mod schedule;
mod signals;

use std::time::Duration;

use self::events::Events;
use self::log::Log;
use self::metrics::Metrics;
use self::signals::Signals;
use super::cluster::Connection;
use super::session::options::{Policy, Scope};
use super::source::load::Location;

pub struct Options {
    pub source: Location,
    pub connection: Connection,
    pub scope: Scope,
    pub policy: Policy,
    /// The time between rounds, in place of each manifest's `apply.interval`.
    pub interval: Option<Duration>,
    /// The time between two looks at the source.
    pub poll: Duration,
    /// The address at which health and metrics are served.
    pub listen: Option<String>,
    pub lease_duration: Duration,
}

struct Reconciler<'a> {
    options: Options,
    log: &'a dyn Log,
    events: Events,
    metrics: Metrics,
    signals: Signals,
    /// The name of this process in the Lease.
    identity: String,
}
