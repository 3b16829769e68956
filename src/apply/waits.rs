//! Which dry runs must wait for a write of the same run, and asking the rest.

use rustc_hash::FxHashMap;

use super::order::{self, Stage};
use super::plan::Policy;
use super::report::Action;
use super::session::Session;
use super::step::{Answer, Step};
use super::wanted::{Support, defined_by};
use super::{ask, at_once};
use crate::cluster::{items_at, text_at};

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

/// The steps of Namespaces and CustomResourceDefinitions, by cluster and by what they bring.
pub struct Foundations {
    namespaces: FxHashMap<(usize, String), usize>,
    definitions: FxHashMap<(usize, String, String), usize>,
}

impl Foundations {
    pub fn of(session: &Session, steps: &[Step]) -> Self {
        let (mut namespaces, mut definitions) = (FxHashMap::default(), FxHashMap::default());
        for (at, Step { object, .. }) in steps.iter().enumerate() {
            let cluster = session.manifests[object.manifest].cluster;
            if order::is_namespace(object.target.resource()) {
                namespaces.insert((cluster, object.target.name().into()), at);
            } else if order::is_crd(object.target.resource()) {
                let (group, kind) = defined_by(&object.body);
                definitions.insert((cluster, group.into(), kind.into()), at);
            }
        }
        Self { namespaces, definitions }
    }

    /// The steps of its namespace and of its kind's definition.
    pub fn under(&self, session: &Session, step: &Step) -> [Option<usize>; 2] {
        let (target, cluster) =
            (&step.object.target, session.manifests[step.object.manifest].cluster);
        let kind = (cluster, target.resource().group().into(), target.resource().kind().into());
        let namespace = self.namespaces.get(&(cluster, target.namespace().into()));
        [namespace.copied(), self.definitions.get(&kind).copied()]
    }
}

/// Gets an answer for each step that is `Unasked`. The steps before `done` have been made.
pub async fn settle(session: &Session<'_>, policy: &Policy, steps: &mut [Step<'_>], done: usize) {
    let foundations = Foundations::of(session, steps);
    let unasked: Vec<usize> =
        (done..steps.len()).filter(|at| steps[*at].answer == Answer::Unasked).collect();
    // What waits for a foundation depends on whether that one changes.
    let is_foundation = |step: &Step| step.slot.1 == Stage::Foundations;
    ask_each(session, policy, steps, is_foundation).await;
    for &at in &unasked {
        let [namespace, definition] = foundations.under(session, &steps[at]);
        let is_new = |other: &usize| steps[*other].action == Some(Action::Create);
        let support = steps[at].object.support;
        let definition = definition.filter(|other| is_new(other) || support == Support::Defined);
        let missing = [namespace.filter(is_new), definition].into_iter().flatten();
        let missing: Vec<usize> = missing.filter(|other| (done..at).contains(other)).collect();
        if !missing.is_empty() {
            steps[at].answer = Answer::Waits(missing);
        } else if support != Support::Served {
            steps[at].answer = Answer::Later("waits until the server has its API");
        }
    }
    ask_each(session, policy, steps, |_| true).await;
    for at in unasked {
        let (step, earlier) = (&steps[at], done..at);
        let is_pending = |other: &usize| steps[*other].writes() && steps[*other].slot < step.slot;
        let [_, definition] = foundations.under(session, step);
        let definition = definition.filter(|other| earlier.contains(other) && is_pending(other));
        let mut causes: Vec<usize> = match &step.answer {
            // The verdict of the old schema is not the one that counts.
            Answer::Accepted => definition.into_iter().collect(),
            Answer::Rejected(_, Some(error)) | Answer::Unanswered(error) => {
                let words = error.to_string();
                let is_cause = |other: &usize| {
                    Some(*other) == definition || has_a_part(session, &steps[*other], step, &words)
                };
                earlier.rev().filter(is_pending).filter(is_cause).take(MOST_NAMED).collect()
            }
            _ => Vec::new(),
        };
        if !causes.is_empty() {
            causes.sort_unstable();
            steps[at].answer = Answer::Waits(causes);
        }
    }
}

async fn ask_each(
    session: &Session<'_>,
    policy: &Policy,
    steps: &mut [Step<'_>],
    is_due: impl Fn(&Step) -> bool,
) {
    let due = steps.iter_mut().filter(|step| step.answer == Answer::Unasked && is_due(step));
    at_once(due.map(|step| ask::ask(session, policy, step))).await;
}

/// Whether writing `earlier` may turn the server's `words` about `step` into a yes.
fn has_a_part(session: &Session, earlier: &Step, step: &Step, words: &str) -> bool {
    let (other, object) = (&earlier.object, &step.object);
    let (kind, name) = (other.target.resource().kind(), other.target.name());
    let [theirs, ours] = [other, object].map(|it| &session.manifests[it.manifest]);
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
                Clue::Webhook => {
                    let hooks = items_at(&other.body, "/webhooks");
                    hooks.iter().any(|hook| mentions(words, text_at(hook, "/name")))
                }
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
