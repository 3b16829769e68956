//! The `matrix` and `merge` generators, which combine others.

use std::collections::hash_map;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::super::parameters::{Parameter, Parameters};
use super::super::template::Scope;
use super::kind::Kind;
use super::run::{Generators, Sink};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engines::helm::values::to_json;
use crate::yaml::{At, Entry, Node, Text};

/// From this release on, a matrix leaves the `values` of its second generator to that generator.
const VALUES_WAIT: [u64; 3] = [3, 4, 0];
/// From this one on, it fills in those that need only its first generator's parameters.
const VALUES_RESOLVE: [u64; 3] = [3, 4, 4];

#[derive(Deserialize)]
struct Matrix {
    generators: At<Vec<Node>>,
    #[serde(rename = "template")]
    _template: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Merge {
    generators: At<Vec<Node>>,
    merge_keys: At<Vec<Text>>,
    #[serde(rename = "template")]
    _template: Option<IgnoredAny>,
}

impl Generators<'_> {
    pub(super) fn matrix(&self, generator: &Node, depth: usize, sink: &mut Sink) -> Result<()> {
        let Matrix { generators, .. } = self.findings.decode(generator)?;
        let [first, second] = &generators[..] else {
            return Err(Diagnostic::error(generators.origin, "a `matrix` takes two generators")
                .hint("for more, make one of the two a `matrix` itself"));
        };
        let firsts = self.child(first, &self.selector(first)?, depth + 1)?;
        if firsts.is_empty() {
            return Ok(());
        }
        // Argo CD reads the second's own selector before it fills in any parameter.
        let selector = self.selector(second)?;
        for left in firsts {
            let rights = match left.is_empty() {
                true => Ok(second.clone()),
                false => self.filled_entry(second, &self.templates.with(&left)),
            };
            let rights = rights.and_then(|second| self.child(&second, &selector, depth + 1));
            for right in
                rights.map_err(|error| error.related(left.origin, "with these parameters"))?
            {
                sink.push(self.pair(&left, right)?)?;
            }
        }
        Ok(())
    }

    fn pair(&self, left: &Parameters, mut right: Parameters) -> Result<Parameters> {
        if !self.templates.is_flat() {
            right.override_deeply(left)?;
            return Ok(right);
        }
        let mut both = Parameters::new(right.origin);
        for (key, value) in right.iter().chain(left.iter()) {
            if let Some(other) = both.get(key).filter(|other| other.to_text() != value.to_text()) {
                let message = format!("the generators of a `matrix` give `{key}` two values");
                return Err(Diagnostic::error(other.origin(), message)
                    .related(value.origin(), "the other")
                    .hint("rename one; a `git` generator takes a `pathParamPrefix`"));
            }
            both.insert(key.clone(), value.as_text());
        }
        Ok(both)
    }

    /// An entry of a list of generators, with the parameters of `scope` filled in.
    fn filled_entry(&self, entry: &Node, scope: &Scope) -> Result<Node> {
        with_fields(entry, |name, generator| match Kind::named(name) {
            None | Some(Kind::List) => scope.tree(generator),
            Some(kind) => with_fields(generator, |field, value| match (kind, field) {
                (Kind::Matrix | Kind::Merge, "generators") => {
                    let filled = value.with_children(|it| self.filled_entry(it, scope).map(Some));
                    Ok(filled?.unwrap_or_else(|| value.clone()))
                }
                (Kind::Matrix | Kind::Merge, "template") => Ok(value.clone()),
                (_, "values") => self.filled_values(value, scope),
                _ => scope.tree(value),
            }),
        })
    }

    fn filled_values(&self, values: &Node, scope: &Scope) -> Result<Node> {
        match self.settings.version.unwrap_or(VALUES_RESOLVE) {
            version if version < VALUES_WAIT => scope.tree(values),
            version if version < VALUES_RESOLVE => Ok(values.clone()),
            _ => with_fields(values, |_, value| {
                if !value.text().contains("{{") {
                    return Ok(value.clone());
                }
                let text = scope.text_if_known(&At::new(value.text().into(), value.origin))?;
                Ok(Node::string(text.value, text.origin))
            }),
        }
    }

    /// Argo CD gives the sets in no fixed order; here it is that of the first generator.
    pub(super) fn merge(&self, generator: &Node, depth: usize, sink: &mut Sink) -> Result<()> {
        let Merge { generators, merge_keys, .. } = self.findings.decode(generator)?;
        let [first, others @ ..] = &generators[..] else { return Err(too_few(&generators)) };
        if others.is_empty() {
            return Err(too_few(&generators));
        }
        if merge_keys.is_empty() {
            return Err(Diagnostic::error(merge_keys.origin, "a `merge` needs `mergeKeys`")
                .hint("name the parameters that tell its sets apart"));
        }
        let sets_of = |entry| self.child(entry, &self.selector(entry)?, depth + 1);
        let mut sets = sets_of(first)?;
        let positions = by_keys(&sets, &merge_keys)?;
        for entry in others {
            let overrides = sets_of(entry)?;
            let mut pairs = Vec::from_iter(by_keys(&overrides, &merge_keys)?);
            pairs.sort_by_key(|(_, at)| *at);
            for (keys, at) in pairs {
                let Some(set) = positions.get(&keys).map(|at| &mut sets[*at]) else { continue };
                match self.templates.is_flat() {
                    true => overrides[at]
                        .iter()
                        .for_each(|(key, it)| set.insert(key.clone(), it.clone())),
                    false => set.override_deeply(&overrides[at])?,
                }
            }
        }
        sets.into_iter().try_for_each(|set| sink.push(set))
    }
}

fn too_few(generators: &At<Vec<Node>>) -> Diagnostic {
    Diagnostic::error(generators.origin, "a `merge` takes two or more generators")
        .hint("add the one that overrides the first")
}

/// The position of each set, by what it has under `keys`. A missing key counts as null.
fn by_keys(sets: &[Parameters], keys: &[Text]) -> Result<FxHashMap<String, usize>> {
    let mut positions = FxHashMap::default();
    for (at, set) in sets.iter().enumerate() {
        let value = |key| to_json(&set.get(key).map(Parameter::to_value).unwrap_or_default());
        match positions.entry(serde_json::Value::from_iter(keys.iter().map(value)).to_string()) {
            hash_map::Entry::Vacant(slot) => drop(slot.insert(at)),
            hash_map::Entry::Occupied(first) => {
                let message = format!("two sets of parameters agree in {}", listing(keys, 8));
                return Err(Diagnostic::error(set.origin, message)
                    .related(sets[*first.get()].origin, "the other")
                    .hint("name in `mergeKeys` top-level parameters that tell them apart"));
            }
        }
    }
    Ok(positions)
}

/// A map with each value as `rewrite` gives it. Anything else is left for its reader to refuse.
fn with_fields(map: &Node, rewrite: impl Fn(&str, &Node) -> Result<Node>) -> Result<Node> {
    let Some(fields) = map.as_map() else { return Ok(map.clone()) };
    let field =
        |it: &Entry| Ok(Entry { key: it.key.clone(), value: rewrite(&it.key.text, &it.value)? });
    Ok(Node::map(fields.iter().map(field).collect::<Result<_>>()?, map.origin))
}
