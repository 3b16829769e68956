//! The patches with which a Kustomization treats a tree's objects as Helm or kubectl would.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::losses::{Loss, Losses};
use super::object::text_at;
use super::unit::{HELM_HOOK, Unit};

/// A Job cannot be changed, so Flux must replace it; and it would create again, for ever, one that
/// a TTL has removed.
const REPLACEABLE: &str = "\
apiVersion: batch/v1
kind: Job
metadata:
  name: hook
  annotations:
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  ttlSecondsAfterFinished: null
";
/// Beside a target, a patch's own kind and name do not count.
const NEVER_PRUNED: &str = "\
apiVersion: v1
kind: Any
metadata:
  name: kept
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
";
const IN_DEFAULT: &str = "- {op: add, path: /metadata/namespace, value: default}\n";
pub const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
/// Helm never deletes those of `crds/` and `createNamespace`, and much else goes with each.
const OUTLIVE_RELEASES: [&str; 2] = ["CustomResourceDefinition", "Namespace"];

/// The hook patch is always there, so that a chart can gain a hook without a new export.
pub fn of(unit: &Unit, losses: &mut Losses) -> Vec<Json> {
    let hooks = json!({"group": "batch", "kind": "Job", "annotationSelector": HELM_HOOK});
    let mut patches = vec![(hooks, REPLACEABLE)];
    if unit.has_mark(RESOURCE_POLICY) {
        let kept = json!({"annotationSelector": format!("{RESOURCE_POLICY}=keep")});
        patches.push((kept, NEVER_PRUNED));
    }
    if matches!(unit.replaced(), Some(["HelmRelease", ..]))
        && unit.objects().any(|object| OUTLIVE_RELEASES.contains(&object.kind()))
    {
        patches.push((json!({"kind": OUTLIVE_RELEASES.join("|")}), NEVER_PRUNED));
    }
    // Flux fails on an object with no namespace, which a patch's target counts as in `default`.
    let kinds: BTreeSet<&str> =
        unit.without_namespace().map(|file| file.entry.kind.as_str()).collect();
    if !kinds.is_empty() && text_at(&unit.delivery.flux, &["spec", "targetNamespace"]).is_empty() {
        losses.note(Loss::NoNamespace, unit);
        let without_namespace =
            json!({"kind": Vec::from_iter(kinds).join("|"), "namespace": "default"});
        patches.push((without_namespace, IN_DEFAULT));
    }
    patches.into_iter().map(|(target, patch)| json!({"target": target, "patch": patch})).collect()
}
