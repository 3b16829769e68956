//! Finds the bare values that reach an object spelled another way than they were typed.
//!
//! Helm reads `1.10` as the number 1.1 and `NO` as false. That does no harm while the value stays a
//! number or a boolean, and only the templates decide that. So the release is rendered again with
//! the suspects in quotes, and the objects are compared. Most releases have no suspect.

mod changes;
mod layers;
mod parsed;
mod suspect;

pub use crate::engines::helm::release::Quoted;
pub(in crate::engines::helm) use parsed::ParsedFiles;
pub use suspect::{Suspect, holds_suspects};

use crate::diagnostic::{Diagnostic, Origin, Sources};
use crate::yaml::Node;

/// How often one release may be rendered again. Past that, like suspects are blamed together.
const MAX_TRIALS: usize = 24;

impl Quoted {
    pub fn only(suspects: &[&Suspect]) -> Self {
        Self(suspects.iter().map(|it| (it.origin, it.typed.clone())).collect())
    }

    /// Also quotes every value with the same spelling, since a helmfile's template may have copied
    /// them.
    pub fn with_copies(suspects: &[&Suspect]) -> Self {
        Self(suspects.iter().map(|it| (Origin::UNKNOWN, it.typed.clone())).collect())
    }

    fn has(&self, suspect: &Suspect) -> bool {
        let has_at = |origin| self.0.contains(&(origin, suspect.typed.clone()));
        has_at(suspect.origin) || has_at(Origin::UNKNOWN)
    }
}

/// A warning for each of the `suspects` that shows respelled in the `usual` objects. `try_quoted`
/// gives the objects that come out with some of them in quotes, or `None` if that fails.
pub fn warnings(
    suspects: &[Suspect],
    usual: &[Node],
    sources: &Sources,
    mut try_quoted: impl FnMut(&[&Suspect]) -> Option<Vec<Node>>,
) -> Vec<Diagnostic> {
    // In quotes a false value becomes true, which could hide where the others lead.
    let (falsy, others): (Vec<_>, Vec<_>) = suspects.iter().partition(|it| it.is_falsy());
    let mut pending: Vec<_> = [falsy, others].into_iter().filter(|it| !it.is_empty()).collect();
    let (mut trials, mut warnings) = (pending.len(), Vec::new());
    while let Some(mut group) = pending.pop() {
        let mut found = Vec::new();
        if let Some(objects) = try_quoted(&group) {
            let changes = changes::between(usual, &objects);
            group.retain(|suspect| {
                let change = changes.iter().find(|change| suspect.explains(change));
                found.extend(change.map(|change| suspect.warning(change, sources)));
                change.is_some()
            });
        }
        if group.len() > 1 && trials + 2 <= MAX_TRIALS {
            trials += 2;
            pending.extend([group.split_off(group.len() / 2), group]);
        } else {
            warnings.append(&mut found);
        }
    }
    warnings
}
