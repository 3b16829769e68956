//! Signs that the objects under an owner's name are those of another project, or of another copy.
//! Each would take the other's objects for its orphans.

use super::consent::ObjectSet;
use crate::apply::inventory::live::Owned;
use crate::apply::inventory::wanted::{Address, identity};
use crate::apply::object::order;
use crate::apply::session::Session;
use crate::apply::session::options::Mode;
use crate::apply::state::State;
use crate::diagnostic::{Diagnostic, error as refusal};
use crate::store::index::UNNAMED_PROJECT;

pub fn find(
    session: &Session,
    owned: &[Owned],
    declared: &[Address],
    state: Option<&State>,
) -> Vec<Diagnostic> {
    let is_in_scope = |owned: &&Owned| {
        let manifest = session.manifests.iter().find(|it| it.name() == owned.manifest);
        manifest.map_or(!session.is_narrowed(), |it| it.is_in_scope())
    };
    // Any project may declare the same Namespace or definition.
    let is_evidence =
        |it: &&Owned| !it.is_terminating && !order::is_foundation(it.target.resource());
    let evidence: Vec<&Owned> = owned.iter().filter(is_evidence).collect();
    let declared_set = ObjectSet::of(declared.iter().map(|it| &it.target));
    let strays = evidence.iter().copied().filter(|it| !declared_set.continues(&it.target));
    let mut strays: Vec<&Owned> = strays.filter(is_in_scope).collect();
    strays.sort_by_cached_key(|stray| identity(&stray.target));
    if strays.is_empty() {
        return Vec::new();
    }
    let suspects = Suspects { session, evidence, strays, declared, state };
    suspects.other_copy().or_else(|| suspects.other_project()).into_iter().collect()
}

struct Suspects<'c, 'a> {
    session: &'c Session<'a>,
    evidence: Vec<&'c Owned>,
    /// The owned objects that the source does not declare.
    strays: Vec<&'c Owned>,
    declared: &'c [Address],
    state: Option<&'c State>,
}

impl Suspects<'_, '_> {
    /// Detects the same source, applied with another `-n`.
    fn other_copy(&self) -> Option<Diagnostic> {
        let homeless: Vec<_> =
            self.declared.iter().filter(|it| it.uses_the_default_namespace).collect();
        let (stray, own) = self.strays.iter().find_map(|stray| {
            let (there, name) = (&stray.target, &stray.manifest);
            let context = self.state.and_then(|state| state.get(name)).map(|it| &it.context);
            let is_of_its_manifest =
                |it: &&&Address| self.session.manifests[it.manifest].name() == name;
            let own = homeless.iter().filter(is_of_its_manifest).find(|own| match context {
                Some(context) if context.is_known() => {
                    context.namespace.as_deref() == Some(there.namespace())
                }
                _ => own.target.resource() == there.resource() && own.target.name() == there.name(),
            })?;
            (own.target.namespace() != there.namespace()).then_some((stray, own))
        })?;
        let (owner, there) = (&self.session.source.owner, stray.target.namespace());
        let message = format!(
            "conflict: `{owner}` is in the namespace `{there}`, and not in `{}`",
            own.target.namespace()
        );
        Some(refusal(message).note(format!("it has {}", stray.target)).hint(format!(
            "pass `-n {there}`; a second copy needs an environment or a `--name` of its own, and a move needs `apply --adopt`"
        )))
    }

    fn other_project(&self) -> Option<Diagnostic> {
        let source = self.session.source;
        let is_unnamed = source.index.is_partial && source.index.project == UNNAMED_PROJECT;
        let place_of = |stray: &Owned| self.state?.get(&stray.manifest)?.context.place.as_ref();
        let ours = source.fingerprint.as_ref();
        let from_elsewhere =
            |stray: &&&Owned| place_of(stray).zip(ours).is_some_and(|(a, b)| a != b);
        let foreign: Vec<_> = self.strays.iter().filter(from_elsewhere).collect();
        let existing = ObjectSet::of(self.evidence.iter().map(|it| &it.target));
        let mut own = self.declared.iter().filter(|it| !order::is_foundation(it.target.resource()));
        let adds_objects = own.any(|it| !existing.continues(&it.target));
        let shares_little = adds_objects && foreign.len() * 2 >= self.evidence.len();
        let is_proven = |stray: &&&&Owned| {
            is_unnamed
                || shares_little
                || place_of(stray).zip(ours).is_some_and(|(a, b)| a.rules_out(b))
        };
        // Where the places cannot be compared, this is the only sign. It is too weak to stop a reconciler.
        let replaces_all = adds_objects
            && self.strays.len() == self.evidence.len()
            && !source.is_plain
            && self.session.mode == Mode::Once
            && !self.session.policy.allow_destructive;
        let shares_nothing = |stray: &&&Owned| {
            let count =
                |all: &[&Owned]| all.iter().filter(|it| it.manifest == stray.manifest).count();
            match is_unnamed {
                true => count(&self.strays) == count(&self.evidence),
                false => replaces_all && place_of(stray).zip(ours).is_none(),
            }
        };
        let (stray, why) = match foreign.iter().find(is_proven) {
            Some(stray) => (*stray, "it was applied from another repository or directory"),
            None => {
                (self.strays.iter().find(shares_nothing)?, "it has none of that manifest's objects")
            }
        };
        let (message, fix) = match is_unnamed {
            true => (
                format!("have a manifest called `{}`", stray.manifest),
                "set `metadata.name` in tazuna.yaml",
            ),
            false => (
                format!("be called `{}`", source.index.project),
                "change `metadata.name` in one of them",
            ),
        };
        Some(
            refusal(format!("conflict: another project may {message}"))
                .note(format!("the source lacks {}, and {why}", stray.target))
                .hint(format!("{fix}; if the objects are this project's, use `apply --adopt`")),
        )
    }
}
