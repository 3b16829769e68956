//! Checks a hint file, and turns it into one JSON Schema.
//!
//! The schema describes `{given, values}`: which vars the user has set, and what each var is once
//! defaults and expressions are worked in. They are apart because a default never counts as set.

use std::path::Path;
use std::sync::LazyLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Value as Json, json};

use super::file::{HintFile, VarHint, VarType};
use super::formats;
use super::model::{Demand, Hints, Var};
use super::pointer::{descend, keyword_at, steps};
use crate::config::file::decode_file;
use crate::config::vars::{self, to_json};
use crate::diagnostic::{Diagnostic, Origin, Result, Sources, choices};
use crate::yaml::{At, Entry, Map, Node, Number, Tag, Text, Trail, decode};

pub fn compile(
    path: &Path,
    root: &Node,
    reader: &mut vars::Reader,
) -> Result<Hints, Vec<Diagnostic>> {
    root.refuse_repeats().map_err(|error| vec![error])?;
    let file: HintFile = decode_file(root).map_err(|error| vec![error])?;
    let declared = file.vars.unwrap_or_else(vars::none);
    let Some(declared) = declared.as_map() else {
        let message = format!("`vars` must be a map, not {}", declared.describe());
        return Err(vec![
            Diagnostic::error(declared.origin, message)
                .hint("write each as `name: {type: string}`"),
        ]);
    };
    let (mut vars, mut errors) = (Vec::new(), Vec::new());
    for entry in declared.iter() {
        Var::read(entry, reader).map_or_else(|error| errors.push(error), |var| vars.push(var));
    }
    let of_rules = file.rules.into_iter().map(Demand::OneOf);
    let demands: Vec<Demand> = vars.iter().enumerate().flat_map(demands).chain(of_rules).collect();
    errors.extend(demands.iter().flat_map(|demand| demand.mistakes(&vars, declared)));
    if !errors.is_empty() {
        return Err(errors);
    }

    let given: Vec<Json> = demands.iter().map(|demand| demand.schema(&vars)).collect();
    let values: serde_json::Map<_, _> =
        vars.iter().enumerate().map(|(at, var)| (at.to_string(), var.schema(at))).collect();
    let given = if given.is_empty() { json!(true) } else { json!({"allOf": given}) };
    let schema = json!({"properties": {"given": given, "values": {"properties": values}}});
    let validator = formats::validator(&schema).map_err(|error| blame(&vars, &error, root))?;
    let filled = |value: fn(&Var) -> Option<Node>| {
        let entry = |var: &Var| Some(Entry::new(var.name.value.clone(), value(var)?));
        Node::map(vars.iter().filter_map(entry).collect(), Origin::UNKNOWN)
    };
    let hints = Hints {
        path: path.to_owned(),
        defaults: filled(|var| var.hint.default.clone()),
        blanks: filled(|var| var.hint.kind.blank(var.name.origin).filter(|_| !var.hint.required)),
        names: vars.iter().map(|var| var.name.origin).collect(),
        warnings: std::mem::take(reader.warnings),
        vars,
        demands,
        validator,
    };
    let errors = hints.contradictions(&reader.files.sources);
    if errors.is_empty() { Ok(hints) } else { Err(errors) }
}

impl Var {
    fn read(Entry { key, value }: &Entry, reader: &mut vars::Reader) -> Result<Self> {
        if value.is_null() {
            return Err(
                Diagnostic::error(key.origin, "missing field `type`").hint("add `type:` here")
            );
        }
        let mut hint: VarHint = decode(value)?;
        for value in hint.default.iter_mut().chain(hint.allowed.iter_mut().flatten()) {
            *value = reader.typed(value, &Trail::Key(&Trail::Top, &key.text))?;
        }
        let name = At::new(key.text.clone(), key.origin);
        let var = Self { name, hint, fields: value.clone() };
        var.check_fields().map(|()| var)
    }

    /// Where the field is named, or else the var.
    pub(super) fn place(&self, field: &str) -> Origin {
        let entry = self.fields.entries().iter().find(|entry| entry.key.text == field);
        entry.map_or(self.name.origin, |entry| entry.key.origin)
    }

    /// Refuses the fields that could have no effect, or that no value could satisfy.
    fn check_fields(&self) -> Result<()> {
        let hint = &self.hint;
        let refuse = |field: &str, reason: &str, fix: &str| {
            Err(Diagnostic::error(self.place(field), format!("`{field}` {reason}")).hint(fix))
        };
        let first = |fields: &[(&'static str, bool)]| {
            fields.iter().find(|(_, is_set)| *is_set).map(|(field, _)| *field)
        };
        let conditional = first(&[
            ("default", hint.default.is_some()),
            ("required_with", !hint.required_with.is_empty()),
            ("required_without", !hint.required_without.is_empty()),
        ]);
        if let Some(field) = conditional.filter(|_| hint.required) {
            return refuse(field, "cannot go with `required: true`", "remove one of the two");
        }
        let textual =
            first(&[("format", hint.format.is_some()), ("pattern", hint.pattern.is_some())]);
        if let Some(field) = textual.filter(|_| hint.kind != VarType::String) {
            return refuse(
                field,
                "is only for `type: string`",
                "remove it, or move it into `schema`",
            );
        }
        let number = |node: &Option<Node>| {
            let node =
                node.as_ref().filter(|node| matches!(node.tag(), Some(Tag::Int | Tag::Float)));
            Number::parse(node?.text()).map(Number::as_f64).filter(|number| number.is_finite())
        };
        for (field, bound) in [("minimum", &hint.minimum), ("maximum", &hint.maximum)] {
            if bound.is_some() && !matches!(hint.kind, VarType::Integer | VarType::Number) {
                let reason = "is only for `type: integer` and `type: number`";
                return refuse(field, reason, "remove it, or limit a length in `schema`");
            }
            if bound.is_some() && number(bound).is_none() {
                return refuse(field, "must be a number", "write digits, without quotes");
            }
        }
        if number(&hint.minimum).zip(number(&hint.maximum)).is_some_and(|(low, high)| low > high) {
            return refuse("minimum", "is greater than `maximum`", "swap them");
        }
        if hint.allowed.as_ref().is_some_and(Vec::is_empty) {
            return refuse("enum", "is empty", "list the values to allow, or remove it");
        }
        if hint.schema.as_ref().is_some_and(|schema| schema.as_map().is_none()) {
            return refuse("schema", "must be a map", "write a JSON Schema here, in place");
        }
        Ok(())
    }

    fn schema(&self, position: usize) -> Json {
        let hint = &self.hint;
        let mut schema = json!({"type": hint.kind.json_name()});
        let fields = [
            ("enum", hint.allowed.as_ref().map(|values| values.iter().map(to_json).collect())),
            ("minimum", hint.minimum.as_ref().map(to_json)),
            ("maximum", hint.maximum.as_ref().map(to_json)),
            ("pattern", hint.pattern.as_deref().map(Json::from)),
            // An empty string stands for no value, which only an optional var may have.
            ("if", hint.format.map(|_| json!({"minLength": u8::from(!hint.required)}))),
            ("then", hint.format.map(|format| json!({"format": format.words().0}))),
        ];
        for (keyword, value) in fields {
            value.into_iter().for_each(|value| schema[keyword] = value);
        }
        if let Some(mut own) = hint.schema.as_ref().map(to_json) {
            // With an id of its own, `#` in a `$ref` means the user's schema.
            if own.get("$id").is_none() {
                own["$id"] = format!("urn:drench:var:{position}").into();
            }
            schema["allOf"] = json!([own]);
        }
        schema
    }

    /// Where the part of `schema()` at `steps` was written.
    pub(super) fn rule_at(&self, steps: &[String]) -> Origin {
        match (steps.first().map_or("", String::as_str), &self.hint.schema) {
            ("allOf", Some(schema)) => keyword_at(schema, steps.get(2..).unwrap_or_default()),
            ("then", _) => self.place("format"),
            ("", _) => self.place("schema"),
            (keyword, _) => self.place(keyword),
        }
    }

    /// JSON Schema ignores a keyword that it does not know, which would hide a misspelled rule.
    fn unknown_keyword(&self) -> Option<Diagnostic> {
        static STRICT: LazyLock<Validator> = LazyLock::new(|| {
            let strict = json!({
                "$id": "urn:drench:strict",
                "$dynamicAnchor": "meta",
                "$ref": "https://json-schema.org/draft/2020-12/schema",
                "patternProperties": {"^x-": true},
                "unevaluatedProperties": false,
            });
            jsonschema::draft202012::new(&strict).expect("the meta-schema is bundled")
        });
        let schema = self.hint.schema.as_ref()?;
        let json = to_json(schema);
        let unknown = STRICT.iter_errors(&json).filter_map(|error| match error.kind() {
            ValidationErrorKind::UnevaluatedProperties { unexpected } => {
                Some([steps(error.instance_path()), vec![unexpected.first()?.clone()]].concat())
            }
            _ => None,
        });
        let path = unknown.max_by_key(Vec::len)?;
        let message = format!("unknown keyword `{}`", path.last()?);
        Some(
            Diagnostic::error(descend(schema, &path).key, message)
                .hint("use the keywords of JSON Schema 2020-12; one of your own starts with `x-`"),
        )
    }
}

fn demands((at, var): (usize, &Var)) -> Vec<Demand> {
    let always = var.hint.required.then_some(Demand::Always(at));
    let with = (!var.hint.required_with.is_empty()).then_some(Demand::With(at));
    let without = (!var.hint.required_without.is_empty()).then_some(Demand::Without(at));
    [always, with, without].into_iter().flatten().collect()
}

impl Demand {
    /// The other vars that it speaks of.
    pub(super) fn others<'a>(&'a self, vars: &'a [Var]) -> &'a [At<Text>] {
        match self {
            Self::Always(_) => &[],
            Self::With(at) => &vars[*at].hint.required_with,
            Self::Without(at) => &vars[*at].hint.required_without,
            Self::OneOf(rule) => &rule.vars,
        }
    }

    fn mistakes(&self, vars: &[Var], declared: &Map) -> Vec<Diagnostic> {
        if let Self::OneOf(rule) = self
            && rule.vars.iter().all(|name| name.value == rule.vars[0].value)
        {
            return vec![
                Diagnostic::error(rule.origin, "`oneof_required` needs two or more vars")
                    .hint("for one var, write `required: true` in its hint"),
            ];
        }
        let unknown = self.others(vars).iter().filter(|name| declared.get(name).is_none());
        let error = |name: &At<Text>| {
            Diagnostic::error(name.origin, format!("this file has no hint for `{}`", name.value))
                .hint(choices(name, declared.iter().map(|entry| &entry.key.text)))
        };
        unknown.map(error).collect()
    }

    fn schema(&self, vars: &[Var]) -> Json {
        let set = |name: &At<Text>| json!({"required": [name.as_str()]});
        let any = json!({"anyOf": self.others(vars).iter().map(set).collect::<Json>()});
        match self {
            Self::Always(at) => set(&vars[*at].name),
            Self::With(at) => json!({"if": any, "then": set(&vars[*at].name)}),
            Self::Without(at) => json!({"if": any, "else": set(&vars[*at].name)}),
            Self::OneOf(_) => any,
        }
    }
}

/// The error for a whole file does not always say where it arose, so each var is built alone.
fn blame(vars: &[Var], whole: &ValidationError, root: &Node) -> Vec<Diagnostic> {
    let invalid = |origin, error: &ValidationError| {
        let (message, fix) = match error.kind() {
            ValidationErrorKind::Format { format } if format == "regex" => (
                "invalid regular expression".to_owned(),
                "close each bracket; look-around and backreferences are not supported",
            ),
            ValidationErrorKind::Referencing(_) => (
                "a `$ref` or `$schema` in this schema leads nowhere".to_owned(),
                "nothing is fetched or read; put the target under `$defs`, and refer to `#/$defs/NAME`",
            ),
            _ => (
                format!(
                    "this is not a valid `{}`",
                    steps(error.instance_path()).pop().unwrap_or("schema".into())
                ),
                "write it as JSON Schema 2020-12",
            ),
        };
        Diagnostic::error(origin, message).hint(fix)
    };
    let alone = vars.iter().filter_map(|var| {
        let error = formats::validator(&var.schema(0)).err()?;
        Some(invalid(var.rule_at(&steps(error.instance_path())), &error))
    });
    let errors: Vec<_> = alone.collect();
    if errors.is_empty() { vec![invalid(root.origin, whole)] } else { errors }
}

impl Hints {
    /// Where the file breaks its own rules. The default of a map may be only a part of its value.
    fn contradictions(&self, sources: &Sources) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (at, var) in self.vars.iter().enumerate() {
            let is_partial =
                |value: &&Node| var.hint.kind == VarType::Map && value.as_map().is_some();
            let default = var.hint.default.iter().filter(|value| !is_partial(value));
            for value in default.chain(var.hint.allowed.iter().flatten()) {
                errors.extend(self.bad_values(&[(at, value)], sources));
            }
            errors.extend(var.unknown_keyword());
        }
        errors
    }
}
