//! YAML as helmfile reads it, where `yes` is a string and integers stay integers, and the values
//! that its templates see.

use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::engines::gotemplate::{Object, Value};
use crate::engines::helm::values::{Typing, from_node};
use crate::yaml::{self, Kind, Node, Scalar, Style, Tag, typing};

pub fn empty_map() -> Node {
    Node::empty(Kind::Map, Origin::UNKNOWN)
}

/// The first document; null if there is none.
pub fn read(source: &Source) -> Result<Node> {
    let first = yaml::parse_documents(source)?.into_iter().next();
    let root = first.map_or(Node::null(source.origin(0)), |document| document.root);
    root.refuse_repeats().map(|()| root)
}

/// A map of values, which may be null.
pub fn as_values(node: Node) -> Result<Node> {
    match node.kind() {
        Kind::Map => Ok(node),
        _ if node.is_null() => Ok(Node::empty(Kind::Map, node.origin)),
        _ => Err(Diagnostic::error(
            node.origin,
            format!("values must be a map, not {}", node.describe()),
        )
        .hint(node.how_to_make_a_map())),
    }
}

/// The tree as helmfile would write it out for another program: each scalar in its one spelling,
/// and each string in quotes, so that no reader takes it for anything else.
pub fn settled(node: &Node) -> Result<Node> {
    if let Some(scalar) = node.as_scalar() {
        let (text, tag) = typing::canonical(&scalar.text, scalar.tag, node.origin)?;
        let is_quoted = tag == Tag::Str && typing::go_quotes(&text);
        let style = if is_quoted { Style::Double } else { Style::Plain };
        return Ok(Scalar::new(text, tag, style).at(node.origin));
    }
    let mut copy =
        node.with_children(|child| settled(child).map(Some))?.unwrap_or_else(|| node.clone());
    copy.set_flow(false);
    for entry in copy.as_map_mut().into_iter().flat_map(|map| map.make_mut()) {
        if typing::old_bool(&entry.key.text).is_some() {
            entry.key.style = Style::Double;
        }
    }
    Ok(copy)
}

pub fn to_value(node: &Node) -> Value {
    from_node(node, Typing::Helmfile).expect("helmfile's typing refuses no value")
}

/// A Go struct with no methods.
struct Record {
    type_name: &'static str,
    fields: Vec<(&'static str, Value)>,
}

pub fn record(type_name: &'static str, fields: Vec<(&'static str, Value)>) -> Value {
    Value::object(Record { type_name, fields })
}

impl Object for Record {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        self.fields.clone()
    }
}
