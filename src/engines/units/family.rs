//! Follows units that emit units, within limits.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::diagnostic::{Diagnostic, Origin};
use crate::inputs::sha256;
use crate::yaml::Text;

/// A prefix or a variable can make a unit emit new ones for ever.
const MAX_DEPTH: usize = 32;
const MAX_UNITS: usize = 20_000;
/// A name fits in a label's value, so that it can name a controller's object in its turn.
const MAX_NAME_LENGTH: usize = 63;
const HASH_DIGITS: usize = 10;

/// The units that a manifest's first one has led to so far. An `Id` names the object that declares one.
pub struct Family<Id> {
    /// For messages: what the units that emit others are called, and what all are called.
    nouns: [&'static str; 2],
    /// The origin and the depth of each unit.
    members: Vec<(Origin, usize)>,
    positions: BTreeMap<Id, usize>,
}

/// What becomes of an emitted object that declares a unit.
pub enum Admission {
    /// The unit takes the next position.
    New,
    /// An equal object has declared it already.
    Known,
    /// The error is that of the unit which emits it.
    Refused(Diagnostic),
    /// The error is that of the whole manifest, and no more units should be built.
    TooMany(Diagnostic),
}

impl<Id: Clone + Display + Ord> Family<Id> {
    /// The first unit is declared at `origin`.
    pub fn new(origin: Origin, nouns: [&'static str; 2]) -> Self {
        Self { nouns, members: vec![(origin, 0)], positions: BTreeMap::new() }
    }

    /// Notes that the first unit emits the very object that declares it.
    pub fn identify_first(&mut self, id: Id) {
        self.positions.insert(id, 0);
    }

    /// `parent` has emitted `id` at `origin`. If a unit has that id already, `compare` gets its
    /// position, and gives its origin if the two objects differ.
    pub fn admit(
        &mut self,
        (id, origin): (&Id, Origin),
        parent: usize,
        compare: impl FnOnce(usize) -> Result<(), Origin>,
    ) -> Admission {
        let ([parents, all], depth) = (self.nouns, self.members[parent].1 + 1);
        let endless = |origin, message| {
            Diagnostic::error(origin, message)
                .hint("see whether one emits itself under ever new names")
        };
        match self.positions.get(id).map(|first| compare(*first)) {
            Some(Ok(())) => Admission::Known,
            Some(Err(first)) => Admission::Refused(
                Diagnostic::error(origin, format!("{id} is emitted twice, and differs"))
                    .related(first, "the other one")
                    .hint("remove one, or give it another name or namespace"),
            ),
            None if depth > MAX_DEPTH => {
                let message = format!("{parents} nest more than {MAX_DEPTH} deep");
                Admission::Refused(endless(origin, message))
            }
            None if self.members.len() >= MAX_UNITS => {
                let message = format!("there are over {MAX_UNITS} {all}");
                Admission::TooMany(endless(self.members[0].0, message))
            }
            None => {
                self.positions.insert(id.clone(), self.members.len());
                self.members.push((origin, depth));
                Admission::New
            }
        }
    }
}

/// `wanted` if that can name a directory and a label's value; or else its start, with its hash.
pub fn manifest_name(wanted: &str) -> Text {
    let is_plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.');
    let looks_like_file = [".yaml", ".yml", ".json"].iter().any(|end| wanted.ends_with(end));
    if wanted.len() <= MAX_NAME_LENGTH
        && wanted.chars().all(is_plain)
        && !wanted.ends_with(['-', '.'])
        && !looks_like_file
    {
        return wanted.into();
    }
    let tidy = wanted.chars().map(|c| if is_plain(c) { c } else { '-' });
    let stem: String = tidy.take(MAX_NAME_LENGTH - HASH_DIGITS - 1).collect();
    format!("{}-{}", stem.trim_end_matches(['-', '.']), &sha256(wanted)[..HASH_DIGITS]).into()
}
