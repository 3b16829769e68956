//! What has become of the hooks that an earlier run started.

use serde_json::Value;

use super::write::Written;
use crate::apply::cluster::Target;
use crate::apply::inventory::live;
use crate::apply::object::fields;
use crate::apply::object::hook::{HookState, stamp};
use crate::apply::plan::manifest::ManifestPlan;
use crate::apply::plan::operation::Operation;
use crate::apply::session::Session;
use crate::diagnostic::Result;

pub struct LastRun {
    pub written: Written,
    pub state: HookState,
    pub is_for_this_release: bool,
}

/// The hook's Job or Pod as it is now, unless the source has changed it since it was started.
pub async fn last_run(session: &Session<'_>, op: &Operation<'_>) -> Result<Option<LastRun>> {
    if !op.object.is_job_hook() {
        return Ok(None);
    }
    let live = live::read(session, op.object.manifest, &op.object.target).await?;
    let is_same = |live: &Value| {
        fields::is_provably_ours(live, &session.source.owner)
            && live["metadata"]["deletionTimestamp"].is_null()
            && stamp(live).is_none_or(|[_, own, _]| own == op.object.short_hash())
    };
    Ok(live.filter(is_same).map(|live| LastRun {
        written: Written::of(&live),
        state: HookState::of(&live),
        is_for_this_release: stamp(&live) == stamp(&op.object.body),
    }))
}

/// The manifest's due hooks that are unchanged, and have yet to end.
pub async fn running(
    session: &Session<'_>,
    plan: &ManifestPlan<'_>,
) -> Result<Vec<(Target, Written)>> {
    let mut found: Vec<(Target, Written)> = Vec::new();
    for op in plan.ops.iter().filter(|op| op.event.is_some()) {
        let last = last_run(session, op).await?.filter(|last| last.state == HookState::Running);
        let is_new = found.iter().all(|(target, _)| *target != op.object.target);
        found.extend(last.filter(|_| is_new).map(|last| (op.object.target.clone(), last.written)));
    }
    Ok(found)
}
