//! Deletes: what has left the source, or with `destroy` all of an environment.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::live::{self, Depth};
use super::order::{self, Stage};
use super::orphans::{self, Fate, Owned, Purpose, Removal};
use super::report::{Event, Failure};
use super::session::Session;
use super::state::{State, Unread};
use super::{at_once, fields, marks, neighbours, refusal, wanted, write};
use crate::cluster::Client;
use crate::cluster::readiness::wait_gone;
use crate::diagnostic::Result;

/// How long an operator gets to finalize its resources before it is deleted itself.
const TIME_TO_FINALIZE: Duration = Duration::from_secs(60);

/// All that the selected manifests own. No secret is read, and no kind need be served.
pub async fn everything(session: &Session<'_>) -> Result<Vec<Removal>, Failure> {
    for manifest in session.manifests.iter().filter(|it| it.selected && it.is_suspended()) {
        session.warn(refusal(format!("`{}` is suspended, so its objects stay", manifest.name())));
    }
    let objects = wanted::bind(session)?.into_iter();
    let (going, staying): (Vec<_>, Vec<_>) =
        objects.partition(|object| session.manifests[object.manifest].is_active());
    let owned = live::observe(session, &going, Depth::Metadata).await?.owned.into_values();
    let (doubtful, owned) = split_by_doubt(session, owned, &going);
    let staying = staying.iter().map(|it| &it.target).chain(doubtful.iter().map(|it| &it.target));
    let state = read_state(session).await;
    let mut removals = orphans::removals(session, owned, staying, &state, Purpose::Destroy);
    neighbours::spare(session, &mut removals).await?;
    Ok(removals)
}

async fn read_state(session: &Session<'_>) -> Result<State, Unread> {
    State::read_or_warn(&session.home, &session.source.owner, |error| session.warn(error)).await
}

/// Tazuna projects without a name share an owner, and may have manifests of one name too. As in
/// Tazuna, each destroys only what it declares.
fn split_by_doubt(
    session: &Session,
    owned: impl Iterator<Item = Owned>,
    going: &[wanted::Object],
) -> (Vec<Owned>, Vec<Owned>) {
    let declared: FxHashSet<_> = going.iter().map(|it| wanted::identity(&it.target)).collect();
    let (doubtful, sure): (Vec<_>, Vec<_>) = owned.partition(|owned| {
        session.source.index.is_partial
            && !declared.contains(&wanted::identity(&owned.target))
            && session.manifests.iter().any(|it| it.is_active() && it.name() == owned.manifest)
    });
    for target in doubtful.iter().map(|owned| &owned.target) {
        let message = format!("{target} is passed over: it may be another project's");
        session.warn(refusal(message).hint("if it is this one's, `apply --prune` deletes it"));
    }
    (doubtful, sure)
}

/// Gives the number deleted.
pub async fn destroy(
    session: &Session<'_>,
    removals: &[Removal],
    wait: bool,
) -> Result<usize, Failure> {
    let deleted = remove(session, removals, wait).await?;
    let state = read_state(session).await.ok();
    for manifest in session.manifests.iter().filter(|manifest| manifest.is_active()) {
        forget(session, state.as_ref(), manifest.name()).await;
    }
    forget_removed(session, state.as_ref(), removals).await;
    Ok(deleted)
}

/// Gives the number deleted.
pub async fn remove(
    session: &Session<'_>,
    removals: &[Removal],
    wait: bool,
) -> Result<usize, Failure> {
    let doomed: Vec<&Removal> = removals.iter().filter(|it| it.fate == Fate::Deleted).collect();
    let mut deleted = 0;
    let may_hold_an_operator = |removal: &&&Removal| {
        removal.rank.2 == Stage::Workloads || order::is_namespace(removal.owned.target.resource())
    };
    let last_operator = doomed.iter().rfind(may_hold_an_operator).map(|removal| removal.rank);
    for rank in doomed.chunk_by(|a, b| a.rank == b.rank) {
        let is_hurried = last_operator.is_some_and(|last| last < rank[0].rank);
        let outcomes =
            at_once(rank.iter().map(|it| remove_one(session, it, wait, is_hurried))).await;
        deleted += outcomes.iter().filter(|outcome| **outcome == Ok(true)).count();
        Failure::unless_empty(outcomes.into_iter().filter_map(Result::err))?;
    }
    Ok(deleted)
}

/// False if it is no longer this owner's to delete, or was deleted before. `is_hurried` says that
/// its operator may go later in the run.
async fn remove_one(
    session: &Session<'_>,
    removal: &Removal,
    wait: bool,
    is_hurried: bool,
) -> Result<bool> {
    let (owned, target) = (&removal.owned, &removal.owned.target);
    let client = match removal.manifest {
        Some(at) => session.client_of(at).clone(),
        None => session.client_for_removed(owned.cluster)?,
    };
    if !owned.is_terminating {
        if !is_still_ours(session, &client, owned).await? {
            session.warn(refusal(format!("{target} stays: another has claimed it since the plan")));
            return Ok(false);
        }
        write::delete(&client, target, &owned.uid).await?;
        session.report(Event::Done(&removal.line()));
    }
    let (gone, timeout) =
        ([(target.clone(), owned.uid.clone())], session.timeout(removal.manifest));
    if wait || removal.awaits_termination {
        wait_gone(&client, &gone, timeout).await?;
    } else if owned.needs_an_operator && is_hurried {
        let note = "what comes next may hold the operator that finalizes it; run this again once it has gone";
        wait_gone(&client, &gone, timeout.min(TIME_TO_FINALIZE))
            .await
            .map_err(|it| it.note(note))?;
    }
    Ok(!owned.is_terminating)
}

/// Minutes may have passed since the sweep, and adoption keeps the uid.
async fn is_still_ours(session: &Session<'_>, client: &dyn Client, owned: &Owned) -> Result<bool> {
    match client.get(&owned.target).await {
        Ok(None) => Ok(true),
        Ok(Some(live)) => Ok(fields::is_provably_ours(&live, &session.source.owner)
            && live["metadata"]["uid"] == *owned.uid
            && marks::manifest(&live) == owned.manifest
            && marks::protection(&live).is_none()),
        Err(error) if error.is_forbidden() => Ok(true),
        Err(error) => Err(error.diagnostic(format!("read {}", owned.target))),
    }
}

/// Drops the records of manifests that are no longer declared and have nothing left to prune
/// or to protect.
pub async fn forget_removed(session: &Session<'_>, state: Option<&State>, removals: &[Removal]) {
    let Some(state) = state.filter(|_| !session.is_narrowed()) else { return };
    for name in state.manifests() {
        let is_declared = session.manifests.iter().any(|manifest| manifest.name() == name);
        let lingers = removals.iter().any(|it| {
            it.owned.manifest == name && (it.fate == Fate::Unasked || state.is_suspended(name))
        });
        if !is_declared && !lingers {
            forget(session, Some(state), name).await;
        }
    }
}

async fn forget(session: &Session<'_>, state: Option<&State>, manifest: &str) {
    if let Some(state) = state {
        state.forget(&session.home, manifest).await.unwrap_or_else(|error| session.warn(error));
    }
}
