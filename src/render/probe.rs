//! Finds the vars behind a value, by rendering again with each of them changed.
//!
//! A var can reach a field through loops, macros, conditions, other vars and a chart's values, so
//! nothing tries to follow it there.

use super::context::Context;
use super::findings::Findings;
use super::progress::Progress;
use super::run::{Outputs, run};
use super::stage::{Stage, stages};
use super::trace::{Trace, Tracing};
use crate::config::hints::with_defaults;
use crate::config::{Config, Selection, vars};
use crate::diagnostic::Result;
use crate::engines::template::{Reads, Scope};
use crate::inputs::Files;
use crate::store::tree::File;
use crate::yaml::{Entry, Node, Scalar, Tag, Text};

/// How many renders one question may cost.
const MAX_PROBES: usize = 256;

/// What a manifest gives when one var is changed.
pub struct Probe {
    pub name: String,
    /// Each value that was given for it, weakest first.
    pub values: Vec<Node>,
    /// The manifest's files, unless it then fails.
    pub files: Option<Vec<File>>,
}

/// A probe for each var that `manifest` reads in the one environment of `selection`, by `trace`.
pub fn probes(
    config: &Config,
    files: &Files,
    (selection, manifest): (&Selection, &str),
    trace: &Trace,
    progress: &dyn Progress,
) -> Result<Vec<Probe>> {
    let tracing = Tracing { objects: true, history: true, ..Tracing::default() };
    let context = &Context::new(config, files, tracing);
    let stages = stages(context, selection, &mut Findings::default())?;
    let Some(stage) = stages.first() else { return Ok(Vec::new()) };
    let is_meant = |at: &usize| {
        config.manifests[*at].name.value == manifest && matches!(stage.manifests[*at], Ok(Some(_)))
    };
    let Some(at) = (0..stage.manifests.len()).find(is_meant) else { return Ok(Vec::new()) };
    let Ok(Some(scope)) = &stage.manifests[at] else { return Ok(Vec::new()) };
    let own = stage.environment.vars()?;
    let unexpanded =
        vars::merge(&scope.vars, &config.given_vars(&own, Some(&config.manifests[at])));
    let outer = vars::merge(&stage.scope.vars, &config.given_vars(&own, None));

    let mut paths = Vec::new();
    read_leaves(&trace.vars_read(Some(manifest)), &unexpanded, &mut Vec::new(), &mut paths);
    paths.truncate(MAX_PROBES);
    let varied = |path: &Vec<Text>| {
        let with_change = |vars: &Node| {
            let changed = find(vars, path).map(|value| nested(path, changed(value)));
            Scope::new(
                &scope.env,
                changed.map_or_else(|| vars.clone(), |change| vars::merge(vars, &change)),
            )
        };
        let mut manifests = stage.manifests.clone();
        manifests[at] = with_change(&unexpanded).map(Some);
        Stage {
            environment: stage.environment,
            scope: with_change(&outer).unwrap_or_else(|_| stage.scope.clone()),
            manifests,
        }
    };
    let stages: Vec<Stage> = paths.iter().map(varied).collect();
    let ran = run(context, &stages, &|_, manifest| manifest == at, progress);
    let results = ran.report(context, &stages, &mut Findings::default());

    let levels = config.manifests[at].levels.iter().map(|level| &level.vars);
    let layers = stage.environment.layers.iter().flatten().map(|layer| &layer.vars);
    let sources: Vec<&Node> =
        [&config.vars].into_iter().chain(levels).chain(layers).chain([&config.overrides]).collect();
    let defaults = &config.manifests[at].hints;
    let probe = |(path, mut results): (&Vec<Text>, Outputs)| {
        let given = sources.iter().filter_map(|vars| find(vars, path));
        let with_defaults = with_defaults(defaults, &vars::none());
        let default = find(&with_defaults, path)
            .filter(|default| default.children().count() > 0 || !default.text().is_empty());
        let mut values: Vec<Node> = default.into_iter().chain(given).cloned().collect();
        values.extend(find(&scope.vars, path).filter(|_| values.is_empty()).cloned());
        Probe {
            name: format!("vars.{}", vars::name(path)),
            values,
            files: results.pop().map(|output| output.files),
        }
    };
    Ok(paths.iter().zip(results).map(probe).collect())
}

fn read_leaves(reads: &Reads, vars: &Node, path: &mut Vec<Text>, leaves: &mut Vec<Vec<Text>>) {
    for Entry { key, value } in vars.entries() {
        path.push(key.text.clone());
        match (reads.has(path), value.entries().is_empty()) {
            (true, true) => leaves.push(path.clone()),
            (true, false) => read_leaves(reads, value, path, leaves),
            (false, _) => {}
        }
        path.pop();
    }
}

fn find<'n>(vars: &'n Node, path: &[Text]) -> Option<&'n Node> {
    path.iter().try_fold(vars, |node, key| node.get(key))
}

fn nested(path: &[Text], value: Node) -> Node {
    path.iter().rev().fold(value, |value, key| {
        let origin = value.origin;
        Node::map([Entry::new(key.clone(), value)].into_iter().collect(), origin)
    })
}

/// Another value of the same type and shape.
fn changed(value: &Node) -> Node {
    let next = |c: char| match c {
        '9' => '1',
        'z' => 'a',
        'Z' => 'A',
        _ if c.is_ascii_alphanumeric() => char::from(c as u8 + 1),
        _ => c,
    };
    let change = |scalar: &Scalar, origin| {
        let (text, tag) = match scalar.tag {
            Tag::Bool => ((!scalar.text.eq_ignore_ascii_case("true")).to_string(), Tag::Bool),
            Tag::Int | Tag::Float => (
                scalar.text.chars().map(|c| if c.is_ascii_digit() { next(c) } else { c }).collect(),
                scalar.tag,
            ),
            // An expression becomes a plain string.
            Tag::Null | Tag::Open => ("probe".into(), Tag::Str),
            _ if !scalar.text.contains(|c: char| c.is_ascii_alphanumeric()) => {
                (format!("{}x", scalar.text), Tag::Str)
            }
            _ => (scalar.text.chars().map(next).collect(), Tag::Str),
        };
        Ok::<_, std::convert::Infallible>(Some(Node::plain(text, tag, origin)))
    };
    let Ok(changed) = value.with_scalars(&mut { change });
    changed.unwrap_or_else(|| value.clone())
}
