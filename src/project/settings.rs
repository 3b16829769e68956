//! What the project tells the applier through the index: `apply` and `tests`.

use super::file::decode;
use crate::diagnostic::{Diagnostic, Result};
use crate::index::{ApplySettings, Test, TestType};
use crate::template::Scope;
use crate::yaml::Node;

/// `blocks` are in rising precedence.
pub fn apply<'a>(blocks: impl Iterator<Item = &'a Node>, scope: &Scope) -> Result<ApplySettings> {
    let mut settings = ApplySettings::default();
    for block in blocks {
        settings = decode::<ApplySettings>(&expand(block, scope)?)?.or(settings);
    }
    Ok(settings)
}

pub fn tests(nodes: &[Node], scope: &Scope) -> Result<Vec<Test>> {
    nodes.iter().map(|node| test(&expand(node, scope)?)).collect()
}

fn test(node: &Node) -> Result<Test> {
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
    Ok(test)
}

fn expand(node: &Node, scope: &Scope) -> Result<Node> {
    Ok(scope.expand(node)?.unwrap_or_else(|| node.clone()))
}
