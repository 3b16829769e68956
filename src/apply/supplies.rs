//! The writes of a round that a dry run may have to wait for, in whichever manifest they are.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::order::{self, Slot, Stage};
use super::report::{Action, Subject};
use super::session::Session;
use super::step::{Answer, Step};
use super::wanted::{Support, defined_by};
use crate::cluster::{Target, items_at, text_at};

/// Steps go in order, so to wait for the last few is to wait for all.
const MOST_NAMED: usize = 3;

#[derive(Clone, Copy)]
enum Clue {
    /// The words also name it.
    Named,
    /// They name one of its webhooks.
    Webhook,
    /// It is the object's namespace, or is in it.
    Nearby,
    Any,
}

/// What admission consults, and the words of a rejection that it has a part in.
const CONSULTED: [(&str, &str, Clue); 12] = [
    ("ServiceAccount", "serviceaccount", Clue::Named),
    ("PriorityClass", "PriorityClass", Clue::Named),
    ("RuntimeClass", "RuntimeClass", Clue::Named),
    ("StorageClass", "storageclass", Clue::Any),
    ("ResourceQuota", "quota", Clue::Named),
    ("LimitRange", " per ", Clue::Nearby),
    ("LimitRange", "must specify", Clue::Nearby),
    ("Namespace", "PodSecurity", Clue::Nearby),
    ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicy", Clue::Named),
    ("ValidatingAdmissionPolicyBinding", "with binding", Clue::Named),
    ("ValidatingWebhookConfiguration", "webhook", Clue::Webhook),
    ("MutatingWebhookConfiguration", "webhook", Clue::Webhook),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Pending,
    /// It is written, or has turned out to need no write.
    Made,
    Failed,
}

pub struct Supply {
    pub subject: Subject,
    pub manifest: usize,
    pub slot: Slot,
    pub target: Target,
    pub is_new: bool,
    webhooks: Vec<String>,
    pub delivery: Cell<Delivery>,
    /// The manifests that have a step waiting for it.
    pub awaited_by: RefCell<BTreeSet<usize>>,
}

impl Supply {
    pub fn is_pending(&self) -> bool {
        self.delivery.get() == Delivery::Pending
    }
}

#[derive(Default)]
pub struct Supplies {
    pub all: Vec<Supply>,
    /// By cluster and name.
    namespaces: FxHashMap<(usize, String), usize>,
    /// By cluster, group and kind.
    definitions: FxHashMap<(usize, String, String), usize>,
}

impl Supplies {
    /// Enters the step if it writes, or is a Namespace or a definition.
    pub fn enter(&mut self, session: &Session, step: &mut Step) {
        let (object, at) = (&step.object, self.all.len());
        let cluster = session.manifests[object.manifest].cluster;
        if order::is_namespace(object.target.resource()) {
            self.namespaces.insert((cluster, object.target.name().into()), at);
        } else if order::is_crd(object.target.resource()) {
            let (group, kind) = defined_by(&object.body);
            self.definitions.insert((cluster, group.into(), kind.into()), at);
        } else if !step.writes() {
            return;
        }
        let webhooks = items_at(&object.body, "/webhooks").iter();
        self.all.push(Supply {
            subject: object.subject(session),
            manifest: object.manifest,
            slot: step.slot,
            target: object.target.clone(),
            is_new: step.action == Some(Action::Create),
            webhooks: webhooks.map(|hook| text_at(hook, "/name").to_owned()).collect(),
            delivery: Cell::new(if step.writes() { Delivery::Pending } else { Delivery::Made }),
            awaited_by: RefCell::default(),
        });
        step.supply = Some(at);
    }

    /// Those of the step's namespace and of its kind's definition.
    pub fn under(&self, session: &Session, step: &Step) -> [Option<usize>; 2] {
        let (target, cluster) =
            (&step.object.target, session.manifests[step.object.manifest].cluster);
        let kind = (cluster, target.resource().group().into(), target.resource().kind().into());
        let namespace = self.namespaces.get(&(cluster, target.namespace().into()));
        [namespace.copied(), self.definitions.get(&kind).copied()]
    }

    /// Those of the two without which the server cannot even be asked.
    pub fn missing_under(&self, session: &Session, step: &Step) -> Vec<usize> {
        let [namespace, definition] = self.under(session, step);
        let is_undefined = step.object.support == Support::Defined;
        let namespace = namespace.filter(|at| self.all[*at].is_new);
        let definition = definition.filter(|at| self.all[*at].is_new || is_undefined);
        let missing = [namespace, definition].into_iter().flatten();
        missing.filter(|at| self.all[*at].is_pending()).collect()
    }

    /// Puts the step off if its kind or its namespace is yet to come.
    pub fn postpone(&self, session: &Session, step: &mut Step) {
        let missing = self.missing_under(session, step);
        if !missing.is_empty() {
            self.wait_for(step, missing);
        } else if step.object.support != Support::Served {
            step.answer = Answer::Later("waits until the server has its API");
        }
    }

    /// Puts the step off if an earlier write may change the server's answer.
    pub fn reconsider(&self, session: &Session, step: &mut Step) {
        if !matches!(step.answer, Answer::Accepted | Answer::Rejected(..) | Answer::Unanswered(_)) {
            return;
        }
        let is_earlier = |at: &usize| self.all[*at].is_pending() && self.all[*at].slot < step.slot;
        let definition = self.under(session, step)[1].filter(is_earlier);
        let mut causes: Vec<usize> = match &step.answer {
            // The verdict of the old schema is not the one that counts.
            Answer::Accepted => definition.into_iter().collect(),
            Answer::Rejected(_, Some(error)) | Answer::Unanswered(error) => {
                let words = error.to_string();
                let is_cause = |at: &usize| {
                    Some(*at) == definition || has_a_part(session, &self.all[*at], step, &words)
                };
                (0..self.all.len()).filter(is_earlier).filter(is_cause).collect()
            }
            _ => Vec::new(),
        };
        if !causes.is_empty() {
            causes.sort_by_key(|at| self.all[*at].slot);
            self.wait_for(step, causes.split_off(causes.len().saturating_sub(MOST_NAMED)));
        }
    }

    fn wait_for(&self, step: &mut Step, causes: Vec<usize>) {
        for at in &causes {
            self.all[*at].awaited_by.borrow_mut().insert(step.object.manifest);
        }
        step.answer = Answer::Waits(causes);
    }

    /// Whether the step was put off, and all that it waits for has been made or has failed.
    pub fn have_freed(&self, step: &Step) -> bool {
        matches!(&step.answer, Answer::Waits(all) if all.iter().all(|at| !self.all[*at].is_pending()))
    }

    /// A Namespace or a definition that is missing moves up to the first manifest that needs it.
    pub fn hoist(&mut self, session: &Session, step: &Step) {
        for at in self.missing_under(session, step) {
            let slot = &mut self.all[at].slot;
            *slot = (*slot).min((step.slot.0, Stage::Foundations));
        }
    }
}

/// Whether writing `other` may turn the server's `words` about `step` into a yes.
fn has_a_part(session: &Session, other: &Supply, step: &Step, words: &str) -> bool {
    let object = &step.object;
    let (kind, name) = (other.target.resource().kind(), other.target.name());
    let [theirs, ours] = [other.manifest, object.manifest].map(|at| &session.manifests[at]);
    if theirs.cluster != ours.cluster {
        return false;
    }
    let namespace = object.target.namespace();
    let is_near = other.target.namespace().is_empty() || other.target.namespace() == namespace;
    let fits = |(wanted, phrase, clue): &(&str, &str, Clue)| {
        kind == *wanted
            && is_near
            && words.contains(phrase)
            && match clue {
                Clue::Named => mentions(words, name),
                Clue::Webhook => other.webhooks.iter().any(|name| mentions(words, name)),
                Clue::Nearby => other.target.namespace() == namespace || name == namespace,
                Clue::Any => true,
            }
    };
    let role = &object.body["roleRef"];
    let is_its_role = is_near && role["kind"] == kind && role["name"] == name;
    let grants_rights = other.target.resource().group() == "rbac.authorization.k8s.io"
        && other.manifest != object.manifest
        && words.contains("system:serviceaccount:");
    // A webhook or a policy can look up anything, and says what it missed.
    let is_missed = (words.contains("denied the request") || words.contains("denied request"))
        && ![object.target.name(), namespace].contains(&name)
        && mentions(words, name);
    CONSULTED.iter().any(fits)
        || (is_its_role && (words.contains("not found") || words.contains("attempting to grant")))
        || grants_rights
        || is_missed
}

fn mentions(words: &str, name: &str) -> bool {
    let names = words.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c));
    names.map(|word| word.trim_end_matches('.')).any(|word| !word.is_empty() && word == name)
}
