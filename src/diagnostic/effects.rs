//! Whether each piece of configuration has an effect anywhere.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Diagnostic, Origin, Sources};

/// What one use of a rule or a value did. The most that any use did decides.
#[derive(Clone)]
pub enum Effect {
    /// It found nothing to act on.
    Unused(Diagnostic),
    /// It acted, and nothing changed.
    Idle(Diagnostic),
    Some,
}

impl Effect {
    fn rank(&self) -> (u8, Option<&str>) {
        match self {
            Self::Unused(warning) => (0, Some(warning.message())),
            Self::Idle(warning) => (1, Some(warning.message())),
            Self::Some => (2, None),
        }
    }
}

#[derive(Default)]
pub struct Effects(Mutex<FxHashMap<Origin, Effect>>);

/// A file's name and an offset in it, which are the same however often the file is read.
pub type Place = (String, usize);

impl Effects {
    pub fn note(&self, origin: Origin, effect: Effect) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.get(&origin).is_none_or(|known| known.rank() < effect.rank()) {
            all.insert(origin, effect);
        }
    }

    pub fn add(&self, other: &Self) {
        let all = other.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().for_each(|(origin, effect)| self.note(*origin, effect.clone()));
    }

    /// The warning for each place that has had no effect so far.
    pub fn dead(&self, sources: &Sources) -> BTreeMap<Place, Diagnostic> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut best: BTreeMap<Place, &Effect> = BTreeMap::new();
        for (origin, effect) in all.iter() {
            let Some(place) = sources.position(*origin) else { continue };
            let known = best.entry(place).or_insert(effect);
            if known.rank() < effect.rank() {
                *known = effect;
            }
        }
        let warning = |(place, effect): (Place, &Effect)| match effect {
            Effect::Unused(warning) | Effect::Idle(warning) => {
                Some((place, warning.clone().in_files(sources)))
            }
            Effect::Some => None,
        };
        best.into_iter().filter_map(warning).collect()
    }
}
