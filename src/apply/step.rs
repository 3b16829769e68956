//! One declared object's place in a plan.

use serde_json::Value;

use super::changes::{self, Change};
use super::fields::{self, Standing};
use super::handover::Handover;
use super::helm::Release;
use super::live::{Live, Sighting};
use super::marks::{self, Switch};
use super::order::{self, Slot};
use super::report::{Action, Line, Verdict};
use super::session::Session;
use super::sharing::{self, Replicas};
use super::supplies::Supplies;
use super::wanted::{Object, Provenance};
use crate::cluster::ApiError;
use crate::diagnostic::Diagnostic;

#[derive(Clone)]
pub struct Step<'a> {
    pub object: Object<'a>,
    pub live: Option<Live>,
    /// What is sent in place of the object's body, since it depends on the live one.
    fitted: Option<Value>,
    /// Steps are sorted by it.
    pub slot: Slot,
    /// The Helm event that it runs for.
    pub event: Option<&'static str>,
    /// Whether it may be taken from whoever has it.
    pub adopts: bool,
    /// Whether its declared fields may be taken from any manager.
    pub forces: bool,
    pub retakes_replicas: bool,
    /// What comes before the apply.
    pub handover: Option<Handover>,
    /// The Helm release that it is adopted from.
    pub release: Option<Release>,
    /// Its entry among the round's supplies.
    pub supply: Option<usize>,
    /// `None` if it is as declared.
    pub action: Option<Action>,
    pub answer: Answer,
    pub changes: Vec<Change>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// There is nothing to write, and so nothing to ask.
    Needless,
    Unasked,
    Accepted,
    /// It is asked once these supplies are made.
    Waits(Vec<usize>),
    /// It is asked when its turn comes.
    Later(&'static str),
    /// The live object could not be read. An earlier manifest may mend that.
    Unread(ApiError),
    /// The server could not say.
    Unanswered(ApiError),
    /// With the server's error, if it is the server that refuses.
    Rejected(Diagnostic, Option<ApiError>),
}

impl<'a> Step<'a> {
    pub fn new(session: &Session, object: Object<'a>, adopts: bool) -> Self {
        let (manifest, stage) = (object.manifest, order::stage(object.target.resource()));
        Self {
            object,
            live: None,
            fitted: None,
            slot: (session.board.graph.depths[manifest], stage),
            event: None,
            adopts,
            forces: session.policy.force_conflicts
                || session.manifests[manifest].settings.force_conflicts == Some(true),
            retakes_replicas: false,
            handover: None,
            release: None,
            supply: None,
            action: None,
            answer: Answer::Unasked,
            changes: Vec::new(),
            note: None,
        }
    }

    pub fn body(&self) -> &Value {
        self.fitted.as_ref().unwrap_or(&self.object.body)
    }

    pub fn sight(&mut self, session: &Session, sighting: Sighting) {
        let error = match sighting {
            Ok(live) => return self.meet(session, live),
            Err(error) => error,
        };
        self.action = Some(Action::Update);
        self.answer = match error.is_transient() {
            true => Answer::Unread(error),
            false => Answer::Rejected(self.cannot_read(&error), None),
        };
    }

    fn cannot_read(&self, error: &ApiError) -> Diagnostic {
        self.object.blame(error.diagnostic(format!("read {}", self.object.target)))
    }

    pub fn unread(&self) -> Option<Diagnostic> {
        let Answer::Unread(error) = &self.answer else { return None };
        Some(self.cannot_read(error))
    }

    /// Decides all that can be decided without a dry run.
    pub fn meet(&mut self, session: &Session, live: Option<Live>) {
        (self.action, self.answer) = (Some(Action::Create), Answer::Unasked);
        (self.changes, self.note, self.fitted, self.handover, self.release) = Default::default();
        self.live = live;
        if let Err(error) = self.compare(session) {
            self.answer = Answer::Rejected(error, None);
        }
    }

    /// A Job that has run for this release, and that its time to live has removed, is no drift.
    pub fn expire_if(&mut self, has_expired: bool) {
        if has_expired && self.object.hook.is_none() {
            (self.action, self.answer) = (None, Answer::Needless);
        }
    }

    fn compare(&mut self, session: &Session) -> Result<(), Diagnostic> {
        let (object, Some(live)) = (&self.object, &self.live) else { return Ok(()) };
        if let Some(switch) = live.ignored_by {
            (self.action, self.answer) = (Some(Action::Skip), Answer::Needless);
            self.note = Some(format!("{switch} in the cluster"));
            return Ok(());
        }
        if live.is_terminating {
            self.answer = Answer::Later("waits until the old one has gone");
            return Ok(());
        }
        let is_renewed = self.is_renewed();
        if (live.is_proven_equal() && !is_renewed) || Switch::IF_NOT_PRESENT.is_on(&object.body) {
            (self.action, self.answer) = (None, Answer::Needless);
            return Ok(());
        }
        self.action = Some(if is_renewed { Action::Replace } else { Action::Update });
        let stored = live.object();
        match live.standing.holder() {
            None if !self.may_delete() && self.is_transient() => {
                return Err(self.not_ours_to_delete());
            }
            None if live.standing == Standing::Ours => {}
            None if self.adopts => self.note = Some("adopted".into()),
            None => self.note = Some("it has no owner yet".into()),
            Some(whose) if self.adopts => {
                (self.note, self.release) =
                    (Some(format!("adopted from {whose}")), Release::of(&stored));
            }
            Some(whose) => return Err(self.conflict(session, &whose)),
        }
        if is_renewed {
            return Ok(());
        }
        let yields = !session.policy.force_conflicts;
        let mut fitted = sharing::fit(object, &stored, self.takes_over(&stored), yields);
        if !self.may_delete() {
            marks::put_found(&mut fitted);
        }
        self.retakes_replicas = sharing::replicas(object, &stored) == Replicas::Retaken;
        if fields::proves_equal(&fitted, &stored) {
            (self.action, self.answer) = (None, Answer::Needless);
        } else {
            self.changes = changes::declared(&stored, &fitted, object.secrecy);
        }
        self.fitted = Some(fitted).filter(|fitted| *fitted != *object.body);
        self.refuse_to_shrink(session, &stored)?;
        self.refuse_to_blank(session, &stored)
    }

    /// A successor has no other actors' fields yet. It starts as declared, at the autoscaler's count.
    pub fn start_anew(&mut self) {
        let live = self.live.as_ref().map(Live::object);
        let scaled = live.filter(|it| sharing::replicas(&self.object, it) == Replicas::Autoscaler);
        self.fitted = scaled.map(|live| {
            let mut body = Value::clone(&self.object.body);
            body["spec"]["replicas"] = live["spec"]["replicas"].clone();
            body
        });
    }

    /// A StatefulSet whose count leaves the source falls back to 1, and may delete the others' claims.
    fn refuse_to_shrink(&self, session: &Session, live: &Value) -> Result<(), Diagnostic> {
        let spec = &self.body()["spec"];
        let is_ours = |entry: &Value| !entry["fieldsV1"]["f:spec"]["f:replicas"].is_null();
        let deletes_claims = spec["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete"
            && spec["replicas"].is_null()
            && live["spec"]["replicas"].as_u64() > Some(1)
            && fields::our_entry(live).is_some_and(is_ours);
        if !deletes_claims || session.policy.allow_destructive {
            return Ok(());
        }
        let message =
            format!("without `replicas`, {} scales to 1 and loses claims", self.object.target);
        Err(self.object.error(message).hint("write the count that is meant"))
    }

    fn conflict(&self, session: &Session, whose: &str) -> Diagnostic {
        let error =
            self.object.error(format!("conflict: {} belongs to {whose}", self.object.target));
        let sibling = match self.live.as_ref().map(|live| &live.standing) {
            Some(Standing::Rival(owner)) => {
                owner.split_once('.').filter(|it| it.0 == session.source.index.project)
            }
            _ => None,
        };
        match sibling {
            Some((_, environment)) => error
                .note(format!("that is this project's environment `{environment}`"))
                .hint("is this the wrong cluster? Check the context, and guard it with `context_matches`"),
            None => error.hint("pass `--adopt` to take it over, or remove it from the source"),
        }
    }

    /// A provider that has lost a value looks the same as one that holds an empty one.
    fn refuse_to_blank(&self, session: &Session, live: &Value) -> Result<(), Diagnostic> {
        let is_provided = matches!(self.object.from, Provenance::Provider(_));
        let mut values = fields::children(&self.body()["data"]).filter(|_| is_provided);
        let is_lost = |(key, value): &(&String, &Value)| {
            *value == "" && live["data"][key].as_str().is_some_and(|old| !old.is_empty())
        };
        match values.find(is_lost).filter(|_| !session.policy.allow_destructive) {
            Some((key, _)) => Err(self
                .object
                .error(format!(
                    "the provider's empty value would erase `{key}` in {}",
                    self.object.target
                ))
                .hint("give it a value there, or pass `--allow-destructive` if that is meant")),
            None => Ok(()),
        }
    }

    /// Whether it is a hook that is deleted before it runs again.
    pub fn is_renewed(&self) -> bool {
        self.object.hook.as_ref().is_some_and(|hook| hook.replaces_the_last())
            && !order::holds_data(self.object.target.resource())
    }

    /// Whether it is a hook that the run deletes, before or after.
    fn is_transient(&self) -> bool {
        let goes_after = self.object.hook.as_ref().is_some_and(|hook| hook.goes_after(true));
        self.is_renewed() || (goes_after && !order::holds_data(self.object.target.resource()))
    }

    /// Whether drench made the live object, or is told to adopt it.
    pub fn may_delete(&self) -> bool {
        self.adopts || (self.is_ours() && !self.live.as_ref().is_some_and(|live| live.was_found))
    }

    pub fn not_ours_to_delete(&self) -> Diagnostic {
        let target = &self.object.target;
        let message = format!("conflict: this would delete {target}, which drench did not make");
        self.object
            .error(message)
            .hint("pass `--adopt` if that is meant, or give the object another name")
    }

    pub fn writes(&self) -> bool {
        self.action.is_some_and(|action| action != Action::Skip)
    }

    pub fn is_ours(&self) -> bool {
        self.live.as_ref().is_none_or(|live| live.standing == Standing::Ours)
    }

    /// Whether the fields of the tool that deployed `live` become drench's.
    pub fn takes_over(&self, live: &Value) -> bool {
        self.adopts && !self.is_ours() && !self.merges(live)
    }

    pub fn merges(&self, live: &Value) -> bool {
        Switch::MERGE.is_on(&self.object.body) || Switch::MERGE.is_on(live)
    }

    pub fn awaits(&self) -> &[usize] {
        if let Answer::Waits(supplies) = &self.answer { supplies } else { &[] }
    }

    pub fn rejection(&self) -> Option<Diagnostic> {
        match &self.answer {
            Answer::Rejected(error, _) => Some(error.clone()),
            _ => None,
        }
    }

    pub fn line(&self, session: &Session, supplies: &Supplies) -> Option<Line> {
        let mut line = Line::new(self.action?, self.object.subject(session));
        (line.hook, line.changes) = (self.event, self.changes.clone());
        line.verdict = match &self.answer {
            Answer::Needless => None,
            Answer::Accepted => Some(Verdict::Accepted),
            Answer::Rejected(..) => Some(Verdict::Rejected),
            _ => Some(Verdict::NotSubmitted),
        };
        line.waits_for = self.awaits().iter().map(|at| supplies.all[*at].subject.clone()).collect();
        match &self.answer {
            Answer::Later(why) => line.notes.push((*why).into()),
            Answer::Unread(_) => line.notes.push("it cannot be read yet".into()),
            Answer::Unanswered(_) => line.notes.push("the server gave no verdict".into()),
            _ => {}
        }
        line.notes.extend(self.note.clone());
        Some(line)
    }
}
