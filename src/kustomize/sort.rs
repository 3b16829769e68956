//! The order of objects in kustomize's output.

use std::cmp::{Ordering, Reverse};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::manifest::{Gvk, Resource, split_api_version};
use crate::yaml::{At, Text};

/// Roughly, what must exist before what.
const FIRST: [&str; 22] = [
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
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SortOptions {
    order: Text,
    legacy_sort_options: Option<LegacyOptions>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LegacyOptions {
    order_first: Vec<Text>,
    order_last: Vec<Text>,
}

pub fn apply(resources: &mut [Resource], options: &At<SortOptions>) -> Result<()> {
    match (options.order.as_str(), &options.legacy_sort_options) {
        ("fifo", None) => {}
        ("legacy", None) => legacy(resources),
        ("legacy", Some(kinds)) => by_kind(resources, &kinds.order_first, &kinds.order_last),
        _ => {
            return Err(Diagnostic::error(options.origin, "invalid `sortOptions`").hint(
                "set `order` to `fifo` or `legacy`; only `legacy` takes `legacySortOptions`",
            ));
        }
    }
    Ok(())
}

pub fn legacy(resources: &mut [Resource]) {
    by_kind(resources, &FIRST, &LAST);
}

fn by_kind(resources: &mut [Resource], first: &[impl AsRef<str>], last: &[impl AsRef<str>]) {
    let early = first.iter().zip(-(first.len() as isize)..);
    let ranks: FxHashMap<&str, isize> = early
        .map(|(kind, rank)| (kind.as_ref(), rank))
        .chain(last.iter().map(AsRef::as_ref).zip(1..))
        .collect();
    resources.sort_by_cached_key(|resource| {
        let (kind, (group, version)) = (resource.kind(), split_api_version(resource.api_version()));
        let rank = ranks.get(kind).copied().unwrap_or(0);
        let leads = rank != 0 && kind == "Namespace" && group.is_empty();
        let place = [or(resource.namespace(), "~X"), "|", or(resource.name(), "~N")].concat();
        (rank, Reverse(leads), type_key(group, version, kind), place)
    });
}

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

fn type_key(group: &str, version: &str, kind: &str) -> String {
    [or(group, "~G"), "_", or(version, "~V"), "_", or(kind, "~K")].concat()
}

fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}
