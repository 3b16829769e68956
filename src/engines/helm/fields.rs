//! Reads YAML into fixed fields as Helm does: keys in any case, unknown ones skipped, null as
//! absent, and any scalar as text.

use crate::diagnostic::{Diagnostic, Result};
use crate::engines::gotemplate::fmt::format_float;
use crate::yaml::typing::old_bool;
use crate::yaml::{Entry, Kind, Node, Number, Scalar, Style, Tag, Text};

pub fn get<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    let entry = map.entries().iter().rfind(|entry| entry.key.text.eq_ignore_ascii_case(key));
    entry.map(|entry| &entry.value).filter(|node| !node.is_null())
}

pub fn text(map: &Node, key: &str) -> Result<Text> {
    get(map, key).map_or(Ok(Text::new()), |node| as_text(node, key))
}

pub fn items<'a>(map: &'a Node, key: &str) -> Result<Option<&'a [Node]>> {
    get(map, key).map(|node| expect(node, Kind::Seq, key).map(Node::items)).transpose()
}

pub fn entries<'a>(map: &'a Node, key: &str) -> Result<Option<&'a [Entry]>> {
    get(map, key).map(|node| expect(node, Kind::Map, key).map(Node::entries)).transpose()
}

pub fn expect<'a>(node: &'a Node, kind: Kind, key: &str) -> Result<&'a Node> {
    if node.kind() == kind {
        return Ok(node);
    }
    let message = format!("`{key}` takes {}, not {}", kind.describe(), node.describe());
    let error = Diagnostic::error(node.origin, message);
    Err(match node.text().contains(":\u{a0}") {
        true => error.hint(node.how_to_make_a_map()),
        false => error.hint("check the indentation and the quotes"),
    })
}

pub fn as_text(node: &Node, key: &str) -> Result<Text> {
    Ok(expect(node, Kind::Scalar, key)?.as_scalar().map(scalar_text).unwrap_or_default())
}

/// A number or boolean comes back in Go's spelling, so that `1.10` is `1.1`. Keys do the same.
pub fn scalar_text(scalar: &Scalar) -> Text {
    match (scalar.tag, scalar.style) {
        (Tag::Null, _) => Text::new(),
        (Tag::Bool, _) => scalar.text.to_ascii_lowercase(),
        (Tag::Str, Style::Plain) if let Some(flag) = old_bool(&scalar.text) => {
            flag.to_string().into()
        }
        (Tag::Int | Tag::Float, _) => match Number::parse(&scalar.text) {
            Some(Number::Int(number)) => number.to_string().into(),
            // Only the digits of a float32 are kept.
            Some(Number::Float(number)) => {
                format_float((number as f32).to_string().parse().unwrap_or(number), 'g', None)
                    .into()
            }
            None => scalar.text.clone(),
        },
        _ => scalar.text.clone(),
    }
}
