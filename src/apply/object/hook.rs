//! Helm's hooks, as their annotations describe them.

use serde_json::Value;

use super::argocd;
use super::marks::annotation;
use crate::apply::cluster::readiness::{Health, Readiness};

/// This annotation on a Job or Pod hook holds its event, and the hashes of itself and its release.
pub const STAMP: &str = "drench/hook";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HelmAction {
    Install,
    Upgrade,
}

impl HelmAction {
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
    /// The hook is a Job or a Pod, which is awaited, and which can run again only as a new object.
    pub runs: bool,
}

impl Hook {
    /// In the manifest of an Application, Argo CD's annotations count too.
    pub fn of(object: &Value, is_of_application: bool) -> Option<Self> {
        let words = |key| {
            let list = annotation(object, key)?.split(',');
            Some(list.map(|word| word.trim().to_lowercase()).collect::<Vec<_>>())
        };
        let is = |api_version: &str, kind: &str| {
            object["apiVersion"] == api_version && object["kind"] == kind
        };
        let for_argocd = is_of_application.then_some(object);
        let events = for_argocd.and_then(argocd::events).or_else(|| words("helm.sh/hook"))?;
        let of_helm = annotation(object, "helm.sh/hook-weight").and_then(|it| it.parse().ok());
        let mut policies = words("helm.sh/hook-delete-policy").unwrap_or_default();
        policies.extend(for_argocd.into_iter().flat_map(argocd::delete_policies));
        if policies.is_empty() {
            policies.push("before-hook-creation".into());
        }
        Some(Self {
            events,
            // Helm, too, takes a weight that is no integer as 0.
            weight: for_argocd.and_then(argocd::wave).or(of_helm).unwrap_or(0),
            policies,
            runs: is("batch/v1", "Job") || is("v1", "Pod"),
        })
    }

    pub fn is_for(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// The hooks of tests, deletions and rollbacks are never due.
    pub fn is_ever_due(&self) -> bool {
        let events =
            [HelmAction::Install, HelmAction::Upgrade].into_iter().flat_map(HelmAction::events);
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

pub fn stamp(object: &Value) -> Option<[&str; 3]> {
    annotation(object, STAMP)?.split(' ').collect::<Vec<_>>().try_into().ok()
}

#[derive(Clone, Copy, PartialEq)]
pub enum HookState {
    Running,
    Succeeded,
    Failed,
}

impl HookState {
    pub fn of(live: &Value) -> Self {
        match Health::for_hooks().judge(live) {
            Readiness::Ready => Self::Succeeded,
            Readiness::Failed(_) => Self::Failed,
            _ => Self::Running,
        }
    }
}
