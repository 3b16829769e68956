//! Makes one operation's write.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::apply::cluster::readiness::wait_gone;
use crate::apply::cluster::{ApplyOptions, Client, DeleteOptions, Patch, Target, text_at};
use crate::apply::inventory::live;
use crate::apply::object::fields;
use crate::apply::object::handover::Handover;
use crate::apply::object::marks::{self, FIELD_MANAGER};
use crate::apply::plan::dry_run;
use crate::apply::plan::operation::Operation;
use crate::apply::session::Session;
use crate::apply::session::report::Action;
use crate::diagnostic::Result;

pub const PAUSE: Duration = Duration::from_millis(250);
/// How long to wait for a webhook that is not the source's own, and so is likelier broken than
/// starting.
const PATIENCE_WITH_OTHERS: Duration = Duration::from_secs(30);
/// How often a handover starts again because a controller has just written the object.
const HANDOVER_ATTEMPTS: usize = 5;

/// The uid and resourceVersion of an object as the server stored it.
pub struct Written {
    pub uid: String,
    pub version: String,
}

impl Written {
    pub fn of(object: &Value) -> Self {
        let [uid, version] =
            ["/metadata/uid", "/metadata/resourceVersion"].map(|at| text_at(object, at).to_owned());
        Self { uid, version }
    }
}

pub async fn write(session: &Session<'_>, op: &Operation<'_>) -> Result<Written> {
    let (target, manifest) = (&op.object.target, op.object.manifest);
    let client = session.client_of(manifest);
    if let Some(uid) = predecessor(session, op).await? {
        delete(client, target, &uid).await?;
        wait_gone(client, &[(target.clone(), uid)], session.timeout(Some(manifest))).await?;
    } else {
        hand_over(session, op).await?;
    }
    let start = Instant::now();
    loop {
        match dry_run::submit(session, op, false).await {
            Ok(applied) if op.live.is_none() && !applied.created && !op.adopts => {
                return mark_if_found(client, op, &applied.object).await;
            }
            Ok(applied) => return Ok(Written::of(&applied.object)),
            Err(error)
                if error.is_webhook_down()
                    && start.elapsed() < patience_with_webhooks(session, manifest) =>
            {
                session.progress_once("waiting for a webhook to answer");
                sleep(PAUSE).await;
            }
            Err(error) => return Err(dry_run::rejection(op, &error)),
        }
    }
}

/// Another actor has made the object since the plan, unless the answer to a first attempt was lost.
async fn mark_if_found(
    client: &dyn Client,
    op: &Operation<'_>,
    applied: &Value,
) -> Result<Written> {
    if fields::entries(applied).all(|entry| entry["manager"] == FIELD_MANAGER) {
        return Ok(Written::of(applied));
    }
    let mut body = op.body().clone();
    marks::put_found(&mut body);
    let marked = client.apply(&op.object.target, &body, &ApplyOptions::new(FIELD_MANAGER)).await;
    marked.map(|it| Written::of(&it.object)).map_err(|error| dry_run::rejection(op, &error))
}

pub fn patience_with_webhooks(session: &Session, manifest: usize) -> Duration {
    let timeout = session.timeout(Some(manifest));
    let mut kinds = session.source.objects.iter().map(|object| &object.entry.kind);
    let has_its_own = kinds.any(|kind| kind.ends_with("WebhookConfiguration"));
    if has_its_own { timeout } else { timeout.min(PATIENCE_WITH_OTHERS) }
}

/// The uid of the object that must go first.
async fn predecessor(session: &Session<'_>, op: &Operation<'_>) -> Result<Option<String>> {
    let planned = op.live.as_ref().map(|live| live.uid.clone());
    if !op.is_renewed() {
        return Ok(planned.filter(|_| op.action == Some(Action::Replace)));
    }
    // A hook may have run for another event since the plan was made.
    let live = live::read(session, op.object.manifest, &op.object.target).await?;
    let ours = live.filter(|live| fields::is_provably_ours(live, &session.source.owner));
    Ok(ours.map(|live| text_at(&live, "/metadata/uid").into()).or(planned))
}

async fn hand_over(session: &Session<'_>, op: &Operation<'_>) -> Result<()> {
    // Without a verdict, nothing has decided on one.
    let takeover = Handover { of_deployers: true, ..Handover::default() };
    let takes_over =
        op.live.as_ref().is_some_and(|live| op.adopts && op.takes_over(&live.object()));
    let (object, Some(handover)) =
        (&op.object, op.handover.as_ref().or(takes_over.then_some(&takeover)))
    else {
        return Ok(());
    };
    let (client, options) = (session.client_of(object.manifest), ApplyOptions::new(FIELD_MANAGER));
    for attempt in 1.. {
        let live = live::read(session, object.manifest, &object.target).await?;
        let Some(patch) = live.and_then(|live| handover.patch(&live)) else { break };
        match client.patch(&object.target, &Patch::Json(patch), &options).await {
            Err(error) if error.is_conflict() && attempt < HANDOVER_ATTEMPTS => {}
            Err(error) => return Err(dry_run::rejection(op, &error)),
            Ok(_) => break,
        }
    }
    Ok(())
}

/// Deletes that very object. It is no error if it has gone, or if another has taken its name.
pub async fn delete(client: &dyn Client, target: &Target, uid: &str) -> Result<()> {
    let options = DeleteOptions { uid: Some(uid.into()), ..DeleteOptions::default() };
    match client.delete(target, &options).await {
        Err(error) if error.is_conflict() && error.to_string().contains("UID") => Ok(()),
        outcome => outcome.map_err(|error| error.diagnostic(format!("delete {target}"))),
    }
}
