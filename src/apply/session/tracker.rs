//! Where each manifest of one release stands. Manifests learn of each other only here.

use tokio::sync::watch;

use super::graph::{Graph, Need};
use crate::apply::object::order::{Slot, Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// The manifest has yet to start.
    Queued,
    /// The manifest is at work on this slot, and later slots wait for it.
    At(Slot),
    /// The manifest waits for a write of another manifest.
    Blocked,
    /// The manifest waits for the cluster, which may take any time, or it has ended.
    Parked,
}

/// Whether dependencies are met, or `None` while they are open. The error is the manifest that failed.
pub type DependencyState = Option<Result<(), usize>>;

#[derive(Clone)]
pub struct ManifestProgress {
    pub phase: Phase,
    /// A write has unblocked one of the manifest's dry runs.
    pub has_dry_runs_due: bool,
    pub is_written: bool,
    /// What depends on the manifest may start.
    pub is_ready: bool,
    /// Whether the manifest has succeeded, once it has ended.
    pub ending: Option<bool>,
}

impl ManifestProgress {
    pub const QUEUED: Self = Self {
        phase: Phase::Queued,
        has_dry_runs_due: false,
        is_written: false,
        is_ready: false,
        ending: None,
    };
}

pub struct ReleaseProgress {
    pub manifests: Vec<ManifestProgress>,
    /// For each manifest, the state of all that it depends on.
    pub dependencies: Vec<DependencyState>,
    /// The earliest slot that a manifest is at work on.
    earliest_slot: Option<Slot>,
    /// No write may follow.
    pub is_halted: bool,
}

impl ReleaseProgress {
    /// Whether no manifest is at work on an earlier slot.
    pub fn is_due(&self, slot: Slot) -> bool {
        self.earliest_slot.is_none_or(|earliest_slot| slot <= earliest_slot)
    }

    fn settle(&mut self, graph: &Graph) {
        self.earliest_slot = None;
        for &at in &graph.order {
            let states = || graph.needs[at].iter().map(|(other, need)| self.meets(*other, *need));
            let dependencies_met = states()
                .find(|state| matches!(state, Some(Err(_))))
                .unwrap_or_else(|| states().all(|it| it.is_some()).then_some(Ok(())));
            self.dependencies[at] = dependencies_met;
            let own = &self.manifests[at];
            let slot = match own.phase {
                Phase::Parked => None,
                _ if own.has_dry_runs_due => Some((0, Stage::Start)),
                Phase::At(slot) => Some(slot),
                Phase::Queued if dependencies_met.is_some() => {
                    Some((graph.depths[at], Stage::Start))
                }
                Phase::Queued | Phase::Blocked => None,
            };
            self.earliest_slot = [self.earliest_slot, slot].into_iter().flatten().min();
        }
    }

    /// A manifest that is ready meets no need while one that it depends on is not.
    fn meets(&self, manifest: usize, need: Need) -> DependencyState {
        let own = &self.manifests[manifest];
        let is_met = own.is_ready || (need == Need::Written && own.is_written);
        match self.dependencies[manifest] {
            failed @ Some(Err(_)) => failed,
            dependencies_met if is_met => dependencies_met,
            _ => own.ending.map(|_| Err(manifest)),
        }
    }
}

pub struct Tracker {
    pub graph: Graph,
    progress: watch::Sender<ReleaseProgress>,
}

impl Tracker {
    pub fn new(graph: Graph) -> Self {
        let count = graph.depths.len();
        let (manifests, dependencies) = (vec![ManifestProgress::QUEUED; count], vec![None; count]);
        let mut progress =
            ReleaseProgress { manifests, dependencies, earliest_slot: None, is_halted: false };
        progress.settle(&graph);
        Self { graph, progress: watch::Sender::new(progress) }
    }

    pub fn change(&self, change: impl FnOnce(&mut ReleaseProgress)) {
        self.progress.send_modify(|progress| {
            change(progress);
            progress.settle(&self.graph);
        });
    }

    pub fn update(&self, manifest: usize, change: impl FnOnce(&mut ManifestProgress)) {
        self.change(|progress| change(&mut progress.manifests[manifest]));
    }

    pub fn end(&self, manifest: usize, has_succeeded: bool) {
        self.update(manifest, |own| {
            (own.phase, own.ending) = (Phase::Parked, Some(has_succeeded));
            own.is_ready |= has_succeeded;
        });
    }

    pub fn read<T>(&self, look: impl FnOnce(&ReleaseProgress) -> T) -> T {
        look(&self.progress.borrow())
    }

    pub async fn until(&self, holds: impl FnMut(&ReleaseProgress) -> bool) {
        // This fails only once the tracker has been dropped.
        _ = self.progress.subscribe().wait_for(holds).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::apply::session::options::Mode;
    use crate::store::index::Index;

    #[test]
    fn a_failure_passes_through_what_is_in_order_and_a_wait_holds_up_no_stranger() {
        let index: Index = serde_json::from_value(serde_json::json!({"manifests": [
            {"name": "db"}, {"name": "api", "dependsOn": ["db"]}, {"name": "web", "dependsOn": ["api"]},
        ]}))
        .unwrap();
        let tracker = Tracker::new(Graph::new(&index.manifests, Mode::Continuous).unwrap());
        let is_free = || tracker.read(|progress| progress.is_due((5, Stage::Workloads)));
        assert!(!is_free());
        tracker.update(0, |db| db.phase = Phase::Parked);
        assert!(is_free());
        tracker.end(1, true);
        assert_eq!(tracker.read(|progress| progress.dependencies[2]), None);
        tracker.end(0, false);
        assert_eq!(tracker.read(|progress| progress.dependencies[2]), Some(Err(0)));
    }
}
