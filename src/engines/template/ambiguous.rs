//! The texts in which `fromyaml` has met a value such as `1.10` or `no`, to be warned of.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use minijinja::State;
use minijinja::value::Object;

/// A filter can reach no other state of one render than its context, so this is part of that.
#[derive(Debug, Default)]
pub struct AmbiguousTexts(Mutex<BTreeSet<String>>);

impl Object for AmbiguousTexts {}

impl AmbiguousTexts {
    /// This object's name in the context, which no template can spell.
    pub const NAME: &str = "ambiguous texts";

    pub fn note(state: &State, text: &str) {
        if let Some(own) = state.lookup(Self::NAME).and_then(|it| it.downcast_object::<Self>()) {
            own.0.lock().unwrap_or_else(PoisonError::into_inner).insert(text.to_owned());
        }
    }

    pub fn take(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
