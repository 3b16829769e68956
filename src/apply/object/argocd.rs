//! What the annotations of Argo CD say of an Application's objects, in the terms of Helm's hooks.

use serde_json::Value;

use super::marks::annotation;

const HOOK: &str = "argocd.argoproj.io/hook";
const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
const WAVE: &str = "argocd.argoproj.io/sync-wave";

fn words<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    annotation(object, key).into_iter().flat_map(|list| list.split(',')).map(str::trim)
}

/// Helm's events for the object's phases, which take the place of its own. `None` if it has no phase.
pub fn events(object: &Value) -> Option<Vec<String>> {
    let of_phase = |phase| match phase {
        "PreSync" => Some(&["pre-install", "pre-upgrade"][..]),
        "Sync" | "PostSync" => Some(&["post-install", "post-upgrade"][..]),
        "Skip" | "SyncFail" | "PreDelete" | "PostDelete" => Some(&[][..]),
        _ => None,
    };
    let phases: Vec<_> = words(object, HOOK).filter_map(of_phase).collect();
    (!phases.is_empty()).then(|| phases.concat().into_iter().map(str::to_owned).collect())
}

pub fn delete_policies(object: &Value) -> impl Iterator<Item = String> {
    words(object, DELETE_POLICY).filter_map(|policy| match policy {
        "BeforeHookCreation" => Some("before-hook-creation".into()),
        "HookSucceeded" => Some("hook-succeeded".into()),
        "HookFailed" => Some("hook-failed".into()),
        _ => None,
    })
}

pub fn wave(object: &Value) -> Option<i64> {
    annotation(object, WAVE)?.trim().parse().ok()
}

/// What Argo CD would do with the object, and the applier does not.
pub fn loss(object: &Value) -> Option<&'static str> {
    let has = |phase| words(object, HOOK).any(|own| own == phase);
    let of_helm = || words(object, "helm.sh/hook");
    let is_for_deletion = events(object).is_none() && of_helm().any(|it| it.ends_with("-delete"));
    if has("PreDelete") || has("PostDelete") || is_for_deletion {
        Some("hooks for the deletion of an Application are never run")
    } else if has("SyncFail") {
        Some("`SyncFail` hooks are never run")
    } else if has("Sync") {
        Some("`Sync` hooks run after the other objects, and not among them")
    } else if events(object).is_none()
        && of_helm().next().is_none()
        && wave(object).is_some_and(|it| it != 0)
    {
        Some("sync waves order only hooks, so the other objects are applied by kind")
    } else {
        None
    }
}
