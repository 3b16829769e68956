//! Where each manifest of one release stands. Manifests learn of each other only here.

use tokio::sync::watch;

use super::graph::{Graph, Need};
use super::order::{Slot, Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// It has yet to start.
    Queued,
    /// Later slots wait for it.
    At(Slot),
    /// It waits for a write of another manifest.
    Blocked,
    /// It waits for the cluster, which may take any time, or it has ended.
    Parked,
}

/// `None` while it is open. The error is the manifest that has failed.
pub type Verdict = Option<Result<(), usize>>;

#[derive(Clone)]
pub struct Progress {
    pub phase: Phase,
    /// A write has made it possible to ask the server about one of its objects.
    pub owes_a_question: bool,
    pub is_written: bool,
    /// What depends on it may start.
    pub is_ready: bool,
    /// Whether it has succeeded, once it has ended.
    pub ending: Option<bool>,
}

impl Progress {
    pub const QUEUED: Self = Self {
        phase: Phase::Queued,
        owes_a_question: false,
        is_written: false,
        is_ready: false,
        ending: None,
    };
}

pub struct View {
    pub manifests: Vec<Progress>,
    /// For each manifest, on all that it depends on.
    pub clearances: Vec<Verdict>,
    /// The earliest slot that a manifest is at work on.
    front: Option<Slot>,
    /// No write may follow.
    pub is_halted: bool,
}

impl View {
    /// Whether no manifest is at work on an earlier slot.
    pub fn is_due(&self, slot: Slot) -> bool {
        self.front.is_none_or(|front| slot <= front)
    }

    fn settle(&mut self, graph: &Graph) {
        self.front = None;
        for &at in &graph.order {
            let verdicts = || graph.needs[at].iter().map(|(other, need)| self.meets(*other, *need));
            let clearance = verdicts()
                .find(|verdict| matches!(verdict, Some(Err(_))))
                .unwrap_or_else(|| verdicts().all(|it| it.is_some()).then_some(Ok(())));
            self.clearances[at] = clearance;
            let own = &self.manifests[at];
            let slot = match own.phase {
                Phase::Parked => None,
                _ if own.owes_a_question => Some((0, Stage::Start)),
                Phase::At(slot) => Some(slot),
                Phase::Queued if clearance.is_some() => Some((graph.depths[at], Stage::Start)),
                Phase::Queued | Phase::Blocked => None,
            };
            self.front = [self.front, slot].into_iter().flatten().min();
        }
    }

    /// A manifest that is in order stands for nothing while one that it depends on is not.
    fn meets(&self, manifest: usize, need: Need) -> Verdict {
        let own = &self.manifests[manifest];
        let is_met = own.is_ready || (need == Need::Written && own.is_written);
        match self.clearances[manifest] {
            failed @ Some(Err(_)) => failed,
            clearance if is_met => clearance,
            _ => own.ending.map(|_| Err(manifest)),
        }
    }
}

pub struct Board {
    pub graph: Graph,
    view: watch::Sender<View>,
}

impl Board {
    pub fn new(graph: Graph) -> Self {
        let count = graph.depths.len();
        let (manifests, clearances) = (vec![Progress::QUEUED; count], vec![None; count]);
        let mut view = View { manifests, clearances, front: None, is_halted: false };
        view.settle(&graph);
        Self { graph, view: watch::Sender::new(view) }
    }

    pub fn change(&self, change: impl FnOnce(&mut View)) {
        self.view.send_modify(|view| {
            change(view);
            view.settle(&self.graph);
        });
    }

    pub fn update(&self, manifest: usize, change: impl FnOnce(&mut Progress)) {
        self.change(|view| change(&mut view.manifests[manifest]));
    }

    pub fn end(&self, manifest: usize, has_succeeded: bool) {
        self.update(manifest, |own| {
            (own.phase, own.ending) = (Phase::Parked, Some(has_succeeded));
            own.is_ready |= has_succeeded;
        });
    }

    pub fn look<T>(&self, look: impl FnOnce(&View) -> T) -> T {
        look(&self.view.borrow())
    }

    pub async fn until(&self, holds: impl FnMut(&View) -> bool) {
        // It fails only once the board has gone.
        _ = self.view.subscribe().wait_for(holds).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::apply::options::Mode;
    use crate::store::index::Index;

    #[test]
    fn a_failure_passes_through_what_is_in_order_and_a_wait_holds_up_no_stranger() {
        let index: Index = serde_json::from_value(serde_json::json!({"manifests": [
            {"name": "db"}, {"name": "api", "dependsOn": ["db"]}, {"name": "web", "dependsOn": ["api"]},
        ]}))
        .unwrap();
        let board = Board::new(Graph::new(&index.manifests, Mode::Continuous).unwrap());
        let is_free = || board.look(|view| view.is_due((5, Stage::Workloads)));
        assert!(!is_free());
        board.update(0, |db| db.phase = Phase::Parked);
        assert!(is_free());
        board.end(1, true);
        assert_eq!(board.look(|view| view.clearances[2]), None);
        board.end(0, false);
        assert_eq!(board.look(|view| view.clearances[2]), Some(Err(0)));
    }
}
