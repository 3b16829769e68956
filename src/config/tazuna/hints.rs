//! `tazuna.hint.yaml`, which asks less than `drench.hint.yaml`: a default may have any type, and
//! only static vars must have theirs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::file::map;
use crate::config::hints::{compile, has_expression, with_defaults};
use crate::config::vars;
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};
use crate::inputs::Files;
use crate::yaml::{At, Entry, Kind, Node, Tag, lenient};

const FILE_NAME: &str = "tazuna.hint.yaml";

#[derive(Default, Deserialize)]
#[serde(default)]
struct HintFile {
    #[serde(rename = "apiVersion")]
    _api_version: Option<Node>,
    #[serde(rename = "kind")]
    _kind: Option<Node>,
    vars: Option<Node>,
    rules: Vec<At<HintRule>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VarHint {
    #[serde(rename = "type")]
    kind: Option<Node>,
    required: Option<Node>,
    default: Option<Node>,
    required_with: Option<Node>,
    required_without: Option<Node>,
    format: Option<Node>,
    description: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HintRule {
    #[serde(rename = "type")]
    kind: Option<Node>,
    vars: Option<Node>,
    message: Option<Node>,
}

/// `given` over the defaults of the hints for the helmfile at `path`, once it has passed them.
pub fn checked(
    files: &Files,
    path: &At<PathBuf>,
    given: &Node,
    is_static: &dyn Fn(&str) -> bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Node> {
    let within = |dir: &Path| files.find_if_there(dir, FILE_NAME, path.origin);
    if let Some(unread) = within(path)? {
        let message = format!("`{}` is not read", files.display(&unread.path));
        warnings.push(
            Diagnostic::warning(Rule::TAZUNA_UNREAD_HINTS, path.origin, message)
                .note("as in Tazuna, hints are looked for in the parent of `path`")
                .hint("name the helmfile itself as the `path`"),
        );
    }
    // The parent of the project's own directory is not its to read, nor a place for its hints.
    let parent = path.parent().filter(|dir| files.permit(dir, path.origin).is_ok());
    let Some(found) = parent.map(within).transpose()?.flatten() else { return Ok(given.clone()) };
    let root = lenient::parse(&*files.text(&found.path, path.origin)?, warnings)?;
    let (strict, defaults) = as_drench(&root, warnings)?;
    let hints =
        compile(&found.path, &strict, &mut vars::Reader { files, warnings: &mut Vec::new() });
    let hints = [Arc::new(hints.map_err(|errors| first_of(errors, warnings))?)];

    // A var replaces its default whole, even if both are maps.
    let set =
        defaults.as_map().zip(given.as_map()).map(|(defaults, given)| defaults.overlaid(given));
    let values = with_defaults(&hints, &Node::map(set.unwrap_or_default(), Origin::UNKNOWN));
    let mut checked = values.clone();
    for Entry { key, value } in values.entries() {
        let kind = strict.get("vars").and_then(|vars| vars.get(&key.text)?.get("type"));
        let must_fit = given.get(&key.text).is_some() && is_static(&key.text);
        if kind.is_some_and(|kind| kind.text() == "string")
            && value.tag() == Some(Tag::Str)
            && value.text().is_empty()
        {
            // Tazuna holds no empty string to a format, even where the var is required.
            checked.remove(&key.text);
        } else if let Some(kind) = kind.filter(|kind| !must_fit && !fits(value, kind.text())) {
            checked.remove(&key.text);
            let message = format!(
                "`{}` is {}, and its hint says `{}`",
                key.text,
                value.describe(),
                kind.text()
            );
            warnings.push(
                Diagnostic::warning(Rule::TAZUNA_HINT_TYPE, kind.origin, message)
                    .note("as in Tazuna, only the type of a static var is enforced")
                    .hint("change the value, or the hint"),
            );
        }
    }
    let sources = &files.sources;
    let errors =
        [hints[0].missing(given, sources), hints[0].violations(&checked, &hints, sources)].concat();
    if errors.is_empty() { Ok(values) } else { Err(first_of(errors, warnings)) }
}

/// The rest join the job's other findings.
fn first_of(mut errors: Vec<Diagnostic>, findings: &mut Vec<Diagnostic>) -> Diagnostic {
    let last = errors.pop().expect("a failure has an error");
    findings.append(&mut errors);
    last
}

fn fits(value: &Node, kind: &str) -> bool {
    match kind {
        "string" => value.tag() == Some(Tag::Str) || has_expression(value),
        "slice" => value.kind() == Kind::Seq,
        "map" => value.kind() == Kind::Map,
        _ => true,
    }
}

/// The file as a `drench.hint.yaml` without defaults, and those.
fn as_drench(root: &Node, warnings: &mut Vec<Diagnostic>) -> Result<(Node, Node)> {
    let HintFile { mut vars, rules, .. } = lenient::decode(root, warnings)?;
    let mut defaults = Vec::new();
    let set = |node: Option<Node>| {
        node.filter(|node| node.as_scalar().is_none() || !node.text().is_empty())
    };
    for Entry { key, value } in
        vars.iter_mut().filter_map(Node::as_map_mut).flat_map(|map| map.make_mut())
    {
        let mut hint: VarHint = lenient::decode(value, warnings)?;
        // With `required`, a default stays, to be refused.
        let is_required = hint.required.as_ref().is_some_and(|flag| flag.text() == "true");
        let default = hint.default.take_if(|_| !is_required);
        defaults.extend(default.map(|value| Entry { key: key.clone(), value }));
        *value = map(
            value.origin,
            [
                ("type", set(hint.kind)),
                ("required", hint.required),
                ("default", hint.default),
                ("required_with", hint.required_with),
                ("required_without", hint.required_without),
                ("format", set(hint.format)),
                ("description", set(hint.description)),
            ],
        );
    }
    let rules = rules.into_iter().map(|At { value: rule, origin }| {
        map(origin, [("type", rule.kind), ("vars", rule.vars), ("message", set(rule.message))])
    });
    let file = map(
        root.origin,
        [("vars", vars), ("rules", Some(Node::seq(rules.collect(), root.origin)))],
    );
    Ok((file, Node::map(defaults.into_iter().collect(), root.origin)))
}
