//! kustomize's order of types.

use std::cmp::Ordering;

use super::Gvk;

/// The kinds that come first, roughly in the order in which they must exist.
pub const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
pub const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// The default order of types, which also orders field specs.
pub fn compare_types(a: &Gvk, b: &Gvk) -> Ordering {
    let key = |Gvk { group, version, kind }: &Gvk| {
        let is_it = |listed: &&str| kind == *listed;
        let rank = FIRST
            .iter()
            .position(is_it)
            .unwrap_or_else(|| FIRST.len() + LAST.iter().position(is_it).map_or(0, |at| at + 1));
        (rank, type_key(group, version, kind))
    };
    if a == b { Ordering::Equal } else { key(a).cmp(&key(b)) }
}

pub fn type_key(group: &str, version: &str, kind: &str) -> String {
    [or(group, "~G"), "_", or(version, "~V"), "_", or(kind, "~K")].concat()
}

pub fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}
