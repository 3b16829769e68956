//! A round that goes on without the manifests that cannot be applied, so that one bad object does
//! not stop the repair of all the rest.

use crate::apply::plan::{self, Plan, Policy};
use crate::apply::report::{Counts, Failure};
use crate::apply::session::Session;
use crate::apply::state::{Record, State};
use crate::apply::{act, order};
use crate::diagnostic::{Diagnostic, listing};

/// If any manifest is left out, the round prunes nothing, and fails.
pub async fn apply(session: &mut Session<'_>, policy: &Policy) -> Result<Counts, Failure> {
    let mut errors = Vec::new();
    let outcome = loop {
        let found = match accepted_plan(session, policy).await {
            Ok(plan) => break act::apply(session, plan, policy).await,
            Err(Failure(found)) => found,
        };
        let Some(broken) = culprits(session, &found) else { break Err(Failure(found)) };
        errors.extend(found);
        let held = with_followers(session, &broken).await;
        session.hold_back(&held);
        if !session.manifests.iter().any(|manifest| manifest.is_active()) {
            break Ok(Counts::default());
        }
        let names = listing(held.iter().map(|at| session.manifests[*at].name()), 6);
        session.progress(&format!("going on without {names}, and pruning nothing"));
    };
    let counts = outcome.unwrap_or_else(|Failure(found)| {
        let news: Vec<_> = found.into_iter().filter(|error| !errors.contains(error)).collect();
        errors.extend(news);
        Counts::default()
    });
    Failure::unless_empty(errors).map(|()| counts)
}

async fn accepted_plan<'a>(session: &Session<'a>, policy: &Policy) -> Result<Plan<'a>, Failure> {
    let plan = plan::make(session, policy).await?;
    plan.rejections().map(|()| plan)
}

/// `None` unless each error is that of a manifest in the round.
fn culprits(session: &Session, errors: &[Diagnostic]) -> Option<Vec<usize>> {
    let culprit = |error: &Diagnostic| {
        let name = error.parts().manifests.first()?;
        session.manifests.iter().position(|it| it.is_active() && it.name() == name)
    };
    errors.iter().map(culprit).collect()
}

/// What is to come after a broken manifest gets no new release, but its drift is still repaired.
async fn with_followers(session: &Session<'_>, broken: &[usize]) -> Vec<usize> {
    let (source, manifests) = (session.source, &session.manifests);
    let state = State::read(&session.home, &source.owner).await.ok();
    let is_released = |name: &str| {
        !source.has_secret_vars(name)
            && state.as_ref().is_some_and(|it| !it.has_changed(name, &Record::of(source, name)))
    };
    let layers: Vec<_> = manifests.iter().map(|manifest| manifest.layer).collect();
    let follows = order::followers(&source.index.manifests, &layers, broken);
    let is_held = |at: &usize| {
        manifests[*at].is_active()
            && (broken.contains(at) || (follows[*at] && !is_released(manifests[*at].name())))
    };
    (0..manifests.len()).filter(is_held).collect()
}
