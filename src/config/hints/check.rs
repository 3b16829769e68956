//! Checks vars against hints. A message names the var and the rule, and never the value.

use std::sync::Arc;

use jsonschema::error::{TypeKind, ValidationErrorKind as Broken};
use jsonschema::{JsonType, ValidationError};
use serde_json::Value as Json;

use super::model::{Demand, Hints, Var, has_expression};
use super::pointer::{Reached, descend, steps};
use crate::config::vars::{OVERRIDES, mask_credential, to_json};
use crate::diagnostic::{Diagnostic, Sources, closest, listing};
use crate::yaml::{Map, Node};

const NAMES_SHOWN: usize = 20;

impl Hints {
    /// The values among `vars` that break a rule. `files` are all that gave `vars` defaults.
    pub fn violations(
        &self,
        vars: &Node,
        files: &[Arc<Hints>],
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let dotted = self.dotted(vars);
        let Some(vars) = vars.as_map().map(|vars| vars.finder()) else { return Vec::new() };
        let is_blank = |value: &Node| files.iter().any(|hints| hints.names.contains(&value.origin));
        let values = self.vars.iter().enumerate().filter_map(|(at, Var { name, .. })| {
            let value = vars.get(name)?;
            (!is_blank(value) && !has_expression(value)).then_some((at, value))
        });
        [dotted, self.bad_values(&values.collect::<Vec<_>>(), sources)].concat()
    }

    /// The vars that `given` lacks.
    pub fn missing(&self, given: &Node, sources: &Sources) -> Vec<Diagnostic> {
        if self.demands.is_empty() {
            return Vec::new();
        }
        let finder = given.as_map().map(Map::finder);
        let is_set = |name: &&str| finder.as_ref().is_some_and(|given| given.get(name).is_some());
        let names =
            self.vars.iter().map(|var| var.name.as_str()).filter(is_set).map(|name| (name, true));
        let instance = Json::from_iter([("given", Json::from_iter(names))]);
        let unmet = self.validator.iter_errors(&instance).filter_map(|error| {
            // properties/given/allOf/N
            self.demands.get(steps(error.evaluation_path()).get(3)?.parse::<usize>().ok()?)
        });
        unmet.map(|demand| self.unmet(demand, given, sources)).collect()
    }

    fn unmet(&self, demand: &Demand, given: &Node, sources: &Sources) -> Diagnostic {
        let others = demand.others(&self.vars);
        let names = listing(others.iter().map(|name| &name.value), NAMES_SHOWN);
        let (var, field, condition) = match demand {
            Demand::Always(at) => (&self.vars[*at], "required", String::new()),
            Demand::With(at) => (&self.vars[*at], "required_with", String::new()),
            Demand::Without(at) => {
                let any = if others.len() > 1 { "one of " } else { "" };
                (&self.vars[*at], "required_without", format!(" unless {any}{names} is set"))
            }
            Demand::OneOf(rule) => {
                return Diagnostic::error(rule.origin, format!("one of {names} is required"))
                    .hint(rule.message.as_deref().unwrap_or("set at least one under `vars`"));
            }
        };
        let (name, rule) = (&var.name.value, var.place(field));
        let cause = others.iter().find_map(|other| Some((other, given.get(other)?)));
        let error = match cause {
            Some((other, value)) => {
                mask_credential(other, value.origin, sources);
                let message = format!("`{name}` is required because `{}` is set", other.value);
                Diagnostic::error(value.origin, message).related(rule, "the rule")
            }
            None => Diagnostic::error(rule, format!("`{name}` is required{condition}")),
        };
        let unhinted = given.entries().iter().map(|entry| &entry.key.text);
        let unhinted = unhinted.filter(|key| self.vars.iter().all(|var| var.name.value != **key));
        var.described(error).hint(match closest(name, unhinted) {
            Some(near) => format!("`{near}` is set; did you mean `{name}`?"),
            None => "set it under `vars`, or in a var file".to_owned(),
        })
    }

    /// Hints named like `outer.inner`, where the vars have a map `outer`: they would check nothing.
    pub(super) fn dotted(&self, vars: &Node) -> Vec<Diagnostic> {
        let dotted = |Var { name, .. }: &Var| {
            let (outer, _) = name.split_once('.')?;
            vars.get(outer)?.as_map()?;
            let is_own = vars.get(name).is_some_and(|value| !self.names.contains(&value.origin));
            (!is_own).then(|| {
                Diagnostic::error(
                    name.origin,
                    format!("a hint cannot reach inside `{outer}` by its name"),
                )
                .hint(format!(
                    "give `{outer}` the hint `type: map`, and describe its keys under `schema`"
                ))
            })
        };
        self.vars.iter().filter_map(dotted).collect()
    }

    /// `values` are vars by their position in this file.
    pub(super) fn bad_values(
        &self,
        values: &[(usize, &Node)],
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let json = values.iter().map(|(at, value)| (at.to_string(), to_json(value)));
        let instance = Json::from_iter([("values", Json::from_iter(json))]);
        if self.validator.is_valid(&instance) {
            return Vec::new();
        }
        let located = self.validator.iter_errors(&instance).filter_map(|error| {
            // values/N/…
            let path = steps(error.instance_path());
            let at = path.get(1)?.parse::<usize>().ok()?;
            let (_, value) = values[values.binary_search_by_key(&at, |(at, _)| *at).ok()?];
            let is_of_type = matches!(error.kind(), Broken::Type { .. });
            Some(((at, path[2..].to_vec()), is_of_type, value, error))
        });
        let mut located: Vec<_> = located.collect();
        located.sort_by(|a, b| (&a.0, !a.1).cmp(&(&b.0, !b.1)));
        // A value of the wrong type breaks other rules too, which tell the user nothing more.
        located.dedup_by(|later, first| first.1 && first.0 == later.0);
        let violations = located.iter().flat_map(|((at, path), _, value, error)| {
            self.vars[*at].violations(&descend(value, path), error, sources)
        });
        violations.collect()
    }
}

impl Var {
    fn violations(
        &self,
        Reached { node, way, .. }: &Reached,
        error: &ValidationError,
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let name = format!("{}{way}", self.name.value);
        // properties/values/properties/N/…
        let rule = steps(error.evaluation_path()).split_off(4);
        let violation = |origin, message: String, fix: String| {
            mask_credential(&name, origin, sources);
            let error = Diagnostic::error(origin, message).related(self.rule_at(&rule), "the rule");
            self.described(error).hint(fix)
        };
        let change = || "change the value, or the rule".to_owned();
        let (wanted, fix) = match error.kind() {
            Broken::AdditionalProperties { unexpected }
            | Broken::UnevaluatedProperties { unexpected } => {
                let odd = |key: &String| {
                    let origin = descend(node, std::slice::from_ref(key)).key;
                    mask_credential(key, origin, sources);
                    let fix = "remove it, or correct its spelling".to_owned();
                    violation(origin, format!("`{name}` takes no key `{key}`"), fix)
                };
                return unexpected.iter().map(odd).collect();
            }
            Broken::Type { kind: TypeKind::Single(JsonType::String) }
                if node.as_scalar().is_some()
                    && sources
                        .locate(node.origin)
                        .is_some_and(|at| at.file.name() == OVERRIDES) =>
            {
                let fix =
                    format!("the shell removes one pair of quotes; write `--set '{name}=\"…\"'`");
                (wrong_type(JsonType::String, node).0, fix)
            }
            Broken::Type { kind: TypeKind::Single(kind) } => wrong_type(*kind, node),
            Broken::Minimum { limit } => (format!("be at least {limit}"), change()),
            Broken::Maximum { limit } => (format!("be at most {limit}"), change()),
            Broken::Pattern { pattern } => (format!("match `{pattern}`"), change()),
            Broken::Required { property } => {
                (format!("have the key `{}`", bare(property)), "add it".to_owned())
            }
            Broken::Enum { options } => {
                let options = options.as_array().into_iter().flatten().map(bare);
                (format!("be one of {}", listing(options, NAMES_SHOWN)), change())
            }
            _ if let Some(format) = self.hint.format.filter(|_| rule[0] == "then") => {
                let (_, noun, example) = format.words();
                (format!("be {noun}"), format!("write it like `{example}`"))
            }
            _ => (format!("satisfy its schema: {}", error.masked_with("the value")), change()),
        };
        vec![violation(node.origin, format!("`{name}` must {wanted}"), fix)]
    }

    fn described(&self, error: Diagnostic) -> Diagnostic {
        match &self.hint.description {
            Some(text) => error.note(format!("`{}`: {}", self.name.value, text.trim_end())),
            None => error,
        }
    }
}

fn wrong_type(wanted: JsonType, found: &Node) -> (String, String) {
    let (noun, fix) = match wanted {
        JsonType::String if found.as_scalar().is_some() => ("a string", "put it in quotes"),
        JsonType::String => ("a string", "write one value"),
        JsonType::Integer => ("a whole number", "write digits, without quotes"),
        JsonType::Number => ("a number", "write digits, without quotes"),
        JsonType::Boolean => ("a boolean", "write `true` or `false`, without quotes"),
        JsonType::Array => ("a list", "write it as `[a, b]`"),
        JsonType::Object => ("a map", "write it as `{key: value}`"),
        JsonType::Null => ("null", "write `null`"),
    };
    let fix = if found.is_null() { "give it a value, or remove it" } else { fix };
    let found = match (wanted, found.describe()) {
        (JsonType::Integer, "a number") => "a fraction",
        (_, found) => found,
    };
    (format!("be {noun}, not {found}"), fix.to_owned())
}

fn bare(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
