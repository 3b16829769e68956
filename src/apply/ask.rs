//! Dry runs: the server's verdict on a write, and what the write would change.

use serde_json::{Value, json};

use super::changes;
use super::handover::{self, Handover};
use super::live::{self, Live};
use super::marks::{self, FIELD_MANAGER, Switch};
use super::prune::cascade::{Cascade, Reach};
use super::report::Action;
use super::session::Session;
use super::step::{Answer, Step};
use super::{fields, refusal};
use crate::cluster::{ApiError, Applied, ApplyOptions, Client, Patch, text_at};
use crate::diagnostic::Diagnostic;

/// The server answers 500 to these, though the fault is the object's.
const FAULTS_OF_THE_OBJECT: [&str; 4] =
    ["typed patch object", "failed to convert new object", "too large", "denied the request"];
/// What a new object is refused only because the old one is still there.
const HELD_BY_THE_OLD_ONE: [&str; 2] = ["already allocated", "exceeded quota"];

/// Sets the step's answer, and corrects its action and changes.
pub async fn ask(session: &Session<'_>, step: &mut Step<'_>) {
    let mut outcome = dry_run(session, step).await;
    let known = step.live.as_ref().map(|live| live.version.as_str());
    let is_outdated = match &outcome {
        Ok(Some(applied)) if applied.created => known.is_some(),
        Ok(Some(applied)) => known != Some(text_at(&applied.object, "/metadata/resourceVersion")),
        Ok(None) => false,
        Err(error) => error.is_conflict() && known.is_none(),
    };
    // It has changed since it was read, as when a controller has just made it.
    if is_outdated && refresh(session, step).await {
        outcome = dry_run(session, step).await;
    }
    if step.answer != Answer::Unasked {
        return;
    }
    let verdict = match outcome {
        Ok(applied) => accept(session, step, applied).await,
        Err(error) => accept_after_handover(session, step, error).await,
    };
    step.answer = match verdict {
        Ok(answer) => answer,
        Err(error) if error.is_immutable() && may_replace(session, step) => {
            replace(session, step).await
        }
        Err(error) => judge(step, error),
    };
}

/// Reads the live object again. False if that leaves nothing to ask.
pub async fn refresh(session: &Session<'_>, step: &mut Step<'_>) -> bool {
    let (object, owner) = (&step.object, &session.source.owner);
    let read = live::get(session, object.manifest, &object.target).await;
    let sighting = read.map(|live| live.map(|live| Live::new(&live, object, owner)));
    step.sight(session, sighting);
    step.answer == Answer::Unasked
}

async fn dry_run(session: &Session<'_>, step: &Step<'_>) -> Result<Option<Applied>, ApiError> {
    match step.live {
        Some(_) if step.is_renewed() => try_as_new(session, step).await.map(|()| None),
        _ => submit(session, step, true).await.map(Some),
    }
}

/// A server-side apply that forces only the conflicts that it may.
pub async fn submit(
    session: &Session<'_>,
    step: &Step<'_>,
    dry_run: bool,
) -> Result<Applied, ApiError> {
    let object = &step.object;
    let yields = |(manager, field): &(&str, &str)| {
        let is_adopted = step.adopts && !step.is_ours();
        let deploys = || {
            let live = step.live.as_ref().map(Live::object).unwrap_or_default();
            fields::entries(&live)
                .any(|it| it["manager"] == *manager && fields::deployer(it).is_some())
        };
        (fields::is_by_hand(manager) && step.live.is_some() && (step.is_ours() || is_adopted))
            || (is_adopted && deploys())
            || (step.retakes_replicas && *field == ".spec.replicas")
    };
    let options = ApplyOptions::new(FIELD_MANAGER).dry_run(dry_run).overwrite(step.forces);
    let client = session.client_of(object.manifest);
    match client.apply(&object.target, step.body(), &options).await {
        Err(error) if matches!(&fields::rivals(&error)[..], all @ [_, ..] if all.iter().all(yields)) => {
            client.apply(&object.target, step.body(), &options.overwrite(true)).await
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

async fn replace(session: &Session<'_>, step: &mut Step<'_>) -> Answer {
    step.action = Some(Action::Replace);
    step.start_anew();
    let object = &step.object;
    let Some(live) = step.live.as_ref().filter(|_| step.may_delete()) else {
        return Answer::Rejected(step.not_ours_to_delete(), None);
    };
    let (cluster, target) = (session.manifests[object.manifest].cluster, &object.target);
    let comes_back = |inside: &Value| {
        fields::is_provably_ours(inside, &session.source.owner)
            && marks::protection(inside).is_none()
    };
    let reach = Cascade::new(session).reach(cluster, target, &live.uid, &comes_back).await;
    let refusal = match (reach, marks::protection(&live.object()).filter(|_| !step.adopts)) {
        (Reach::Barred(why), _) | (Reach::Data, Some(why)) => Some(
            object
                .error(format!("{target} cannot be replaced: {why}"))
                .hint("undo the change to its immutable field"),
        ),
        (Reach::Data, None) if !session.policy.allow_destructive => Some(
            object
                .error(format!("replacing {target} destroys all that it holds"))
                .hint("pass `--allow-destructive` if that is meant"),
        ),
        _ => None,
    };
    if let Some(refusal) = refusal {
        return Answer::Rejected(refusal, None);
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

async fn accept(
    session: &Session<'_>,
    step: &mut Step<'_>,
    applied: Option<Applied>,
) -> Result<Answer, ApiError> {
    let Some(applied) = applied else { return Ok(Answer::Accepted) };
    let object = &step.object;
    for warning in &applied.warnings {
        session.warn(refusal(format!("{}: {}", object.target, object.redactor.redact(warning))));
    }
    let Some(live) = step.live.as_ref().map(Live::object) else { return Ok(Answer::Accepted) };
    let handover = usual_handover(step, &live);
    let forecast = match handover.forecast(&live, &applied.object) {
        Some(left) => Some(match rehearse(session, step, &left).await {
            Err(error) if error.is_invalid() => return Err(error),
            answer => answer.unwrap_or(left),
        }),
        None => None,
    };
    step.changes =
        changes::between(&live, forecast.as_ref().unwrap_or(&applied.object), object.secrecy);
    step.handover = Some(handover).filter(|it| it.of_deployers || forecast.is_some());
    if step.changes.is_empty() {
        if fields::same_claim(&live, &applied.object) {
            step.action = None;
            return Ok(Answer::Needless);
        }
        // Otherwise the next apply would not know which fields are its own to remove.
        step.note = Some("only the record of who holds its fields".into());
    }
    Ok(Answer::Accepted)
}

/// The server may refuse an apply only because of fields that are to go, as when a port gets a new
/// number and keeps its name.
async fn accept_after_handover(
    session: &Session<'_>,
    step: &mut Step<'_>,
    error: ApiError,
) -> Result<Answer, ApiError> {
    let may_pass = error.is_invalid() && !error.is_immutable() && !step.is_renewed();
    let Some(live) = step.live.as_ref().filter(|_| may_pass).map(Live::object) else {
        return Err(error);
    };
    let defaults = handover::refused_defaults(&error, &live, step.body());
    let handover = Handover { defaults, ..usual_handover(step, &live) };
    let Some(left) = handover.emulate(&live, step.body()) else { return Err(error) };
    match rehearse(session, step, &left).await {
        Ok(outcome) => {
            step.changes = changes::between(&live, &outcome, step.object.secrecy);
            step.handover = Some(handover);
            Ok(Answer::Accepted)
        }
        Err(second) if second.is_invalid() && handover.of_deployers => Err(second),
        // A controller has just written the object.
        Err(second) if second.is_conflict() => {
            step.handover = Some(handover);
            Ok(Answer::Unanswered(second))
        }
        Err(_) => Err(error),
    }
}

fn usual_handover(step: &Step, live: &Value) -> Handover {
    let shared = step.may_delete() && !step.merges(live);
    Handover { of_deployers: step.takes_over(live), shared, defaults: Vec::new() }
}

/// The dry run of an apply cannot show what the handover before it removes. That of the expected
/// result tells whether it is valid, and which fields the server fills in again.
async fn rehearse(
    session: &Session<'_>,
    step: &Step<'_>,
    result: &Value,
) -> Result<Value, ApiError> {
    let (object, patch) =
        (&step.object, Patch::Json(json!([{"op": "replace", "path": "", "value": result}])));
    let options = ApplyOptions::new(FIELD_MANAGER).dry_run(true);
    Ok(session.client_of(object.manifest).patch(&object.target, &patch, &options).await?.object)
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
        let would_yield =
            |(rival, _): &(&str, &str)| fields::is_by_hand(rival) || fields::is_deployer(rival);
        let flag = match !step.is_ours() && rivals.iter().all(would_yield) {
            true => "--adopt",
            false => "--force-conflicts",
        };
        rejection.hint(format!(
            "leave the field out of the source, name it in `apply.ignore`, or take it with `{flag}`"
        ))
    } else if error.is_immutable() {
        rejection.hint("give the object a new name, or set `apply.force: true` to replace it")
    } else if let Some(name) = error.missing_namespace() {
        rejection
            .hint(format!("create the Namespace `{name}`, or apply a manifest that declares it"))
    } else {
        rejection
    }
}
