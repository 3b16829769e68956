//! What the reconciler tells Prometheus and the kubelet.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::time::{SystemTime, UNIX_EPOCH};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::time::Instant;

use crate::apply::session::report::Outcome;
use crate::apply::source::Source;

type Labels = Vec<(&'static str, String)>;
type Seconds = Gauge<f64, AtomicU64>;

#[derive(Default)]
pub struct Metrics {
    ready: Family<Labels, Gauge>,
    last_success: Family<Labels, Seconds>,
    duration: Family<Labels, Seconds>,
    repaired: Family<Labels, Counter>,
    failures: Family<Labels, Counter>,
    rounds: Family<Labels, Counter>,
    source: Family<Labels, Gauge>,
    leader: Gauge,
    /// When the source was last known to be current, and when its release was first seen.
    times: Cell<Option<[Instant; 2]>>,
    manifests: Cell<Vec<String>>,
    /// The process has read its source, and holds the Lease or has seen another hold it.
    pub is_serving: Cell<bool>,
}

/// The crate does not escape a label's value, so this replaces what would need it.
fn label(key: &'static str, value: &str) -> (&'static str, String) {
    (key, value.replace(|c: char| c.is_control() || "\"\\".contains(c), "_"))
}

fn of(manifest: &str) -> Labels {
    vec![label("manifest", manifest)]
}

impl Metrics {
    pub fn lead(&self, is_leader: bool) {
        self.leader.set(is_leader.into());
        if !is_leader {
            self.keep_only(Vec::new());
            self.source.clear();
            self.times.set(None);
        }
    }

    /// No manifest is ready until it has succeeded at this release.
    pub fn release(&self, source: &Source) {
        self.source.clear();
        let digest = source.digest.as_deref().unwrap_or_default();
        self.source
            .get_or_create(&vec![label("owner", &source.owner), label("digest", digest)])
            .set(1);
        self.times.set(Some([Instant::now(); 2]));
        let names: Vec<String> =
            source.index.manifests.iter().map(|it| it.name.to_string()).collect();
        for labels in names.iter().map(|name| of(name)) {
            self.ready.get_or_create(&labels).set(0);
            // A counter that starts at 1 shows no increase.
            self.repaired.get_or_create(&labels).inc_by(0);
            self.failures.get_or_create(&labels).inc_by(0);
        }
        self.keep_only(names);
    }

    fn keep_only(&self, names: Vec<String>) {
        for labels in self.manifests.take().iter().filter(|it| !names.contains(it)).map(|it| of(it))
        {
            self.ready.remove(&labels);
            self.last_success.remove(&labels);
            self.duration.remove(&labels);
            self.repaired.remove(&labels);
            self.failures.remove(&labels);
        }
        self.manifests.set(names);
    }

    pub fn source_is_current(&self) {
        self.times.set(self.times.get().map(|[_, first]| [Instant::now(), first]));
    }

    pub fn manifest(&self, name: &str, outcome: &Outcome) {
        let labels = of(name);
        self.ready.get_or_create(&labels).set(outcome.has_succeeded().into());
        self.duration.get_or_create(&labels).set(outcome.duration.as_secs_f64());
        self.repaired.get_or_create(&labels).inc_by(outcome.repaired as u64);
        if outcome.has_succeeded() {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            self.last_success.get_or_create(&labels).set(now.as_secs_f64());
        } else {
            self.failures.get_or_create(&labels).inc();
        }
    }

    pub fn round(&self, outcome: &str) {
        self.rounds.get_or_create(&vec![label("outcome", outcome)]).inc();
    }

    /// Returns the metrics in the OpenMetrics text format.
    pub fn encode(&self) -> String {
        let mut registry = Registry::with_prefix("drench");
        registry.register("leader", "Whether this process holds the Lease", self.leader.clone());
        registry.register("rounds", "Rounds that have ended", self.rounds.clone());
        registry.register("source_info", "The release that is being applied", self.source.clone());
        let ages = [
            ("source_age_seconds", "Time since the source was last read or found unchanged"),
            ("release_age_seconds", "Time since this process first saw the release"),
        ];
        for ((name, help), time) in ages.into_iter().zip(self.times.get().into_iter().flatten()) {
            let age = Seconds::default();
            age.set(time.elapsed().as_secs_f64());
            registry.register(name, help, age);
        }
        let each = registry.sub_registry_with_prefix("manifest");
        each.register(
            "ready",
            "Whether its last attempt at this release succeeded",
            self.ready.clone(),
        );
        each.register(
            "last_success_timestamp_seconds",
            "When it last succeeded",
            self.last_success.clone(),
        );
        each.register("duration_seconds", "How long its last attempt took", self.duration.clone());
        each.register("drift_repaired", "Objects that it has put back", self.repaired.clone());
        each.register("failures", "Attempts that failed or were held up", self.failures.clone());
        let mut text = String::new();
        // A string takes any write.
        _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}
