//! Notes which watched values a render reads, and which of them lie behind each piece of output.
//!
//! A watched dict reports each lookup itself, so no function needs to know.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Str, Value};

/// A watched entry of a dict, numbered by whoever watches it.
pub type Leaf = u32;

/// The leaves behind one value, as a position in `Reads::sets`. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReadSet(usize);

/// Leaves in the order read, and those of each dict whose size was asked for. Shared by the dicts
/// of one render.
#[derive(Clone, Default)]
pub struct Log(Rc<RefCell<Vec<Leaf>>>, Rc<RefCell<FxHashSet<Range<Leaf>>>>);

impl Log {
    /// Whether any leaf has been read since the last call.
    pub fn take_any(&self) -> bool {
        !self.0.take().is_empty()
    }
}

pub struct ReadTracker {
    pub log: Log,
    pub leaves: BTreeMap<Str, Leaf>,
    /// The leaves of this dict and of the dicts inside it.
    pub all_leaves: Range<Leaf>,
}

impl ReadTracker {
    #[cold]
    pub(super) fn note(&self, key: &[u8]) {
        self.log.0.borrow_mut().extend(self.leaves.get(key));
    }

    #[cold]
    pub(super) fn note_size(&self) {
        self.log.1.borrow_mut().insert(self.all_leaves.clone());
    }

    #[cold]
    pub(super) fn note_all(&self) {
        self.log.0.borrow_mut().extend(self.leaves.values());
    }
}

/// Every read is in some set.
#[derive(Default)]
pub struct Reads {
    sets: Vec<Box<[Leaf]>>,
}

impl Reads {
    pub fn of(&self, set: ReadSet) -> &[Leaf] {
        set.0.checked_sub(1).map_or(&[], |at| &self.sets[at])
    }

    /// Every leaf that was read, with repeats.
    pub fn all(&self) -> impl Iterator<Item = Leaf> {
        self.sets.iter().flatten().copied()
    }
}

/// Carries read sets through `.` and variables, which hold plain copies of what was read.
pub(super) struct Follower {
    log: Log,
    pub reads: Reads,
    /// Where the reads of the innermost statement start in the log.
    pub start: usize,
    pub dot: ReadSet,
    /// The reads behind each of `Context::variables`.
    pub variables: Vec<ReadSet>,
}

impl Follower {
    pub fn new(log: Log) -> Self {
        Self {
            log,
            reads: Reads::default(),
            start: 0,
            dot: ReadSet::default(),
            variables: Vec::new(),
        }
    }

    pub fn begin_statement(&mut self) -> usize {
        self.start = self.log.0.borrow().len();
        self.start
    }

    /// Reads `value` again, whose leaves are `set`. A watched dict needs no such help.
    pub fn recall(&self, set: ReadSet, value: &Value) {
        if !value.as_dict().is_some_and(|dict| dict.is_watched()) {
            self.log.0.borrow_mut().extend(self.reads.of(set));
        }
    }

    /// What was read from `start` on.
    pub fn since(&mut self, start: usize) -> ReadSet {
        let mut log = self.log.0.borrow_mut();
        let mut leaves = log.split_off(start);
        if leaves.is_empty() {
            return ReadSet::default();
        }
        leaves.sort_unstable();
        leaves.dedup();
        log.extend(&leaves);
        self.reads.sets.push(leaves.into());
        ReadSet(self.reads.sets.len())
    }

    /// Ends the record, adding the reads that no statement took: the entries that a `range` went
    /// over.
    pub fn finish(mut self) -> Reads {
        self.since(0);
        // A dict that is only tested matters by having entries at all.
        let read: BTreeSet<Leaf> = self.reads.all().collect();
        let tested = self
            .log
            .1
            .take()
            .into_iter()
            .filter(|leaves| read.range(leaves.clone()).next().is_none());
        self.reads.sets.push(tested.flatten().collect());
        self.reads
    }
}
