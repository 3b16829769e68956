//! Slash-separated paths that run through every item of the lists on their way.

use ecow::EcoVec;
use serde::Deserialize;

use super::field_path::split_escaped;
use crate::diagnostic::{self, Diagnostic, Origin, Result};
use crate::kube::manifest::Gvk;
use crate::yaml::{At, Kind, MAX_DEPTH, Node, Text, Value};

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "At<WrittenSpec>")]
pub struct FieldSpec {
    pub gvk: Gvk,
    pub path: Text,
    pub create: bool,
    /// Unknown for a built-in one.
    pub origin: Origin,
    steps: EcoVec<Segment>,
}

#[derive(Clone, Debug)]
struct Segment {
    key: Text,
    /// Written `key[]`: a list, which is never created.
    is_list: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenSpec {
    group: Text,
    version: Text,
    kind: Text,
    path: Text,
    create: bool,
}

impl From<At<WrittenSpec>> for FieldSpec {
    fn from(At { value, origin }: At<WrittenSpec>) -> Self {
        let WrittenSpec { group, version, kind, path, create } = value;
        Self { origin, ..Self::new(Gvk { group, version, kind }, &path, create) }
    }
}

impl FieldSpec {
    pub fn new(gvk: Gvk, path: &str, create: bool) -> Self {
        let step = |part: Text| match part.strip_suffix("[]") {
            Some(key) => Segment { key: key.trim().into(), is_list: true },
            None => Segment { key: part.trim().into(), is_list: false },
        };
        let steps = split_escaped(path, '/').into_iter().map(step).collect();
        Self { gvk, path: path.into(), create, origin: Origin::UNKNOWN, steps }
    }

    /// Calls `edit` on each field that the path reaches in `root`, if the spec is for its type.
    /// Where the spec says `create`, a missing field is made as `leaf`'s kind, with its origin.
    pub fn visit(
        &self,
        root: &mut Node,
        leaf: Option<(Kind, Origin)>,
        edit: &mut dyn FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        let kind_matches = self.gvk.kind.is_empty() || self.gvk.kind == root.text_of("kind");
        if kind_matches && self.gvk.selects(root.text_of("apiVersion"), &self.gvk.kind) {
            self.visit_any_type(root, leaf, edit)?;
        }
        Ok(())
    }

    pub fn visit_any_type(
        &self,
        root: &mut Node,
        leaf: Option<(Kind, Origin)>,
        edit: &mut dyn FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        if self.create && self.steps.len() >= MAX_DEPTH {
            let message = format!("the field path has more than {} parts", MAX_DEPTH - 1);
            return Err(Diagnostic::error(self.origin, message).hint("flatten the data"));
        }
        walk(root, &self.steps, leaf.filter(|_| self.create), edit).map_err(|error| {
            error
                .or_at(self.origin)
                .related(self.origin, "the path is given here")
                .note(format!("at the path `{}`", self.path))
        })
    }
}

fn walk(
    node: &mut Node,
    steps: &[Segment],
    leaf: Option<(Kind, Origin)>,
    edit: &mut dyn FnMut(&mut Node) -> Result<()>,
) -> Result<()> {
    let Some((step, rest)) = steps.split_first() else { return edit(node) };
    if step.key.is_empty() {
        return Err(diagnostic::error("a field path has an empty part")
            .hint("write it as `spec/template/name`"));
    }
    if step.key == "*" && node.as_map().is_some() {
        return Err(diagnostic::error("a field spec cannot hold `*`")
            .hint("name each key; a list needs no mark, since all its items are visited"));
    }
    let entries = match &mut node.value {
        Value::Map { entries, .. } => entries,
        Value::Seq { items, .. } => {
            return items.make_mut().iter_mut().try_for_each(|item| walk(item, steps, leaf, edit));
        }
        Value::Scalar(_) => return super::write::expect(node, Kind::Map),
    };
    let created = leaf
        .filter(|_| !step.is_list)
        .map(|(kind, by)| (if rest.is_empty() { kind } else { Kind::Map }, by));
    let field = match created {
        Some((kind, by)) => entries.get_or_insert_with(&step.key, || Node::empty(kind, by)),
        None => match entries.get_mut(&step.key) {
            Some(field) => field,
            None => return Ok(()),
        },
    };
    if field.is_null()
        && let Some((kind, by)) =
            if step.is_list { Some((Kind::Seq, field.origin)) } else { created }
    {
        *field = Node::empty(kind, by);
    }
    walk(field, rest, leaf, edit)
}

#[test]
fn a_path_too_deep_to_create_is_refused() {
    let spec = FieldSpec::new(Gvk::default(), &"/a".repeat(100_000), true);
    let (mut root, leaf) = (Node::empty(Kind::Map, spec.origin), Some((Kind::Map, spec.origin)));
    let error = spec.visit(&mut root, leaf, &mut |_| Ok(())).unwrap_err();
    assert_eq!(error.message(), "the field path has more than 255 parts");
}
