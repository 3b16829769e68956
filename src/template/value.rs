//! Typed trees as minijinja values, and back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Error, ErrorKind, Value};

use super::{Reads, guard};
use crate::diagnostic::Origin;
use crate::yaml::{Entry, Key, MAX_DEPTH, Node, Number, Scalar, Style, Tag, Text};

/// Set when a template reads a var whose own template has not been expanded yet.
pub type TooEarly = Arc<AtomicBool>;

/// Nothing is converted until it is read, so large vars cost each template nothing.
#[derive(Debug)]
struct Collection(Node, TooEarly, Option<Watched>);

/// Where a map's reads are noted, and its own path among the vars.
type Watched = (Arc<Reads>, Vec<Text>);

pub fn from_vars(vars: &Node, too_early: &TooEarly, reads: &Arc<Reads>) -> Value {
    let watched = reads.is_on().then(|| (reads.clone(), Vec::new()));
    Value::from_object(Collection(vars.clone(), too_early.clone(), watched))
}

pub fn from_node(node: &Node, too_early: &TooEarly) -> Value {
    let Some(scalar) = node.as_scalar() else {
        return Value::from_object(Collection(node.clone(), too_early.clone(), None));
    };
    match (scalar.tag, Number::parse(&scalar.text)) {
        (Tag::Open, _) => {
            too_early.store(true, Ordering::Relaxed);
            Value::UNDEFINED
        }
        (Tag::Null, _) => Value::from(()),
        (Tag::Bool, _) => Value::from(scalar.text.eq_ignore_ascii_case("true")),
        (Tag::Int, Some(Number::Int(number))) => {
            i64::try_from(number).map_or_else(|_| Value::from(number), Value::from)
        }
        (Tag::Float, Some(number)) => Value::from(number.as_f64()),
        _ => Value::from(guard::admit(&scalar.text)),
    }
}

impl Object for Collection {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.0.as_seq().is_some() { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let child = match (self.0.as_seq(), key.as_str()) {
            (Some(items), _) => items.get(key.as_usize()?),
            (None, Some(key)) => self.0.get(&guard::restore(key)),
            (None, None) => self.0.get(&key.to_string()),
        };
        let child = child?;
        let Some((reads, path)) = &self.2 else { return Some(from_node(child, &self.1)) };
        let path = [path, &[Text::from(key.to_string())][..]].concat();
        reads.note(&path, child.as_map().is_none());
        Some(match child.as_map() {
            Some(_) => {
                Value::from_object(Self(child.clone(), self.1.clone(), Some((reads.clone(), path))))
            }
            None => from_node(child, &self.1),
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.2.iter().for_each(|(reads, path)| reads.note(path, true));
        match self.0.as_seq() {
            Some(items) => Enumerator::Seq(items.len()),
            None => Enumerator::Values(
                self.0
                    .entries()
                    .iter()
                    .map(|entry| Value::from(guard::admit(&entry.key.text)))
                    .collect(),
            ),
        }
    }
}

pub fn to_node(value: &Value, origin: Origin) -> Result<Node, Error> {
    convert(value, origin, 0)
}

fn convert(value: &Value, origin: Origin, depth: usize) -> Result<Node, Error> {
    if depth >= MAX_DEPTH / 2 {
        return Err(Error::new(ErrorKind::InvalidOperation, "the value is nested too deeply"));
    }
    let child = |child: &Value| convert(child, origin, depth + 1);
    Ok(match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => {
            Node::seq(value.try_iter()?.map(|item| child(&item)).collect::<Result<_, _>>()?, origin)
        }
        ValueKind::Map => {
            let entry = |key: Value| {
                let value = child(&value.get_item(&key)?)?;
                Ok(Entry {
                    key: Key { style: Style::Double, ..Key::new(to_text(&key)?, origin) },
                    value,
                })
            };
            Node::map(value.try_iter()?.map(entry).collect::<Result<_, Error>>()?, origin)
        }
        ValueKind::None => Node::null(origin),
        ValueKind::Bool => Node::bool(value.is_true(), origin),
        ValueKind::Number => Node::plain(
            value.to_string(),
            if value.is_integer() { Tag::Int } else { Tag::Float },
            origin,
        ),
        _ => string(to_text(value)?, origin),
    })
}

/// In quotes, so that no later reader takes it for another type.
pub fn string(text: impl Into<Text>, origin: Origin) -> Node {
    Scalar::new(text, Tag::Str, Style::Double).at(origin)
}

/// A single value as part of a string, in YAML's spelling.
pub fn to_text(value: &Value) -> Result<String, Error> {
    let refuse = |what| {
        Err(Error::new(
            ErrorKind::InvalidOperation,
            format!("{what} cannot be part of a string; use `toyaml`, `tojson` or `join`"),
        ))
    };
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::None => Ok("null".into()),
        ValueKind::Seq | ValueKind::Iterable => refuse("a list"),
        ValueKind::Map => refuse("a map"),
        ValueKind::Bytes => {
            Err(Error::new(ErrorKind::InvalidOperation, "bytes need `b64encode` or `sha256`"))
        }
        _ => Ok(guard::restore(&value.to_string()).into_owned()),
    }
}
