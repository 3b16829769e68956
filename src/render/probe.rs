//! Finds the vars behind a value, by rendering again with each of them changed.
//!
//! A var can reach a field through loops, macros, conditions, other vars and a chart's values, so
//! nothing tries to follow it there.

use super::findings::Findings;
use super::render::Purpose;
use super::stage::Stage;
use super::{Progress, Project, Selection, vars};
use crate::diagnostic::Result;
use crate::engines::template::Scope;
use crate::store::tree::File;
use crate::yaml::{Entry, Node, Scalar, Tag, Text};

/// How many renders one question may cost.
const MAX_PROBES: usize = 256;

/// What a manifest gives when one var is changed.
pub struct Probe {
    pub name: String,
    /// Each value that was given for it, weakest first.
    pub values: Vec<Node>,
    /// `None` if the manifest then fails.
    pub files: Option<Vec<File>>,
}

impl Project<'_> {
    /// A probe for each var that `manifest` reads in the one environment of `selection`, which must
    /// have been rendered for `Purpose::Explain`.
    pub fn probes(
        &self,
        selection: &Selection,
        manifest: &str,
        progress: &dyn Progress,
    ) -> Result<Vec<Probe>> {
        let stages = self.stages(selection, &mut Findings::default())?;
        let at = self.manifests.iter().position(|known| known.name.value == manifest);
        let Some((stage, at)) = stages.first().zip(at) else { return Ok(Vec::new()) };
        let Ok(Some(scope)) = &stage.manifests[at] else { return Ok(Vec::new()) };
        let own = stage.environment.vars()?;
        let unexpanded = vars::merge(&scope.vars, &self.given(&own, Some(&self.manifests[at])));
        let outer = vars::merge(&stage.scope.vars, &self.given(&own, None));

        let mut paths = Vec::new();
        self.read_leaves(&unexpanded, &mut Vec::new(), &mut paths);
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
        let results = self.run(
            Purpose::Probe,
            &stages,
            &|_, manifest| manifest == at,
            progress,
            &mut Findings::default(),
        );

        let levels = self.manifests[at].levels.iter().map(|level| &level.vars);
        let layers = stage.environment.layers.iter().flatten().map(|layer| &layer.vars);
        let sources: Vec<&Node> =
            [&self.vars].into_iter().chain(levels).chain(layers).chain([&self.overrides]).collect();
        let defaults = &self.hints.of_manifests[at];
        let probe = |(path, mut results): (&Vec<Text>, Vec<Option<super::job::Rendered>>)| {
            let given = sources.iter().filter_map(|vars| find(vars, path));
            let with_defaults = super::hints::with_defaults(defaults, &vars::none());
            let default = find(&with_defaults, path)
                .filter(|default| default.children().count() > 0 || !default.text().is_empty());
            let mut values: Vec<Node> = default.into_iter().chain(given).cloned().collect();
            values.extend(find(&scope.vars, path).filter(|_| values.is_empty()).cloned());
            Probe {
                name: format!("vars.{}", vars::name(path)),
                values,
                files: results.swap_remove(at).map(|rendered| rendered.files),
            }
        };
        Ok(paths.iter().zip(results).map(probe).collect())
    }

    fn read_leaves(&self, vars: &Node, path: &mut Vec<Text>, leaves: &mut Vec<Vec<Text>>) {
        for Entry { key, value } in vars.entries() {
            path.push(key.text.clone());
            match (self.reads.has(path), value.entries().is_empty()) {
                (true, true) => leaves.push(path.clone()),
                (true, false) => self.read_leaves(value, path, leaves),
                (false, _) => {}
            }
            path.pop();
        }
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
