//! The writes of a round that a dry run may have to wait for, in whichever manifest they are.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::operation::{DryRun, Operation};
use crate::apply::cluster::{Target, items_at, text_at};
use crate::apply::inventory::wanted::{Support, defined_by};
use crate::apply::object::order::{self, Slot, Stage};
use crate::apply::session::Session;
use crate::apply::session::options::Mode;
use crate::apply::session::report::{Action, Subject};

/// Writes go in order, so to wait for the last few is to wait for all.
const MOST_NAMED: usize = 3;

#[derive(Clone, Copy)]
enum Clue {
    /// The rejection also names the object.
    Named,
    /// The rejection names one of the object's webhooks.
    Webhook,
    /// The object is the rejected one's Namespace, or is in it.
    Nearby,
    Any,
}

/// The kinds that admission consults, each with a phrase of the rejections that it can cause.
const ADMISSION_INPUTS: [(&str, &str, Clue); 12] = [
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
pub enum WriteState {
    Pending,
    /// The object is written, or has turned out to need no write.
    Made,
    Failed,
}

pub struct Prerequisite {
    pub subject: Subject,
    pub manifest: usize,
    pub slot: Slot,
    pub target: Target,
    pub is_new: bool,
    webhooks: Vec<String>,
    pub state: Cell<WriteState>,
    /// The manifests whose dry runs wait for this write.
    pub awaited_by: RefCell<BTreeSet<usize>>,
}

impl Prerequisite {
    pub fn is_pending(&self) -> bool {
        self.state.get() == WriteState::Pending
    }
}

#[derive(Default)]
pub struct Prerequisites {
    pub all: Vec<Prerequisite>,
    /// The position of each Namespace, by cluster and name.
    namespaces: FxHashMap<(usize, String), usize>,
    /// The position of each CRD, by cluster, group and kind.
    definitions: FxHashMap<(usize, String, String), usize>,
}

impl Prerequisites {
    /// Enters the operation if it writes, or is for a Namespace or a CRD.
    pub fn enter(&mut self, session: &Session, op: &mut Operation) {
        let (object, at) = (&op.object, self.all.len());
        let cluster = session.manifests[object.manifest].cluster;
        if order::is_namespace(object.target.resource()) {
            self.namespaces.insert((cluster, object.target.name().into()), at);
        } else if order::is_crd(object.target.resource()) {
            let (group, kind) = defined_by(&object.body);
            self.definitions.insert((cluster, group.into(), kind.into()), at);
        } else if !op.writes() {
            return;
        }
        let webhooks = items_at(&object.body, "/webhooks").iter();
        self.all.push(Prerequisite {
            subject: object.subject(session),
            manifest: object.manifest,
            slot: op.slot,
            target: object.target.clone(),
            is_new: op.action == Some(Action::Create),
            webhooks: webhooks.map(|hook| text_at(hook, "/name").to_owned()).collect(),
            state: Cell::new(if op.writes() { WriteState::Pending } else { WriteState::Made }),
            awaited_by: RefCell::default(),
        });
        op.prerequisite = Some(at);
    }

    /// The positions of the object's Namespace and of its kind's CRD.
    pub fn holders_of(&self, session: &Session, op: &Operation) -> [Option<usize>; 2] {
        let (target, cluster) = (&op.object.target, session.manifests[op.object.manifest].cluster);
        let kind = (cluster, target.resource().group().into(), target.resource().kind().into());
        let namespace = self.namespaces.get(&(cluster, target.namespace().into()));
        [namespace.copied(), self.definitions.get(&kind).copied()]
    }

    /// The object's Namespace and CRD, where they must be written before any dry run can be made.
    pub fn missing_holders(&self, session: &Session, op: &Operation) -> Vec<usize> {
        let [namespace, definition] = self.holders_of(session, op);
        let is_undefined = op.object.support == Support::Defined;
        let namespace = namespace.filter(|at| self.all[*at].is_new);
        let definition = definition.filter(|at| self.all[*at].is_new || is_undefined);
        let missing = [namespace, definition].into_iter().flatten();
        missing.filter(|at| self.all[*at].is_pending()).collect()
    }

    /// Defers the dry run if the object's kind or Namespace is yet to come.
    pub fn defer_if_missing(&self, session: &Session, op: &mut Operation) {
        let missing = self.missing_holders(session, op);
        if !missing.is_empty() {
            self.wait_for(op, missing);
        } else if op.object.support != Support::Served {
            op.dry_run = DryRun::Deferred("waits until the server has its API");
        }
    }

    /// Defers the dry run if an earlier write may change its verdict.
    pub fn defer_if_affected(&self, session: &Session, op: &mut Operation) {
        if !matches!(op.dry_run, DryRun::Accepted | DryRun::Rejected(..) | DryRun::NoVerdict(_)) {
            return;
        }
        let is_earlier = |at: &usize| self.all[*at].is_pending() && self.all[*at].slot < op.slot;
        let definition = self.holders_of(session, op)[1].filter(is_earlier);
        let mut causes: Vec<usize> = match &op.dry_run {
            // The verdict of the old schema is not the one that counts. But a reconciler does not hold
            // back a valid object for another manifest, which may be stuck.
            DryRun::Accepted => {
                let is_own = |at: &usize| self.all[*at].manifest == op.object.manifest;
                definition
                    .filter(|at| session.mode == Mode::Once || is_own(at))
                    .into_iter()
                    .collect()
            }
            DryRun::Rejected(_, Some(error)) | DryRun::NoVerdict(error) => {
                let words = error.to_string();
                let is_cause = |at: &usize| {
                    Some(*at) == definition || may_cause(session, &self.all[*at], op, &words)
                };
                (0..self.all.len()).filter(is_earlier).filter(is_cause).collect()
            }
            _ => Vec::new(),
        };
        if !causes.is_empty() {
            causes.sort_by_key(|at| self.all[*at].slot);
            self.wait_for(op, causes.split_off(causes.len().saturating_sub(MOST_NAMED)));
        }
    }

    fn wait_for(&self, op: &mut Operation, causes: Vec<usize>) {
        for at in &causes {
            self.all[*at].awaited_by.borrow_mut().insert(op.object.manifest);
        }
        op.dry_run = DryRun::Blocked(causes);
    }

    /// Whether the dry run was blocked, and all that it waits for has been written or has failed.
    pub fn is_unblocked(&self, op: &Operation) -> bool {
        matches!(&op.dry_run, DryRun::Blocked(all) if all.iter().all(|at| !self.all[*at].is_pending()))
    }

    /// A Namespace or a definition that is missing moves up to the first manifest that needs it.
    pub fn hoist(&mut self, session: &Session, op: &Operation) {
        for at in self.missing_holders(session, op) {
            let slot = &mut self.all[at].slot;
            *slot = (*slot).min((op.slot.0, Stage::Foundations));
        }
    }
}

/// Whether `other`, as it is now, may be why the server said `words` about `op`.
fn may_cause(session: &Session, other: &Prerequisite, op: &Operation, words: &str) -> bool {
    let object = &op.object;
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
    ADMISSION_INPUTS.iter().any(fits)
        || (is_its_role && (words.contains("not found") || words.contains("attempting to grant")))
        || grants_rights
        || is_missed
}

fn mentions(words: &str, name: &str) -> bool {
    let names = words.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c));
    names.map(|word| word.trim_end_matches('.')).any(|word| !word.is_empty() && word == name)
}
