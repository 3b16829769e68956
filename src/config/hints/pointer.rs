//! From the JSON Pointers in a validator's errors back to the lines of a file.

use jsonschema::paths::Location;

use crate::diagnostic::Origin;
use crate::yaml::Node;

/// `Location::segments` would drop an empty key, and read the key `007` as 7.
pub fn steps(pointer: &Location) -> Vec<String> {
    split(pointer.as_str())
}

fn split(pointer: &str) -> Vec<String> {
    let unescape = |step: &str| step.replace("~1", "/").replace("~0", "~");
    pointer.split('/').skip(1).map(unescape).collect()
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

/// Where the keyword at `steps` is written, following each `$ref` on the way.
pub fn keyword_at(schema: &Node, steps: &[String]) -> Origin {
    let mut reached = descend(schema, &[]);
    for step in steps {
        let next = descend(reached.node, std::slice::from_ref(step));
        let target = next.node.text().strip_prefix('#').filter(|_| step == "$ref");
        reached = match target {
            _ if next.way.is_empty() => break,
            Some(pointer) => descend(schema, &split(pointer)),
            None => next,
        };
    }
    reached.key
}
