//! Masks the two sides of a change, so that all they say of a secret is whether it differs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::{Finding, Subject, find};
use super::tree::Tree;

/// What stands for a secret that is the same or has no counterpart, and for the old and the new
/// side of one that differs.
#[derive(Clone, Copy)]
pub struct Marks {
    pub same: &'static str,
    pub differing: [&'static str; 2],
}

impl Marks {
    /// The marks for a part of a text. They hold no comma, so YAML or JSON around them still
    /// parses.
    pub const IN_TEXT: Self =
        Self { same: "(hidden)", differing: ["(hidden old)", "(hidden new)"] };
}

/// The secrets at each place, in order.
type Places<'f> = FxHashMap<u64, (Vec<&'f str>, FxHashSet<&'f str>)>;

/// `whole` marks a value that is hidden altogether. Returns whether anything was masked.
pub fn mask_both<T: Tree>(sides: [Option<&mut T>; 2], subject: Subject, whole: Marks) -> bool {
    let found =
        sides.each_ref().map(|side| side.as_deref().map_or(Vec::new(), |it| find(it, subject)));
    let places = found.each_ref().map(|findings| places(findings));
    for (side, root) in sides.into_iter().enumerate() {
        let Some(root) = root else { continue };
        let mut counts = FxHashMap::<u64, usize>::default();
        for finding in &found[side] {
            let (secrets, count) = (finding.secrets(), counts.entry(finding.place).or_default());
            let marks = if finding.is_whole() { whole } else { Marks::IN_TEXT };
            let total = places[side][&finding.place].0.len();
            let differs = |at: usize| match places[1 - side].get(&finding.place) {
                Some((others, _)) if others.len() == total => others[*count + at] != secrets[at],
                Some((_, others)) => !others.is_empty() && !others.contains(secrets[at]),
                None => false,
            };
            finding.hide(root, |at| if differs(at) { marks.differing[side] } else { marks.same });
            *count += secrets.len();
        }
    }
    found.iter().any(|findings| !findings.is_empty())
}

fn places(findings: &[Finding]) -> Places<'_> {
    let mut places = Places::default();
    for finding in findings {
        let (in_order, all) = places.entry(finding.place).or_default();
        in_order.extend(finding.secrets());
        all.extend(finding.secrets());
    }
    places
}
