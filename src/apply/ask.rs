//! Dry runs: the server's verdict on a write, and what the write would change.

use serde_json::{Value, json};

use super::changes;
use super::live::{self, Live};
use super::marks::{FIELD_MANAGER, Switch};
use super::plan::Policy;
use super::report::Action;
use super::session::Session;
use super::step::{Answer, Step};
use super::{adoption, fields, order, refusal};
use crate::cluster::{ApiError, Applied, ApplyOptions, Client, Patch, text_at};
use crate::diagnostic::Diagnostic;

/// The server answers 500 to these, though the fault is the object's.
const FAULTS_OF_THE_OBJECT: [&str; 4] =
    ["typed patch object", "failed to convert new object", "too large", "denied the request"];
/// What a new object is refused only because the old one is still there.
const HELD_BY_THE_OLD_ONE: [&str; 2] = ["already allocated", "exceeded quota"];

/// Sets the step's answer, and corrects its action and changes.
pub async fn ask(session: &Session<'_>, policy: &Policy, step: &mut Step<'_>) {
    let mut outcome = dry_run(session, policy, step).await;
    let known = step.live.as_ref().map(|live| live.version.as_str());
    let is_outdated = match &outcome {
        Ok(Some(applied)) if applied.created => known.is_some(),
        Ok(Some(applied)) => known != Some(text_at(&applied.object, "/metadata/resourceVersion")),
        Ok(None) => false,
        Err(error) => error.is_conflict() && known.is_none(),
    };
    // It has changed since it was read, as when a controller has just made it.
    if is_outdated && refresh(session, step).await {
        outcome = dry_run(session, policy, step).await;
    }
    if step.answer != Answer::Unasked {
        return;
    }
    step.answer = match outcome {
        Ok(applied) => accept(session, step, applied).await,
        Err(error) if error.is_immutable() && may_replace(session, step) => {
            replace(session, policy, step).await
        }
        Err(error) => judge(step, error),
    };
}

/// Reads the live object again. False if that leaves nothing to ask.
pub async fn refresh(session: &Session<'_>, step: &mut Step<'_>) -> bool {
    let object = &step.object;
    match live::read(session, object.manifest, &object.target).await {
        Ok(live) => {
            let live = live.map(|live| Live::new(&live, &object.body, &session.source.owner));
            step.meet(live);
        }
        Err(error) => step.answer = Answer::Rejected(error, None),
    }
    step.answer == Answer::Unasked
}

async fn dry_run(
    session: &Session<'_>,
    policy: &Policy,
    step: &Step<'_>,
) -> Result<Option<Applied>, ApiError> {
    match step.live {
        Some(_) if step.is_renewed() => try_as_new(session, step).await.map(|()| None),
        _ => submit(session, policy, step, true).await.map(Some),
    }
}

/// A server-side apply that forces only the conflicts that it may.
pub async fn submit(
    session: &Session<'_>,
    policy: &Policy,
    step: &Step<'_>,
    dry_run: bool,
) -> Result<Applied, ApiError> {
    let object = &step.object;
    let forces_all = policy.force_conflicts
        || session.manifests[object.manifest].settings.force_conflicts == Some(true);
    let yields = |manager: &&str| {
        let is_adopted = step.adopts && !step.is_ours();
        (fields::is_by_hand(manager) && step.live.is_some() && (step.is_ours() || is_adopted))
            || (fields::is_deployer(manager) && is_adopted)
    };
    let options = ApplyOptions::new(FIELD_MANAGER).dry_run(dry_run).overwrite(forces_all);
    let client = session.client_of(object.manifest);
    match client.apply(&object.target, &object.body, &options).await {
        Err(error) if matches!(&fields::rivals(&error)[..], all @ [_, ..] if all.iter().all(yields)) => {
            client.apply(&object.target, &object.body, &options.overwrite(true)).await
        }
        outcome => outcome,
    }
}

/// Whether the object could be created if the old one were gone. The server validates and admits
/// it before it finds that the name is taken.
async fn try_as_new(session: &Session<'_>, step: &Step<'_>) -> Result<(), ApiError> {
    let (object, options) = (&step.object, ApplyOptions::new(FIELD_MANAGER).dry_run(true));
    let is_held = |text: &str| HELD_BY_THE_OLD_ONE.iter().any(|phrase| text.contains(phrase));
    let is_harmless = |error: &ApiError| match error.causes() {
        [] => error.reason() == "AlreadyExists" || is_held(&error.to_string()),
        causes => causes.iter().all(|cause| is_held(&cause.message)),
    };
    match session.client_of(object.manifest).create(&object.target, &object.body, &options).await {
        Err(error) if !is_harmless(&error) => Err(error),
        _ => Ok(()),
    }
}

fn may_replace(session: &Session, step: &Step) -> bool {
    let Some(live) = &step.live else { return false };
    session.manifests[step.object.manifest].settings.force == Some(true)
        || Switch::FORCE.is_on(&step.object.body)
        || Switch::FORCE.is_on(&live.object())
}

async fn replace(session: &Session<'_>, policy: &Policy, step: &mut Step<'_>) -> Answer {
    step.action = Some(Action::Replace);
    let object = &step.object;
    if !step.is_ours() && !step.adopts {
        return step.not_ours_to_delete();
    }
    let live = step.live.as_ref().map(Live::object).unwrap_or_default();
    let takes_claims =
        text_at(&live, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted") == "Delete";
    if (order::holds_data(object.target.resource()) || takes_claims) && !policy.allow_destructive {
        let error = object.error(format!("replacing {} destroys all that it holds", object.target));
        return Answer::Rejected(error.hint("pass `--allow-destructive` if that is meant"), None);
    }
    match try_as_new(session, step).await {
        Ok(()) => {
            step.note = Some("a field that is immutable changes".into());
            Answer::Accepted
        }
        // Never `Unanswered`: nothing is deleted on the chance that its successor is valid.
        Err(error) => Answer::Rejected(rejection(step, &error), Some(error)),
    }
}

async fn accept(session: &Session<'_>, step: &mut Step<'_>, applied: Option<Applied>) -> Answer {
    let Some(applied) = applied else { return Answer::Accepted };
    let object = &step.object;
    for warning in &applied.warnings {
        session.warn(refusal(format!("{}: {}", object.target, object.redactor.redact(warning))));
    }
    let Some(live) = step.live.as_ref().map(Live::object) else { return Answer::Accepted };
    let adopted = match step.takes_over(&live) {
        true => once_adopted(session, step, &applied.object).await,
        false => None,
    };
    let outcome = adopted.as_ref().unwrap_or(&applied.object);
    step.changes = changes::between(&live, outcome, object.secrecy);
    if step.changes.is_empty() {
        if fields::same_claim(&live, &applied.object) {
            step.action = None;
            return Answer::Needless;
        }
        // Otherwise the next apply would not know which fields are its own to remove.
        step.note = Some("only the record of who holds its fields".into());
    }
    Answer::Accepted
}

/// The dry run of an apply cannot show what the takeover before it removes. A second one tells
/// which of those fields the server fills in again.
async fn once_adopted(session: &Session<'_>, step: &Step<'_>, applied: &Value) -> Option<Value> {
    let (object, left) = (&step.object, adoption::after_takeover(applied)?);
    let patch = Patch::Json(json!([{"op": "replace", "path": "", "value": left}]));
    let options = ApplyOptions::new(FIELD_MANAGER).dry_run(true);
    let answer = session.client_of(object.manifest).patch(&object.target, &patch, &options).await;
    Some(answer.map_or(left, |answer| answer.object))
}

fn judge(step: &Step, error: ApiError) -> Answer {
    let words = error.to_string();
    let cannot_say = match error.code() {
        None | Some(405 | 408 | 429) => true,
        Some(400) => words.contains("support dry run") || words.contains("dryRun"),
        Some(code) => {
            code >= 500 && !FAULTS_OF_THE_OBJECT.iter().any(|fault| words.contains(fault))
        }
    };
    match cannot_say {
        true => Answer::Unanswered(error),
        false => Answer::Rejected(rejection(step, &error), Some(error)),
    }
}

/// In the server's own words.
pub fn rejection(step: &Step, error: &ApiError) -> Diagnostic {
    let object = &step.object;
    let words = object.redactor.redact(&error.to_string());
    let rejection = object.error(match error.code() {
        Some(_) => format!("the server rejects {}: {words}", object.target),
        None => format!("cannot apply {}: {words}", object.target),
    });
    let rivals = fields::rivals(error);
    if !rivals.is_empty() {
        let would_yield = |rival: &&str| fields::is_by_hand(rival) || fields::is_deployer(rival);
        let flag = match !step.is_ours() && rivals.iter().all(would_yield) {
            true => "--adopt",
            false => "--force-conflicts",
        };
        rejection.hint(format!("leave the field out of the source, or take it with `{flag}`"))
    } else if error.is_immutable() {
        rejection.hint("give the object a new name, or set `apply.force: true` to replace it")
    } else if let Some(name) = error.missing_namespace() {
        rejection
            .hint(format!("create the Namespace `{name}`, or apply a manifest that declares it"))
    } else {
        rejection
    }
}
