//! How a new value takes the place of an old one.
//!
//! It takes over the old one's style, which can decide its type: `5` written over `"x"` is `"5"`.

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::{Kind, Node, Scalar, Style, Tag, Text, Value, typing};

pub fn overwrite(slot: &mut Node, mut value: Node) {
    let old = slot.as_scalar();
    match &mut value.value {
        Value::Scalar(new) => {
            new.style = old.map_or(Style::Plain, |old| old.style);
            new.twin = old.map_or(0, |old| old.twin);
            new.twin_written = new.twin != 0;
        }
        Value::Seq { flow, .. } | Value::Map { flow, .. } => *flow = slot.is_flow(),
    }
    *slot = value;
}

/// Like `overwrite`, where only a single value makes sense.
pub fn overwrite_scalar(
    slot: &mut Node,
    text: impl Into<Text>,
    tag: Tag,
    by: Origin,
) -> Result<()> {
    expect(slot, Kind::Scalar)?;
    overwrite(slot, Node::plain(text, tag, by));
    Ok(())
}

/// Changes the text and nothing else, so the old type holds.
pub fn retext(slot: &mut Node, text: Text, by: Origin) {
    if let Some(scalar) = slot.as_scalar_mut() {
        scalar.text = text;
        scalar.twin_written = scalar.twin != 0;
        slot.origin = by;
    }
}

/// Sets an entry of a map. A null stays null.
pub fn set_entry(map: &mut Node, key: &str, value: Node) -> Result<()> {
    expect(map, Kind::Map)?;
    let Some(entries) = map.as_map_mut() else { return Ok(()) };
    match entries.get_mut(key) {
        Some(slot) => overwrite(slot, value),
        None => entries.insert(key, guarded(&value).unwrap_or(value)),
    }
    Ok(())
}

/// A string for a new field.
pub fn string(text: impl Into<Text>, by: Origin) -> Node {
    let node = Node::string(text, by);
    guarded(&node).unwrap_or(node)
}

/// The node in quotes, if it is a bare string that YAML 1.1 would read as something else.
pub fn guarded(node: &Node) -> Option<Node> {
    let scalar = node.as_scalar()?;
    let is_bare = scalar.style == Style::Plain
        && matches!(scalar.tag, Tag::Str | Tag::Open)
        && !scalar.text.is_empty();
    let is_typed = |text| {
        !matches!(typing::resolve(text), Tag::Str | Tag::Timestamp)
            || typing::old_bool(text).is_some()
    };
    (is_bare && is_typed(&scalar.text))
        .then(|| Scalar { style: Style::Double, ..scalar.clone() }.at(node.origin))
}

/// Requires a node of this kind. Null passes for any kind.
pub fn expect(node: &Node, kind: Kind) -> Result<()> {
    if node.kind() == kind || node.is_null() {
        return Ok(());
    }
    Err(Diagnostic::error(
        node.origin,
        format!("expected {}, found {}", kind.describe(), node.describe()),
    )
    .hint("correct this field, or the path that leads to it"))
}
