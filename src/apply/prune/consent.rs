//! The deletions that need `--allow-destructive`.

use rustc_hash::FxHashSet;

use super::orphans::{Fate, Removal};
use crate::apply::cluster::Target;
use crate::apply::inventory::wanted::{Address, identity};
use crate::apply::session::causes::grouped_by_cause;
use crate::diagnostic::{Diagnostic, counted, error as refusal};
use crate::kube::manifest::without_hash;

const HINT: &str = "pass `--allow-destructive` if that is meant";

/// Marks each removal that lacks consent. `owned` counts the objects that the owner has now.
pub fn withhold(removals: &mut [Removal], declared: &[Address], owned: usize) {
    let is_doomed =
        |removal: &Removal| removal.fate == Fate::Deleted && !removal.owned.is_terminating;
    if !removals.iter().any(is_doomed) {
        return;
    }
    let declared = ObjectSet::of(declared.iter().map(|it| &it.target));
    let doomed = removals.iter().filter(|it| is_doomed(it)).map(|it| &it.owned.target);
    let mass_deletion = mass_deletion(doomed, &declared, owned);
    for removal in removals.iter_mut().filter(|it| is_doomed(it)) {
        removal.lacks_consent = removal.holds_data;
        removal.mass_deletion.clone_from(&mass_deletion);
    }
}

fn mass_deletion<'t>(
    doomed: impl Iterator<Item = &'t Target>,
    declared: &ObjectSet,
    owned: usize,
) -> Option<Diagnostic> {
    let lost = doomed.filter(|target| !declared.continues(target)).count();
    (lost * 2 > owned).then(|| {
        refusal(format!(
            "this deletes most of the environment: {lost} of {}",
            counted(owned, "object")
        ))
        .hint(format!("check the source, and {HINT}"))
    })
}

pub fn objections<'r>(removals: impl Iterator<Item = &'r Removal> + Clone) -> Vec<Diagnostic> {
    let precious = removals.clone().filter(|it| it.lacks_consent).map(|it| &it.owned.target);
    let objection =
        |it| (it, refusal(format!("deleting {it} destroys all that it holds")).hint(HINT));
    let mut all = grouped_by_cause(precious.map(objection));
    all.extend(removals.filter_map(|it| it.mass_deletion.clone()).next());
    all
}

/// A set of objects, in which a generated one that only gets a new hash counts as the same.
pub struct ObjectSet(FxHashSet<String>);

impl ObjectSet {
    pub fn of<'t>(objects: impl Iterator<Item = &'t Target>) -> Self {
        Self(objects.map(Self::key).collect())
    }

    pub fn continues(&self, other: &Target) -> bool {
        self.0.contains(&Self::key(other))
    }

    fn key(target: &Target) -> String {
        let whole = identity(target);
        without_hash(&whole).map_or_else(|| whole.clone(), |stem| format!("{stem}-*"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::apply::cluster::ApiResource;

    fn is_mass_deletion(doomed: &[&str], declared: &[&str], owned: usize) -> bool {
        let [doomed, declared] = [doomed, declared].map(|names| {
            Vec::from_iter(names.iter().map(|name| ApiResource::config_maps().target("shop", name)))
        });
        mass_deletion(doomed.iter(), &ObjectSet::of(declared.iter()), owned).is_some()
    }

    #[test]
    fn new_hashes_are_not_most_of_an_environment() {
        let old = ["a-2222222222", "b-2222222222"];
        assert!(!is_mass_deletion(&old, &["a-4444444444", "b-4444444444"], 3));
        assert!(!is_mass_deletion(&old, &[], 4));
        assert!(is_mass_deletion(&old, &[], 3));
        assert!(is_mass_deletion(&["web-production"], &["web-experiment"], 1));
    }
}
