//! Gives one environment the values that another has, by editing the files that set them.
//!
//! Nothing here is trusted to be right: each edited text is parsed again, and the whole project is
//! loaded again, before a file is replaced.

mod draft;
mod edit;
mod keys;
mod page;
mod reach;
mod spell;
mod verify;

use std::collections::BTreeMap;
use std::path::Path;

pub use draft::{Drafts, lock};
pub use verify::Effect;

use super::environments::Environment;
use super::hints::{has_expression, with_defaults};
use super::{Project, vars};
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, choices};
use crate::engines::template::{Scope, is_template};
use crate::yaml::{self, Entry, Map, Node, Scalar, Tag, Text};
use keys::{Lookup, at, put};

pub struct Promotion {
    from: Text,
    to: Text,
    /// The keys of each var, and its value in the environment that it is taken from.
    wanted: Vec<(Vec<Text>, Node)>,
    pub drafts: Drafts,
    pub warnings: Vec<Diagnostic>,
}

/// A value to set, or to remove.
type Change = (Vec<Text>, Option<Node>);

impl Project<'_> {
    /// Works out the new text of each file, and writes nothing.
    pub fn promote(&self, from: &str, to: &str, names: &[String]) -> Result<Promotion> {
        let (from, to) = (self.environment(from)?, self.environment(to)?);
        if from.name == to.name {
            return Err(Diagnostic::error(Origin::UNKNOWN, "FROM and TO are the same environment")
                .hint("name the one to take values from, and then the one to give them to"));
        }
        let (source, target) = (self.view(from)?, self.view(to)?);
        let (mut wanted, mut changes) = (Vec::new(), Vec::new());
        for name in names {
            let keys = vars::keys(name).ok_or_else(|| {
                Diagnostic::error(Origin::UNKNOWN, format!("`{name}` is not the name of a var"))
                    .hint("write `--var name` or `--var outer.inner`")
            })?;
            let value = source.value(&keys, from)?;
            target.refuse_opaque_parent(&keys, to)?;
            let (written, present) = (at(&target.written, &keys), at(target.vars(), &keys));
            changes.extend(differences(keys.clone(), written, present, value));
            for change in self.hidden_by_manifests((from, &source), to, &keys)? {
                if !changes.iter().any(|(other, _)| change.0.starts_with(other)) {
                    changes.push(change);
                }
            }
            wanted.push((keys, value.clone()));
        }

        let mut edits: BTreeMap<&Path, Vec<Change>> = BTreeMap::new();
        let (mut warnings, mut lookup) = (Vec::new(), Lookup::default());
        let places = self.places(to)?;
        for (keys, value) in &changes {
            if let Some(old) = lookup.at(&target.written, keys).filter(|old| has_expression(old)) {
                let (name, to) = (vars::name(keys), &to.name.value);
                warnings.push(
                    Diagnostic::warning(Rule::PROMOTED_EXPRESSION, old.origin, format!("in `{to}`, a fixed value takes the place of the expression for `{name}`"))
                        .hint("to keep the expression, promote the vars that it reads"),
                );
            }
            let holders = places.iter().filter(|(vars, _)| lookup.at(vars, keys).is_some());
            let mut files = holders.map(|(_, file)| *file);
            // A value is set where it comes from, if it can be. It is removed from all such places.
            let files = match value {
                Some(_) => vec![files.next().flatten().unwrap_or(&self.path)],
                None => files.flatten().collect(),
            };
            for path in files {
                let mut keys = keys.clone();
                let is_inline = path == self.path;
                if is_inline {
                    let way = ["spec", "environments", to.name.as_str(), "vars"];
                    keys.splice(..0, way.map(Text::from));
                }
                let value = value.as_ref().map(|value| as_data(value, is_inline));
                edits.entry(path).or_default().push((keys, value));
            }
        }
        let mut drafts = Drafts::default();
        for (path, changes) in edits {
            let source = self.files.text(path, Origin::UNKNOWN)?;
            let old = yaml::parse_one(&source)?;
            let text = edit::rewrite(&source, &old, &put(&old, &changes))?;
            drafts.add(self.files, path.to_owned(), &source.text, &text)?;
        }
        Ok(Promotion {
            from: from.name.value.clone(),
            to: to.name.value.clone(),
            wanted,
            drafts,
            warnings,
        })
    }

    fn environment(&self, name: &str) -> Result<&Environment> {
        self.environments.iter().find(|one| one.name.value == name).ok_or_else(|| {
            Diagnostic::error(Origin::UNKNOWN, format!("there is no environment `{name}`"))
                .hint(choices(name, self.environments.iter().map(|one| &one.name.value)))
        })
    }

    fn view(&self, environment: &Environment) -> Result<View> {
        let written =
            with_defaults(&self.hints.of_project, &self.given(&environment.vars()?, None));
        Ok(View::new(environment, written))
    }

    /// The sources of the vars of `to`, highest first. Those that may be edited have their file:
    /// its own `vars`, and the var files that only it and its heirs read.
    fn places<'a>(&'a self, to: &'a Environment) -> Result<Vec<(&'a Node, Option<&'a Path>)>> {
        let layers = to.layers.as_ref().map_err(Clone::clone)?;
        let is_private = |file: &&Path| {
            let mut others = self.environments.iter().filter(|other| !other.inherits(&to.name));
            // One whose files cannot all be read may share this one.
            others.all(|other| {
                other.layers.as_ref().is_ok_and(|layers| {
                    layers.iter().all(|layer| layer.file.as_deref() != Some(file))
                })
            })
        };
        let places = layers.iter().rev().enumerate().map(|(position, layer)| {
            let own = (position == 0).then_some(self.path.as_path());
            (&layer.vars, layer.file.as_deref().filter(is_private).or(own))
        });
        Ok(places.collect())
    }
}

impl Environment {
    /// Whether it is `ancestor`, or extends it.
    fn inherits(&self, ancestor: &Text) -> bool {
        self.lineage.iter().any(|one| one.name.value == *ancestor)
    }
}

/// An environment's vars, before and after their expressions are expanded. That can fail for good
/// reason: an abstract environment may read a var that only its heirs set.
struct View {
    written: Node,
    expanded: Result<Scope>,
}

impl View {
    fn new(environment: &Environment, written: Node) -> Self {
        Self { expanded: Scope::new(&environment.name, written.clone()), written }
    }

    fn vars(&self) -> &Node {
        self.expanded.as_ref().map_or(&self.written, |scope| &scope.vars)
    }

    fn value(&self, keys: &[Text], environment: &Environment) -> Result<&Node> {
        let mut node = self.vars();
        for (depth, key) in keys.iter().enumerate() {
            if node.tag() == Some(Tag::Open) {
                break;
            }
            node = node.get(key).ok_or_else(|| {
                let hint = match node.entries() {
                    [] if depth == 0 => "set it there first".to_owned(),
                    [] => format!("promote all of `{}`", vars::name(&keys[..depth])),
                    known => choices(key, known.iter().map(|entry| &entry.key.text)),
                };
                let message =
                    format!("`{}` has no var `{}`", environment.name.value, vars::name(keys));
                Diagnostic::error(environment.name.origin, message).hint(hint)
            })?;
        }
        match &self.expanded {
            Err(error) if has_expression(node) => Err(error.clone()),
            _ => Ok(node),
        }
    }

    /// A key can only be put into a map that is written out.
    fn refuse_opaque_parent(&self, keys: &[Text], environment: &Environment) -> Result<()> {
        for parent in (1..keys.len()).map(|depth| &keys[..depth]) {
            if let Some(node) =
                at(&self.written, parent).filter(|node| node.as_map().is_none() && !node.is_null())
            {
                let what =
                    if node.tag() == Some(Tag::Open) { "an expression" } else { node.describe() };
                let (name, environment) = (vars::name(parent), &environment.name.value);
                return Err(Diagnostic::error(
                    node.origin,
                    format!("in `{environment}`, `{name}` is {what}, not a map"),
                )
                .hint(format!("promote all of `{name}`")));
            }
        }
        Ok(())
    }
}

/// What turns a var, as it is `written` and as it is `present` once expanded, into the `wanted` one.
/// Maps merge, so only the keys that differ are touched.
fn differences(
    keys: Vec<Text>,
    written: Option<&Node>,
    present: Option<&Node>,
    wanted: &Node,
) -> Vec<Change> {
    if present.is_some_and(|present| is_same(present, wanted)) {
        return Vec::new();
    }
    let maps = [written, present, Some(wanted)].map(|node| node?.as_map());
    let [Some(written), Some(present), Some(wanted)] = maps else {
        return vec![(keys, Some(wanted.clone()))];
    };
    let [in_written, in_present, in_wanted] = [written, present, wanted].map(Map::finder);
    let below = |key: &Text| [&keys[..], std::slice::from_ref(key)].concat();
    let changed = wanted.iter().flat_map(|Entry { key, value }| {
        differences(below(&key.text), in_written.get(&key.text), in_present.get(&key.text), value)
    });
    let surplus = written.iter().filter(|entry| in_wanted.get(&entry.key.text).is_none());
    changed.chain(surplus.map(|entry| (below(&entry.key.text), None))).collect()
}

/// `~` is `null`, and `0x10` is `16`.
fn is_same(a: &Node, b: &Node) -> bool {
    has_expression(a) == has_expression(b) && vars::to_json(a) == vars::to_json(b)
}

/// The value as it must be written to be read back. In the project file, `{{` would start an expression.
fn as_data(value: &Node, is_inline: bool) -> Node {
    let Ok(data) = value.with_scalars(&mut |scalar: &Scalar, origin| {
        Ok::<_, std::convert::Infallible>(match scalar.tag {
            Tag::Null => Some(Node::null(origin)),
            Tag::Str if is_inline && is_template(&scalar.text) => {
                let text = format!("{{% raw %}}{}{{% endraw %}}", scalar.text).into();
                Some(Scalar { text, ..scalar.clone() }.at(origin))
            }
            _ => None,
        })
    });
    data.unwrap_or_else(|| value.clone())
}
