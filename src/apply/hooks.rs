//! Helm's hooks, as their annotations describe them, and when they are due.

use serde_json::Value;

use super::marks::annotation;
use super::order::Stage;
use super::plan::{self, Wanted};
use super::report::Action;
use super::session::Session;
use super::state::State;
use super::step::Step;
use super::wanted::Provenance;
use super::write::Written;
use super::{fields, live};
use crate::cluster::Target;
use crate::cluster::readiness::{Health, Readiness};
use crate::diagnostic::Result;

/// On a Job or Pod that is a hook: its event, and the hashes of itself and of its release.
const STAMP: &str = "drench/hook";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    Install,
    Upgrade,
}

impl Occasion {
    /// The events before and after the ordinary objects.
    pub fn events(self) -> [&'static str; 2] {
        match self {
            Self::Install => ["pre-install", "post-install"],
            Self::Upgrade => ["pre-upgrade", "post-upgrade"],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hook {
    events: Vec<String>,
    pub weight: i64,
    policies: Vec<String>,
    /// A Job or a Pod, which is awaited, and which can run again only as a new object.
    pub runs: bool,
}

impl Hook {
    pub fn of(object: &Value) -> Option<Self> {
        let words = |key| {
            let list = annotation(object, key)?.split(',');
            Some(list.map(|word| word.trim().to_lowercase()).collect::<Vec<_>>())
        };
        let is = |api_version: &str, kind: &str| {
            object["apiVersion"] == api_version && object["kind"] == kind
        };
        Some(Self {
            events: words("helm.sh/hook")?,
            // Helm, too, takes a weight that is no integer as 0.
            weight: annotation(object, "helm.sh/hook-weight")
                .and_then(|weight| weight.parse().ok())
                .unwrap_or(0),
            policies: words("helm.sh/hook-delete-policy")
                .unwrap_or_else(|| vec!["before-hook-creation".into()]),
            runs: is("batch/v1", "Job") || is("v1", "Pod"),
        })
    }

    pub fn is_for(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// False for the hooks of tests, deletions and rollbacks.
    pub fn is_ever_due(&self) -> bool {
        let events = [Occasion::Install, Occasion::Upgrade].into_iter().flat_map(Occasion::events);
        events.into_iter().any(|event| self.is_for(event))
    }

    pub fn replaces_the_last(&self) -> bool {
        self.runs || self.has_policy("before-hook-creation")
    }

    pub fn goes_after(&self, success: bool) -> bool {
        self.has_policy(if success { "hook-succeeded" } else { "hook-failed" })
    }

    fn has_policy(&self, policy: &str) -> bool {
        self.policies.iter().any(|own| own == policy)
    }
}

/// Leaves of the manifest's hooks those that are due, each at its place.
pub async fn schedule(session: &Session<'_>, state: Option<&State>, wanted: &mut Wanted<'_>) {
    let mut hooks: Vec<Step> =
        wanted.steps.extract_if(.., |step| step.object.hook.is_some()).collect();
    if hooks.is_empty() {
        return;
    }
    hooks.sort_by_cached_key(|Step { object, slot, .. }| {
        (object.hook.as_ref().map(|hook| hook.weight), object.target.name().to_owned(), slot.1)
    });
    let release = wanted.record.public_hash();
    let mut own = wanted.steps.iter().filter(|step| step.slot.1 != Stage::Foundations);
    let by_objects = match own.any(|step| step.action != Some(Action::Create)) {
        true => Occasion::Upgrade,
        false => Occasion::Install,
    };
    let occasion = match state.map(|state| state.get(session.manifests[wanted.manifest].name())) {
        Some(Some(_)) if wanted.is_released => None,
        Some(Some(record)) if record.is_being_installed() => Some(Occasion::Install),
        Some(Some(_)) => Some(Occasion::Upgrade),
        Some(None) => Some(by_objects),
        None => {
            let doubts = wanted.steps.iter_mut().filter(|step| step.action == Some(Action::Update));
            plan::ask_each(session, doubts).await;
            without_state(wanted, &hooks, by_objects, &release)
        }
    };
    let Some(occasion) = occasion else { return };
    wanted.installs = occasion == Occasion::Install;
    let stages: [fn(usize) -> Stage; 2] = [Stage::HookBefore, Stage::HookAfter];
    for (event, stage) in occasion.events().into_iter().zip(stages) {
        let is_due = |step: &&Step| step.object.hook.as_ref().is_some_and(|it| it.is_for(event));
        for (at, mut step) in hooks.iter().filter(is_due).cloned().enumerate() {
            (step.slot.1, step.event) = (stage(at), Some(event));
            if runs(&step) {
                let stamp = format!("{event} {} {release}", own_hash(&step));
                step.object.body.to_mut()["metadata"]["annotations"][STAMP] = stamp.into();
            }
            wanted.steps.push(step);
        }
    }
}

/// The cluster has to tell: by what the manifest would change, and by the hooks that are still there.
fn without_state(
    wanted: &Wanted,
    hooks: &[Step],
    by_objects: Occasion,
    release: &str,
) -> Option<Occasion> {
    let (mut is_due, mut has_run) = (wanted.steps.iter().any(Step::writes), false);
    for (step, live) in hooks.iter().filter_map(|step| Some((step, step.live.as_ref()?.object()))) {
        has_run = true;
        let Some([event, _, last]) = stamp(&live) else { continue };
        if last == release && Course::of(&live) != Course::Succeeded {
            return Some(if event.ends_with("install") {
                Occasion::Install
            } else {
                Occasion::Upgrade
            });
        }
        let is_for = |event| step.object.hook.as_ref().is_some_and(|hook| hook.is_for(event));
        is_due |= last != release && Occasion::Upgrade.events().into_iter().any(is_for);
    }
    match wanted.steps.is_empty() {
        true if !has_run => Some(Occasion::Install),
        true => is_due.then_some(Occasion::Upgrade),
        false => is_due.then_some(by_objects),
    }
}

fn runs(step: &Step) -> bool {
    step.object.hook.as_ref().is_some_and(|hook| hook.runs)
}

fn own_hash<'s>(step: &'s Step) -> &'s str {
    match step.object.from {
        Provenance::File(file) if !file.entry.sensitive => {
            file.entry.content_hash.get(..16).unwrap_or("-")
        }
        _ => "-",
    }
}

fn stamp(object: &Value) -> Option<[&str; 3]> {
    annotation(object, STAMP)?.split(' ').collect::<Vec<_>>().try_into().ok()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Course {
    Running,
    Succeeded,
    Failed,
}

impl Course {
    fn of(live: &Value) -> Self {
        match Health::for_hooks().judge(live) {
            Readiness::Ready => Self::Succeeded,
            Readiness::Failed(_) => Self::Failed,
            _ => Self::Running,
        }
    }
}

pub struct LastRun {
    pub written: Written,
    pub course: Course,
    pub is_for_this_release: bool,
}

/// The step's Job or Pod as it is now, unless the source has changed it since it was started.
pub async fn last_run(session: &Session<'_>, step: &Step<'_>) -> Result<Option<LastRun>> {
    if !runs(step) {
        return Ok(None);
    }
    let live = live::read(session, step.object.manifest, &step.object.target).await?;
    let is_same = |live: &Value| {
        fields::is_provably_ours(live, &session.source.owner)
            && live["metadata"]["deletionTimestamp"].is_null()
            && stamp(live).is_none_or(|[_, own, _]| own == own_hash(step))
    };
    Ok(live.filter(is_same).map(|live| LastRun {
        written: Written::of(&live),
        course: Course::of(&live),
        is_for_this_release: stamp(&live) == stamp(&step.object.body),
    }))
}

/// Those of the manifest's due hooks that are unchanged, and have yet to end.
pub async fn running(session: &Session<'_>, wanted: &Wanted<'_>) -> Result<Vec<(Target, Written)>> {
    let mut found: Vec<(Target, Written)> = Vec::new();
    for step in wanted.steps.iter().filter(|step| step.event.is_some()) {
        let last = last_run(session, step).await?.filter(|last| last.course == Course::Running);
        let is_new = found.iter().all(|(target, _)| *target != step.object.target);
        found
            .extend(last.filter(|_| is_new).map(|last| (step.object.target.clone(), last.written)));
    }
    Ok(found)
}
