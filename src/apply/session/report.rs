//! What a run has to say, as data. Only the command line turns it into output.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::apply::cluster::Target;
use crate::apply::object::changes::Change;
use crate::diagnostic::Diagnostic;

pub enum Event<'a> {
    /// What is planned for some objects. A line comes again after a deferred dry run.
    Planned(&'a [Line]),
    /// The write is made.
    Done(&'a Line),
    Progress(&'a str),
    Warning(&'a Diagnostic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    /// The object is deleted, and created again.
    Replace,
    Destroy,
    /// The object has left the source, and goes only with `--prune`.
    Orphan,
    /// The object has left the source, and is exempt from pruning.
    Keep,
    /// The object is in the source, and is not applied.
    Skip,
}

impl Action {
    /// The action's word in a plan, and its word once it is done.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Self::Create => ["create", "created"],
            Self::Update => ["update", "updated"],
            Self::Replace => ["replace", "replaced"],
            Self::Destroy => ["destroy", "destroyed"],
            Self::Orphan => ["orphan"; 2],
            Self::Keep => ["keep"; 2],
            Self::Skip => ["skip"; 2],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Accepted,
    NotSubmitted,
    Rejected,
}

/// An object, as JSON names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub manifest: String,
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Subject {
    pub fn new(manifest: &str, target: &Target) -> Self {
        Self {
            manifest: manifest.into(),
            api_version: target.resource().api_version().into(),
            kind: target.resource().kind().into(),
            namespace: target.namespace().into(),
            name: target.name().into(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub action: Action,
    #[serde(flatten)]
    pub subject: Subject,
    /// The Helm event for which the object runs as a hook.
    pub hook: Option<&'static str>,
    pub verdict: Option<Verdict>,
    pub waits_for: Vec<Subject>,
    pub notes: Vec<String>,
    /// Secret values are masked.
    pub changes: Vec<Change>,
}

impl Line {
    pub fn new(action: Action, subject: Subject) -> Self {
        let (waits_for, notes, changes) = Default::default();
        Self { action, subject, hook: None, verdict: None, waits_for, notes, changes }
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// One line, without the changes.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<7} {}{}", self.action.words()[0], self.subject, Remarks(self))
    }
}

/// All that a line says after the name of its object.
pub struct Remarks<'a>(pub &'a Line);

impl fmt::Display for Remarks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.0;
        f.write_str(match line.verdict {
            Some(Verdict::Accepted) => " [ACCEPTED]",
            Some(Verdict::NotSubmitted) => " [NOT SUBMITTED]",
            Some(Verdict::Rejected) => " [REJECTED]",
            None => "",
        })?;
        for (at, subject) in line.waits_for.iter().enumerate() {
            write!(f, "{} {subject}", if at == 0 { " waits for" } else { "," })?;
        }
        let hook = line.hook.map(|event| format!("{event} hook"));
        let notes: Vec<&str> = hook.iter().chain(&line.notes).map(String::as_str).collect();
        if notes.is_empty() { Ok(()) } else { write!(f, " ({})", notes.join("; ")) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Counts {
    pub add: usize,
    pub change: usize,
    pub destroy: usize,
}

impl Counts {
    pub fn of(actions: impl IntoIterator<Item = Action>) -> Self {
        let mut counts = Self::default();
        for action in actions {
            match action {
                Action::Create => counts.add += 1,
                Action::Update | Action::Replace => counts.change += 1,
                Action::Destroy | Action::Orphan => counts.destroy += 1,
                Action::Keep | Action::Skip => {}
            }
        }
        counts
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.add += other.add;
        self.change += other.change;
        self.destroy += other.destroy;
    }
}

/// How one manifest's part of a round has ended.
#[derive(Default)]
pub struct Outcome {
    pub manifest: usize,
    pub counts: Counts,
    /// How many of the manifest's writes undid drift.
    pub repaired: usize,
    pub errors: Vec<Diagnostic>,
    /// The manifest did not get its turn, because another has failed.
    pub is_held: bool,
    pub duration: Duration,
}

impl Outcome {
    pub fn new(manifest: usize) -> Self {
        Self { manifest, ..Self::default() }
    }

    pub fn has_succeeded(&self) -> bool {
        self.errors.is_empty() && !self.is_held
    }
}

/// Names the manifest in an error that names none.
pub fn blame(error: Diagnostic, manifest: &str) -> Diagnostic {
    match error.parts().manifests {
        [] => error.within(&[], &[manifest]),
        _ => error,
    }
}
