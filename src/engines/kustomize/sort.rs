//! The order of objects in kustomize's output.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::kube::manifest::order::{FIRST, LAST, or, type_key};
use crate::kube::manifest::{Resource, split_api_version};
use crate::yaml::{At, Text};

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
