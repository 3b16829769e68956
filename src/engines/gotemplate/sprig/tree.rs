//! Turns a template's value into a typed tree, for the printers of YAML and JSON.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::diagnostic::Origin;
use crate::engines::gotemplate::{MAX_TEXT, Result, Value, deeper, fmt};
use crate::yaml::{Entry, Node, Number, Tag, Text, json};

/// What printing a node costs besides its text, roughly.
const NODE_BYTES: usize = 16;

/// The Go library that would print the value, since each spells some things in its own way.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoder {
    Json,
    /// Kubernetes' YAML library, which prints what it reads back from JSON.
    YamlThroughJson,
    /// YAML as go-yaml v3 writes it.
    Yaml,
}

/// A tree, and what its maker met on the way.
pub struct Tree {
    pub root: Node,
    /// For each U+FFFD in the order of the tree, whether it stands for a byte that is not UTF-8.
    pub replaced: Vec<bool>,
}

/// `None` if the encoder has no way to write the value, as JSON has none for infinity.
pub fn build(value: &Value, encoder: Encoder) -> Result<Option<Tree>> {
    let mut builder = Builder { encoder, bytes: 0, replaced: Vec::new(), is_printable: true };
    let root = builder.node(value, 0)?;
    Ok(builder.is_printable.then_some(Tree { root, replaced: builder.replaced }))
}

struct Builder {
    encoder: Encoder,
    bytes: usize,
    replaced: Vec<bool>,
    is_printable: bool,
}

impl Builder {
    fn node(&mut self, value: &Value, depth: usize) -> Result<Node> {
        const NOWHERE: Origin = Origin::UNKNOWN;
        self.bytes += NODE_BYTES + depth;
        if self.bytes > MAX_TEXT {
            return Err(format!("the text would be longer than {} MiB", MAX_TEXT >> 20).into());
        }
        let uses_json = self.encoder != Encoder::Yaml;
        Ok(match value {
            Value::Missing | Value::Nil => Node::null(NOWHERE),
            Value::List(list) if list.is_nil() && uses_json => Node::null(NOWHERE),
            Value::Dict(dict) if dict.is_nil() && uses_json => Node::null(NOWHERE),
            Value::Bool(flag) => Node::bool(*flag, NOWHERE),
            Value::Int(number, ty) if ty.kind.is_unsigned() => integer((*number as u64).into()),
            Value::Int(number, _) => integer((*number).into()),
            Value::Float(number) => self.float(*number),
            Value::Str(text) => Node::string(self.text(text), NOWHERE),
            Value::Bytes(bytes) if uses_json => {
                Node::string(data_encoding::BASE64.encode(bytes), NOWHERE)
            }
            Value::Bytes(bytes) => {
                Node::seq(bytes.iter().map(|b| integer((*b).into())).collect(), NOWHERE)
            }
            Value::List(list) => {
                let mut items = crate::yaml::Seq::with_capacity(list.len());
                for item in list.iter() {
                    items.push(self.node(item, deeper(depth)?)?);
                }
                Node::seq(items, NOWHERE)
            }
            Value::Dict(dict) => {
                self.map(dict.read().iter().map(|(key, value)| (&key[..], value)), depth)?
            }
            Value::Object(object) => match object.json() {
                Some(Value::Str(time)) if !uses_json && object.type_name() == "time.Time" => {
                    Node::plain(time.lossy(), Tag::Timestamp, NOWHERE)
                }
                Some(stand_in) => self.node(&stand_in, deeper(depth)?)?,
                None => {
                    let fields = object.json_fields();
                    self.map(fields.iter().map(|(name, value)| (name.as_bytes(), value)), depth)?
                }
            },
        })
    }

    fn map<'v>(
        &mut self,
        pairs: impl ExactSizeIterator<Item = (&'v [u8], &'v Value)>,
        depth: usize,
    ) -> Result<Node> {
        let mut entries = Vec::with_capacity(pairs.len());
        for (key, value) in pairs {
            // Read back, a key that was broken over two lines is an error.
            self.is_printable &= self.encoder != Encoder::YamlThroughJson
                || key.is_ascii()
                || !key.contains_str("\u{85}");
            entries.push(Entry::new(self.text(key), self.node(value, deeper(depth)?)?));
        }
        Ok(Node::map(entries.into_iter().collect(), Origin::UNKNOWN))
    }

    fn text(&mut self, bytes: &[u8]) -> Text {
        self.bytes += bytes.len();
        let text = str::from_utf8(bytes)
            .map_or_else(|_| Cow::Owned(super::arguments::chars(bytes).collect()), Cow::from);
        if self.encoder == Encoder::Json && !bytes.is_ascii() {
            let marks = fmt::runes(bytes).filter(|(c, _)| *c == char::REPLACEMENT_CHARACTER);
            self.replaced.extend(marks.map(|(_, size)| size == 1));
        }
        if self.encoder == Encoder::YamlThroughJson {
            match json::reread_as_yaml(&text) {
                Ok(Some(folded)) => return folded,
                Ok(None) => {}
                Err(_) => self.is_printable = false,
            }
        }
        text.into()
    }

    fn float(&mut self, value: f64) -> Node {
        let number = Number::Float(value);
        let text = match self.encoder {
            _ if value.fract() == 0.0 && (1.0..1e6).contains(&value.abs()) => {
                return integer(value as i128);
            }
            Encoder::Yaml if value.is_nan() => ".nan".into(),
            Encoder::Yaml if value.is_infinite() => {
                if value < 0.0 { "-.inf" } else { ".inf" }.into()
            }
            Encoder::Yaml => number.yaml_text(),
            Encoder::Json | Encoder::YamlThroughJson => {
                self.is_printable &= value.is_finite();
                number
                    .through_json()
                    .filter(|_| self.encoder != Encoder::Json)
                    .unwrap_or(number)
                    .yaml_text()
            }
        };
        let tag = if self.encoder == Encoder::Json && value == 0.0 { Tag::Int } else { Tag::Float };
        Node::plain(text, tag, Origin::UNKNOWN)
    }
}

fn integer(number: i128) -> Node {
    Node::plain(Number::Int(number).yaml_text(), Tag::Int, Origin::UNKNOWN)
}
