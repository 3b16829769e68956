//! Finds the documents that randomness or the clock reached.
//!
//! A value can pass through any function, dict or condition on its way, so nothing follows it.
//! The chart is rendered again with other answers, and what changes is what they reached.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::document::split;
use super::engine::Printed;
use crate::diagnostic::{Origin, Result};
use crate::gotemplate::{ImpureCall, Impurity, Vary};

/// A file's position in `Printed`, and a document's in the file.
pub type Place = (usize, usize);
pub type Reached = BTreeMap<Place, Vec<ImpureCall>>;

pub fn trace(usual: &Printed, render: impl Fn(Vary) -> Result<Printed> + Sync) -> Reached {
    let calls = &usual.trace.impure_calls;
    let mut reached = BTreeMap::<_, Vec<_>>::new();
    let mut sites = Vec::new();
    for call in calls {
        if !sites.contains(&call.origin) {
            sites.push(call.origin);
        }
    }
    let changed_by = |vary| changed(usual, render(vary).ok().as_ref());
    let by_all = if sites.is_empty() { Vec::new() } else { changed_by(Vary::Everything) };
    let by_each: Vec<_> = match sites.len() {
        _ if by_all.is_empty() => return reached,
        1 => vec![by_all.clone()],
        _ => sites.par_iter().map(|site| changed_by(Vary::CallsAt(*site))).collect(),
    };
    // Making a certificate reads the clock too, and the key matters more. After that, the best call
    // to show is one made by the document's own file.
    let call_at = |site, (file, _): Place| {
        let own = usual.files[file].1.pieces.first().map(|piece| piece.span.origin.source);
        let is_foreign = |call: &ImpureCall| Some(call.via.source) != own;
        let at_site = calls.iter().filter(|call| call.origin == site);
        let best =
            at_site.min_by_key(|call| (call.impurity == Impurity::Clock, is_foreign(call)))?;
        Some(ImpureCall {
            via: if is_foreign(best) { Origin::UNKNOWN } else { best.via },
            ..best.clone()
        })
    };
    for (site, places) in sites.iter().zip(by_each) {
        for place in places {
            reached.entry(place).or_default().extend(call_at(*site, place));
        }
    }
    // A change that needs several sites at once is laid to all.
    for place in by_all {
        reached
            .entry(place)
            .or_insert_with(|| sites.iter().filter_map(|site| call_at(*site, place)).collect());
    }
    reached
}

/// The documents that `other` lacks. If it failed, they all depend on the answers.
fn changed(usual: &Printed, other: Option<&Printed>) -> Vec<Place> {
    let others = other.map_or(&[][..], |other| &other.files);
    let mut places = Vec::new();
    for (file, (path, output)) in usual.files.iter().enumerate() {
        let found = others.binary_search_by(|other| other.0.cmp(path));
        let other = found.map_or(&[][..], |at| &others[at].1.text);
        if other != output.text {
            let kept: rustc_hash::FxHashSet<_> =
                split(other).into_iter().map(|range| &other[range]).collect();
            let documents = split(&output.text).into_iter().enumerate();
            places.extend(
                documents
                    .filter(|(_, range)| !kept.contains(&output.text[range.clone()]))
                    .map(|(at, _)| (file, at)),
            );
        }
    }
    places
}
