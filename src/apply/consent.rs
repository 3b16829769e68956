//! What a run refuses to do unless a flag allows it.

use rustc_hash::FxHashSet;

use super::order::{self, Stage};
use super::orphans::Owned;
use super::refusal;
use super::session::Session;
use super::wanted::identity;
use crate::cluster::Target;
use crate::diagnostic::{Diagnostic, counted};
use crate::index::UNNAMED_PROJECT;
use crate::manifest::without_hash;

/// Why these deletions need `--allow-destructive`. `owned` counts what the owner has now.
pub fn to_delete(doomed: &[&Target], declared: &[Target], owned: usize) -> Vec<Diagnostic> {
    let hint = "pass `--allow-destructive` if that is meant";
    let precious = doomed.iter().filter(|target| order::holds_data(target.resource()));
    let mut objections: Vec<_> = precious
        .map(|target| refusal(format!("deleting {target} destroys all that it holds")).hint(hint))
        .collect();
    let declared = Succession::of(declared);
    let lost = doomed.iter().filter(|target| !declared.continues(target)).count();
    if lost * 2 > owned {
        let message =
            format!("this deletes most of the environment: {lost} of {}", counted(owned, "object"));
        objections.push(refusal(message).hint(format!("check the source, and {hint}")));
    }
    objections
}

/// Why these manifests need `--adopt`. Tazuna projects without a name share an owner, so once two
/// have applied a manifest of one name, each takes the other's objects for its orphans. The sign of
/// a namesake is that the source declares none of what is there, Namespaces and definitions aside.
pub fn to_join<'o>(
    session: &Session,
    owned: impl Iterator<Item = &'o Owned> + Clone,
    declared: &[Target],
) -> Vec<Diagnostic> {
    let index = &session.source.index;
    if !index.is_partial || index.project != UNNAMED_PROJECT {
        return Vec::new();
    }
    let declared = Succession::of(declared);
    let telling = owned.filter(|owned| {
        !owned.is_terminating && order::stage(owned.target.resource()) != Stage::Foundations
    });
    let objection = |name: &str| {
        let there = || telling.clone().filter(|it| it.manifest == name).map(|it| &it.target);
        let example = there().min_by_key(|target| identity(target))?;
        there().all(|target| !declared.continues(target)).then(|| {
            refusal(format!("conflict: another project may have a manifest called `{name}`"))
                .note(format!("the source has none of its objects in the cluster, such as {example}"))
                .hint("set `metadata.name` in tazuna.yaml; if they are this project's, pass `--adopt`")
        })
    };
    let active = session.manifests.iter().filter(|manifest| manifest.is_active());
    active.filter_map(|manifest| objection(manifest.name())).collect()
}

/// The declared objects. A generated one that only gets a new hash is the same object here.
struct Succession(FxHashSet<String>);

impl Succession {
    fn of(declared: &[Target]) -> Self {
        Self(declared.iter().map(Self::key).collect())
    }

    fn continues(&self, live: &Target) -> bool {
        self.0.contains(&Self::key(live))
    }

    fn key(target: &Target) -> String {
        let whole = identity(target);
        without_hash(&whole).map_or_else(|| whole.clone(), |stem| format!("{stem}-*"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::ApiResource;

    #[test]
    fn new_hashes_are_not_most_of_an_environment() {
        let [old_a, old_b, new_a, new_b] =
            ["a-2222222222", "b-2222222222", "a-4444444444", "b-4444444444"]
                .map(|name| ApiResource::config_maps().target("shop", name));
        assert!(to_delete(&[&old_a, &old_b], &[new_a, new_b], 3).is_empty());
        assert!(to_delete(&[&old_a, &old_b], &[], 4).is_empty());
        assert_eq!(to_delete(&[&old_a, &old_b], &[], 3).len(), 1);
        let [old, new] = ["web-production", "web-experiment"]
            .map(|name| ApiResource::config_maps().target("shop", name));
        assert_eq!(to_delete(&[&old], &[new], 1).len(), 1);
    }
}
