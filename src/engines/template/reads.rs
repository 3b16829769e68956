//! Which vars have been read.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::yaml::Text;

/// Nothing is recorded until `start`, so a plain render pays nothing.
#[derive(Debug, Default)]
pub struct Reads {
    is_on: AtomicBool,
    /// By path, whether all that lies below it was read too.
    paths: Mutex<FxHashMap<Vec<Text>, bool>>,
}

impl Reads {
    pub fn start(&self) {
        self.is_on.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub(super) fn note(&self, path: &[Text], is_whole: bool) {
        let mut paths = self.paths.lock().unwrap_or_else(PoisonError::into_inner);
        *paths.entry(path.to_vec()).or_default() |= is_whole;
    }

    pub fn has(&self, path: &[Text]) -> bool {
        let paths = self.paths.lock().unwrap_or_else(PoisonError::into_inner);
        paths.contains_key(path)
            || (0..path.len()).any(|end| paths.get(&path[..end]) == Some(&true))
    }
}
