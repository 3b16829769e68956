//! Works out `filter`, `apply` and `tests` for one environment.

use crate::config::file::IgnoreSpec;
use crate::diagnostic::{Diagnostic, Result, Sources};
use crate::engines::template::Scope;
use crate::kube::cel::{Names, Program};
use crate::kube::filter::{self, FilterSpec};
use crate::kube::manifest::{Predicate, Resource};
use crate::store::index::{ApplySettings, Test, TestType, parse_field_path};
use crate::yaml::{At, Kept, Node, Text, decode};

pub fn predicate(spec: &Kept<At<FilterSpec>>, scope: &Scope) -> Result<Predicate> {
    match scope.expand(&spec.node)? {
        Some(node) => filter::build(&decode(&node)?),
        None => filter::build(spec),
    }
}

/// The entries of `apply.ignore`. The index holds what they come to for each object.
#[derive(Clone, Default)]
pub struct Ignored(Vec<(Predicate, Vec<Text>)>);

impl Ignored {
    /// Adds those of some `apply` blocks.
    pub fn and<'a>(
        mut self,
        blocks: impl Iterator<Item = &'a Node>,
        scope: &Scope,
    ) -> Result<Self> {
        for entries in blocks.filter_map(|block| block.get("ignore")).filter(|it| !it.is_null()) {
            for IgnoreSpec { r#match, paths } in decode::<Vec<_>>(&expand(entries, scope)?)? {
                for path in &paths {
                    parse_field_path(path).map_err(|error| error.or_at(path.origin))?;
                }
                let objects =
                    r#match.as_ref().map_or(Ok(Predicate::everything()), filter::build)?;
                self.0.push((objects, paths.into_iter().map(|path| path.value).collect()));
            }
        }
        Ok(self)
    }

    pub fn paths(&self, resource: &Resource) -> Vec<Text> {
        let named = self.0.iter().filter(|(objects, _)| objects.matches(resource));
        named.flat_map(|(_, paths)| paths).chain(&resource.lineage.ignored).cloned().collect()
    }
}

/// `blocks` are in rising precedence.
pub fn apply<'a>(
    blocks: impl Iterator<Item = &'a Node>,
    scope: &Scope,
    sources: &Sources,
) -> Result<ApplySettings> {
    let mut settings = ApplySettings::default();
    for block in blocks {
        let block = expand(block, scope)?;
        settings = decode::<ApplySettings>(&block)?.or(settings);
        for entry in block.get("healthCheckExprs").map_or(&[][..], Node::items) {
            for field in ["current", "inProgress", "failed"] {
                check_condition(entry.get(field), Names::Fields, sources)?;
            }
        }
    }
    Ok(settings)
}

pub fn tests(nodes: &[Node], scope: &Scope, sources: &Sources) -> Result<Vec<Test>> {
    nodes.iter().map(|node| test(&expand(node, scope)?, sources)).collect()
}

fn test(node: &Node, sources: &Sources) -> Result<Test> {
    let test: Test = decode(node)?;
    let (needed, other) = match test.kind {
        TestType::WaitUntil => ("waitUntil", "existNonExist"),
        TestType::ExistNonExist => ("existNonExist", "waitUntil"),
    };
    let given = |name: &str| node.get(name).filter(|block| !block.is_null());
    let kind = node.text_of("type");
    if let Some(block) = given(other) {
        return Err(Diagnostic::error(block.origin, format!("a `{kind}` test takes no `{other}`"))
            .hint("remove it, or change the `type`"));
    }
    if given(needed).is_none() {
        return Err(Diagnostic::error(node.origin, format!("a `{kind}` test needs `{needed}`"))
            .hint(format!("add `{needed}:` here")));
    }
    let condition = given("waitUntil").and_then(|block| block.get("condition"));
    check_condition(condition, Names::Object, sources)?;
    Ok(test)
}

fn check_condition(node: Option<&Node>, names: Names, sources: &Sources) -> Result<()> {
    let Some(node) = node.filter(|node| !node.is_null()) else { return Ok(()) };
    Program::compile(&At::new(node.text().into(), node.origin), names, sources).map(drop)
}

fn expand(node: &Node, scope: &Scope) -> Result<Node> {
    Ok(scope.expand(node)?.unwrap_or_else(|| node.clone()))
}
