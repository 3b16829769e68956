//! Which of the objects that an environment owns are to go.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::cascade::{Cascade, Impact};
use super::orphans::{self, Fate, Purpose, Removal};
use super::{consent, namesakes};
use crate::apply::cluster::{Target, text_at};
use crate::apply::inventory::live::Owned;
use crate::apply::inventory::sweep::{self, Coverage, Inventory};
use crate::apply::inventory::wanted::{self, Address, identity};
use crate::apply::session::Session;
use crate::apply::session::report::Line;
use crate::apply::state::{State, StateError};
use crate::diagnostic::{Diagnostic, Failure, error as refusal};

/// One view for all manifests, so that none prunes an object that has moved to another.
pub struct Ownership {
    /// The removals are in the order of deletion.
    pub(super) removals: Vec<Removal>,
    /// Signs that the owner's name stands for another project or copy too.
    pub owner_conflicts: Vec<Diagnostic>,
    /// Some kind could not be listed.
    pub(super) has_unlisted_kinds: bool,
}

impl Ownership {
    /// `takes_over` says that some declared object is there, and is not this owner's.
    pub async fn for_pruning(
        session: &Session<'_>,
        inventory: Inventory,
        declared: &[Address],
        state: &Result<State, StateError>,
        takes_over: bool,
    ) -> Self {
        let (has_failed, state) = (matches!(state, Err(StateError::Failed)), state.as_ref().ok());
        let Inventory { owned, bound, has_unlisted_kinds, .. } = inventory;
        let owned: Vec<Owned> = owned.into_values().collect();
        let count = owned.iter().filter(|owned| !owned.is_terminating).count();
        // `--adopt` also says that a project has moved, but every takeover has that flag.
        let (adopts, consents) = (session.policy.adopt, session.policy.allow_destructive);
        let mut owner_conflicts = match adopts && (consents || !takes_over) {
            true => Vec::new(),
            false => namesakes::find(session, &owned, declared, state),
        };
        for sign in owner_conflicts.iter_mut().filter(|_| adopts) {
            let note =
                "this run takes objects over, so for a move it needs `--allow-destructive` too";
            *sign = sign.clone().note(note);
        }
        let unbound = owned.into_iter().filter(|owned| !bound.contains(&owned.uid));
        let (targets, purpose) =
            (declared.iter().map(|it| &it.target), Purpose::Prune { asked: session.policy.prune });
        let mut removals = orphans::removals(session, unbound, targets, state, purpose);
        for removal in removals.iter_mut().filter(|it| has_failed && it.fate == Fate::Deleted) {
            removal.fate = Fate::Kept("State cannot be read".into());
        }
        keep_unsafe_cascades(session, &mut removals).await;
        if !session.policy.allow_destructive {
            consent::withhold(&mut removals, declared, count);
        }
        removals.retain(|it| it.manifest.is_none_or(|at| session.manifests[at].is_due));
        Self { removals, owner_conflicts, has_unlisted_kinds }
    }

    /// Plans to delete all that the selected manifests own. No secret is read, and no kind need be
    /// served.
    pub async fn for_destroying(
        session: &Session<'_>,
        state: Option<&State>,
    ) -> Result<Self, Failure> {
        for manifest in session.manifests.iter().filter(|it| it.selected && it.is_suspended()) {
            session
                .warn(refusal(format!("`{}` is suspended, so its objects stay", manifest.name())));
        }
        let objects = wanted::bind(session)?;
        let declared = wanted::addresses(&objects);
        let (going, staying): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|object| session.manifests[object.manifest].is_active());
        let Inventory { owned, faults, has_unlisted_kinds, .. } =
            sweep::take_inventory(session, &going, Coverage::Metadata).await?;
        Failure::unless_empty(faults.into_iter().map(|(_, error)| error))?;
        let (ambiguous, owned) = split_off_ambiguous(session, owned.into_values(), &declared);
        Failure::unless_empty(namesakes::find(session, &owned, &declared, state))?;
        let staying =
            staying.iter().map(|it| &it.target).chain(ambiguous.iter().map(|it| &it.target));
        let mut removals = orphans::removals(session, owned, staying, state, Purpose::Destroy);
        keep_unsafe_cascades(session, &mut removals).await;
        Ok(Self { removals, owner_conflicts: Vec::new(), has_unlisted_kinds })
    }

    pub fn lines(&self) -> impl Iterator<Item = Line> {
        orphans::not_terminating(&self.removals).map(Removal::line)
    }

    /// Why the run needs a flag that it lacks.
    pub fn objections(&self) -> Vec<Diagnostic> {
        [self.owner_conflicts.clone(), consent::objections(self.removals.iter())].concat()
    }

    /// The manifests that have left the source, and have objects that are to go.
    pub fn departed(&self) -> impl Iterator<Item = &str> {
        let doomed =
            self.removals.iter().filter(|it| it.manifest.is_none() && it.fate == Fate::Deleted);
        doomed.map(|it| it.owned.manifest.as_str()).collect::<BTreeSet<_>>().into_iter()
    }
}

/// Keeps whatever would take along an object that is not itself to go.
async fn keep_unsafe_cascades(session: &Session<'_>, removals: &mut [Removal]) {
    let is_going = |removal: &&Removal| !matches!(removal.fate, Fate::Kept(_));
    let mut going: FxHashSet<String> =
        removals.iter().filter(is_going).map(|it| it.owned.uid.clone()).collect();
    let (mut cascade, mut kept) = (Cascade::new(session), Vec::<Target>::new());
    // Namespaces and definitions come last, by when the fate of all that they hold is known.
    for removal in removals.iter_mut().filter(|it| is_going(&&**it) && !it.owned.is_terminating) {
        let Owned { cluster, target, uid, .. } = &removal.owned;
        let goes = |live: &_| going.contains(text_at(live, "/metadata/uid"));
        match cascade.impact(*cluster, target, uid, &goes).await {
            Impact::Harmless => {}
            Impact::Data => removal.holds_data = true,
            Impact::Blocked(why) => {
                going.remove(uid);
                kept.push(target.clone());
                removal.fate = Fate::Kept(why);
            }
        }
    }
    orphans::spare_holders(removals, &kept);
}

/// Tazuna projects without a name share an owner, and may have manifests of one name too. As in
/// Tazuna, each destroys only what it declares.
fn split_off_ambiguous(
    session: &Session,
    owned: impl Iterator<Item = Owned>,
    declared: &[Address],
) -> (Vec<Owned>, Vec<Owned>) {
    let declared: FxHashSet<_> = declared.iter().map(|it| identity(&it.target)).collect();
    let (ambiguous, sure): (Vec<_>, Vec<_>) = owned.partition(|owned| {
        session.source.index.is_partial
            && !declared.contains(&identity(&owned.target))
            && session.manifests.iter().any(|it| it.is_active() && it.name() == owned.manifest)
    });
    for target in ambiguous.iter().map(|owned| &owned.target) {
        let message = format!("{target} is passed over: it may be another project's");
        session.warn(refusal(message).hint("if it is this one's, `apply --prune` deletes it"));
    }
    (ambiguous, sure)
}
