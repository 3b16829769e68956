//! One declared object's place in a plan.

use serde_json::Value;

use super::changes::{self, Change};
use super::fields::Standing;
use super::live::Live;
use super::marks::Switch;
use super::order::{self, Stage};
use super::report::{Action, Line, Verdict};
use super::session::Session;
use super::wanted::Object;
use crate::cluster::ApiError;
use crate::diagnostic::Diagnostic;

#[derive(Clone)]
pub struct Step<'a> {
    pub object: Object<'a>,
    pub live: Option<Live>,
    /// Its layer and stage. Steps are sorted by it.
    pub slot: (usize, Stage),
    /// The Helm event that it runs for.
    pub event: Option<&'static str>,
    /// Whether it may be taken from whoever has it.
    pub adopts: bool,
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
    /// It is asked once these earlier steps are done.
    Waits(Vec<usize>),
    /// It is asked when its turn comes.
    Later(&'static str),
    /// The server could not say.
    Unanswered(ApiError),
    /// With the server's error, if it is the server that refuses.
    Rejected(Diagnostic, Option<ApiError>),
}

impl<'a> Step<'a> {
    pub fn new(session: &Session, object: Object<'a>, adopts: bool) -> Self {
        let slot =
            (session.manifests[object.manifest].layer, order::stage(object.target.resource()));
        let (live, event, action, changes, note) = Default::default();
        Self { object, live, slot, event, adopts, action, answer: Answer::Unasked, changes, note }
    }

    /// Decides all that can be decided without a dry run.
    pub fn meet(&mut self, live: Option<Live>) {
        (self.action, self.answer) = (Some(Action::Create), Answer::Unasked);
        (self.changes, self.note) = (Vec::new(), None);
        if let Some(live) = &live {
            self.compare(live);
        }
        self.live = live;
    }

    fn compare(&mut self, live: &Live) {
        let object = &self.object;
        if let Some(switch) = live.ignored_by {
            (self.action, self.answer) = (Some(Action::Skip), Answer::Needless);
            self.note = Some(format!("{switch} in the cluster"));
            return;
        }
        if live.is_terminating {
            self.answer = Answer::Later("waits until the old one has gone");
            return;
        }
        let is_renewed = self.is_renewed();
        if Switch::IF_NOT_PRESENT.is_on(&object.body) || (live.is_proven_equal() && !is_renewed) {
            (self.action, self.answer) = (None, Answer::Needless);
            return;
        }
        self.action = Some(if is_renewed { Action::Replace } else { Action::Update });
        match live.standing.holder() {
            None if live.standing == Standing::Ours => {}
            None if !self.adopts && self.is_transient() => {
                self.answer = self.not_ours_to_delete();
                return;
            }
            None => self.note = Some("it has no owner yet".into()),
            Some(whose) if self.adopts => self.note = Some(format!("adopted from {whose}")),
            Some(whose) => {
                let error = object.error(format!("conflict: {} belongs to {whose}", object.target));
                let hint = "pass `--adopt` to take it over, or remove it from the source";
                self.answer = Answer::Rejected(error.hint(hint), None);
                return;
            }
        }
        if !is_renewed {
            self.changes = changes::declared(&live.object(), &object.body, object.secrecy);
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

    pub fn not_ours_to_delete(&self) -> Answer {
        let target = &self.object.target;
        let message = format!("conflict: this would delete {target}, which drench did not make");
        let hint = "pass `--adopt` if that is meant, or give the object another name";
        Answer::Rejected(self.object.error(message).hint(hint), None)
    }

    pub fn writes(&self) -> bool {
        self.action.is_some_and(|action| action != Action::Skip)
    }

    pub fn is_ours(&self) -> bool {
        self.live.as_ref().is_none_or(|live| live.standing == Standing::Ours)
    }

    /// Whether the fields of the tool that deployed `live` become drench's.
    pub fn takes_over(&self, live: &Value) -> bool {
        self.adopts
            && !self.is_ours()
            && !Switch::MERGE.is_on(&self.object.body)
            && !Switch::MERGE.is_on(live)
    }

    pub fn rejection(&self) -> Option<Diagnostic> {
        match &self.answer {
            Answer::Rejected(error, _) => Some(error.clone()),
            _ => None,
        }
    }

    pub fn line(&self, session: &Session, steps: &[Step]) -> Option<Line> {
        let mut line = Line::new(self.action?, self.object.subject(session));
        (line.hook, line.changes) = (self.event, self.changes.clone());
        line.verdict = match &self.answer {
            Answer::Needless => None,
            Answer::Accepted => Some(Verdict::Accepted),
            Answer::Rejected(..) => Some(Verdict::Rejected),
            _ => Some(Verdict::NotSubmitted),
        };
        match &self.answer {
            Answer::Waits(others) => {
                line.waits_for =
                    others.iter().map(|at| steps[*at].object.subject(session)).collect();
            }
            Answer::Later(why) => line.notes.push((*why).into()),
            Answer::Unanswered(_) => line.notes.push("the server gave no verdict".into()),
            _ => {}
        }
        line.notes.extend(self.note.clone());
        Some(line)
    }
}
