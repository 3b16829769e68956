//! The findings of one set. Each is told once, however many Applications share it.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::{Decoder, Node, Rules};

#[derive(Default)]
pub struct Findings(RefCell<(Vec<Diagnostic>, FxHashSet<Diagnostic>)>);

impl Findings {
    pub fn into_list(self) -> Vec<Diagnostic> {
        self.0.into_inner().0
    }

    pub fn add(&self, finding: Diagnostic) {
        let (all, seen) = &mut *self.0.borrow_mut();
        if seen.insert(finding.clone()) {
            all.push(finding);
        }
    }

    /// An API server drops an unknown field, so that is only a warning.
    pub fn decode<T: DeserializeOwned>(&self, node: &Node) -> Result<T> {
        let decoder = Decoder::new(Rules { unknown_fields: true, ..Rules::default() });
        let decoded = decoder.decode(node);
        decoder.into_warnings().into_iter().for_each(|warning| self.add(warning));
        decoded
    }
}
