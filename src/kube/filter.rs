//! A `filter` of the project file, and the predicate that it stands for.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::kube::manifest::{Predicate, Resource, split_api_version};
use crate::yaml::{At, Node, Text, decode};

/// Which objects to keep: those that pass every field that is given.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterSpec {
    /// Filters that must all pass.
    pub all: Option<Vec<At<FilterSpec>>>,
    /// Filters of which one must pass.
    pub any: Option<Vec<At<FilterSpec>>>,
    /// A filter that must not pass.
    pub not: Option<Box<At<FilterSpec>>>,
    /// A kind, or a list of kinds.
    pub kind: Option<Node>,
    /// A name, or a list of names. A generated object's may lack the hash.
    pub name: Option<Node>,
    /// `apps/v1/Deployment`, `v1/Service` or `{group, version, kind}`; or a list of them.
    pub gvk: Option<Node>,
    /// A map of labels that must all be there, or one as `key=value`. An empty value is any.
    pub label: Option<Node>,
    /// Like `label`, for annotations.
    pub annotation: Option<Node>,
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
