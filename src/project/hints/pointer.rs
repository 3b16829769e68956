//! From the JSON Pointers in a validator's errors back to the lines of a file.

use jsonschema::paths::Location;

use crate::diagnostic::Origin;
use crate::yaml::Node;

/// `Location::segments` would drop an empty key, and read the key `007` as 7.
pub fn steps(pointer: &Location) -> Vec<String> {
    let unescape = |step: &str| step.replace("~1", "/").replace("~0", "~");
    pointer.as_str().split('/').skip(1).map(unescape).collect()
}

pub struct Reached<'a> {
    pub node: &'a Node,
    /// Where its key is, if it has one, or else where it is.
    pub key: Origin,
    /// The way there, as in `.ports[0].name`.
    pub way: String,
}

/// Follows as many of the steps as exist.
pub fn descend<'a>(root: &'a Node, steps: &[String]) -> Reached<'a> {
    let mut reached = Reached { node: root, key: root.origin, way: String::new() };
    for step in steps {
        let Reached { node, way, .. } = &reached;
        let item = step.parse().ok().and_then(|at: usize| node.items().get(at));
        reached = match (item, node.entries().iter().find(|entry| entry.key.text == *step)) {
            (Some(node), _) => Reached { node, key: node.origin, way: format!("{way}[{step}]") },
            (_, Some(entry)) => {
                Reached { node: &entry.value, key: entry.key.origin, way: format!("{way}.{step}") }
            }
            (None, None) => break,
        };
    }
    reached
}
