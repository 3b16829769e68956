//! What the project tells the applier through the index: `apply` and `tests`.

use super::file::decode;
use crate::cel::{Names, Program};
use crate::diagnostic::{Diagnostic, Result, Sources};
use crate::index::{ApplySettings, Test, TestType};
use crate::template::Scope;
use crate::yaml::{At, Node};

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
