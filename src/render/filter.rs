//! Turns a `filter` into a predicate.

use serde::Deserialize;

use super::file::{decode, expanded};
use super::overlay_file::FilterSpec;
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::template::Scope;
use crate::kube::manifest::{Predicate, Resource, split_api_version};
use crate::yaml::{At, Kept, Node, Text};

pub fn predicate(filter: &Kept<At<FilterSpec>>, scope: &Scope) -> Result<Predicate> {
    build(&*expanded(filter, scope)?)
}

pub fn build(spec: &At<FilterSpec>) -> Result<Predicate> {
    let each =
        |filters: &Vec<At<FilterSpec>>| filters.iter().map(build).collect::<Result<Vec<_>>>();
    let parts = [
        spec.all.as_ref().map(|all| each(all).map(Predicate::all)),
        spec.any.as_ref().map(|any| each(any).map(Predicate::any)),
        spec.not.as_ref().map(|not| build(not).map(|inner| !inner)),
        spec.kind.as_ref().map(|kinds| one_of(kinds, kind)),
        spec.name.as_ref().map(|names| one_of(names, name)),
        spec.gvk.as_ref().map(|types| one_of(types, gvk)),
        spec.label
            .as_ref()
            .map(|labels| check_label(labels).and_then(|()| pairs(labels, Predicate::label))),
        spec.annotation.as_ref().map(|annotations| pairs(annotations, Predicate::annotation)),
    ];
    if parts.iter().all(Option::is_none) {
        return Err(Diagnostic::error(spec.origin, "the filter is empty")
            .hint("say what to keep, as in `kind: Service` or `not: {kind: Secret}`"));
    }
    Ok(Predicate::all(parts.into_iter().flatten().collect::<Result<Vec<_>>>()?))
}

fn one_of(node: &Node, single: fn(&Node) -> Result<Predicate>) -> Result<Predicate> {
    match node.as_seq() {
        Some(items) => Ok(Predicate::any(items.iter().map(single).collect::<Result<Vec<_>>>()?)),
        None => single(node),
    }
}

/// What nothing can match is refused, since under `not` it would silently keep everything.
fn kind(node: &Node) -> Result<Predicate> {
    let kind: Text = decode(node)?;
    if !kind.starts_with(|c: char| c.is_ascii_uppercase())
        || !kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    {
        return Err(Diagnostic::error(node.origin, "this is not a kind").hint(
            "write it as objects do, as in `ConfigMap` or `[ConfigMap, Secret]`; `gvk` takes a group",
        ));
    }
    Ok(Predicate::kind(&kind))
}

fn name(node: &Node) -> Result<Predicate> {
    let name: Text = decode(node)?;
    if name.contains(['*', '?', '|', ',']) {
        return Err(Diagnostic::error(node.origin, "a filter's `name` is not a pattern")
            .hint("write one whole name, or a list such as `[web, db]`"));
    }
    Ok(Predicate::new(move |resource: &Resource| is_named(resource, &name)))
}

/// A generator's hash changes with the data, so a name may leave it out.
pub fn is_named(resource: &Resource, name: &str) -> bool {
    resource.name() == name || stable_name(resource) == name
}

/// The name without a generator's hash.
pub fn stable_name(resource: &Resource) -> &str {
    let unhashed = resource.name().rsplit_once('-').filter(|_| resource.lineage.hashed);
    unhashed.map_or(resource.name(), |(stem, _)| stem)
}

fn gvk(node: &Node) -> Result<Predicate> {
    #[derive(Deserialize)]
    struct Parts {
        #[serde(default)]
        group: Text,
        #[serde(default)]
        version: Text,
        kind: Text,
    }
    if node.as_map().is_some() {
        let Parts { group, version, kind } = decode(node)?;
        return Ok(Predicate::gvk(&group, &version, &kind));
    }
    let (api_version, kind) = node.text().rsplit_once('/').unwrap_or_default();
    match split_api_version(api_version) {
        (group, version)
            if version
                .strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
                && !version.contains('/')
                && !kind.is_empty() =>
        {
            Ok(Predicate::gvk(group, version, kind))
        }
        _ => Err(Diagnostic::error(node.origin, "this is not a group, version and kind").hint(
            "write `apps/v1/Deployment`, `v1/Service`, or `{group: apps, kind: Deployment}`",
        )),
    }
}

fn not_one_pair(node: &Node) -> Diagnostic {
    Diagnostic::error(node.origin, "this is not one `key=value` or `key`")
        .hint("a filter takes no selectors: write a map for several, and `not` or `any` around it")
}

/// Unlike an annotation's value, a label's cannot hold the marks of a selector.
fn check_label(node: &Node) -> Result<()> {
    match node.text().split_once('=') {
        Some((_, value)) if value.contains(['=', ',']) => Err(not_one_pair(node)),
        _ => Ok(()),
    }
}

fn pairs(node: &Node, has: fn(&str, &str) -> Predicate) -> Result<Predicate> {
    if node.as_scalar().is_some() {
        let (key, value) = node.text().split_once('=').unwrap_or((node.text(), ""));
        let key = key.trim();
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
            return Err(not_one_pair(node));
        }
        return Ok(has(key, value.trim()));
    }
    let pairs: std::collections::BTreeMap<Text, Text> = decode(node)?;
    Ok(Predicate::all(pairs.iter().map(|(key, value)| has(key, value))))
}
