//! What a bare scalar means.
//!
//! The parser tags scalars as go-yaml v3 does, where `yes` is a string. A tree is *typed* once
//! every tag is final and every number, boolean and null is spelled one way; printers and hashes
//! take typed trees.

use super::{Node, Number, Scalar, Style, Tag, Text, Value, number, timestamp};
use crate::diagnostic::{Diagnostic, Origin, Result};

pub fn resolve(text: &str) -> Tag {
    match text.as_bytes() {
        b"" | b"~" | b"null" | b"Null" | b"NULL" => Tag::Null,
        b"true" | b"True" | b"TRUE" | b"false" | b"False" | b"FALSE" => Tag::Bool,
        [b'0'..=b'9', _, _, _, b'-', ..] if timestamp::to_rfc3339(text).is_some() => Tag::Timestamp,
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => Number::parse(text).map_or(Tag::Str, Number::tag),
        _ => Tag::Str,
    }
}

/// The words that only YAML 1.1 reads as booleans.
pub fn old_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Whether go-yaml puts this string in double quotes, lest it be read as another type.
pub fn go_quotes(text: &str) -> bool {
    resolve(text) != Tag::Str || old_bool(text).is_some() || is_base60(text)
}

/// Whether any YAML 1.1 or 1.2 parser might read this bare text as something other than a string.
pub fn is_ambiguous(text: &str) -> bool {
    if go_quotes(text) || text == "=" || text == "<<" {
        return true;
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return false;
    }
    // Go takes a number that overflows for a string; other parsers do not.
    let bare = text.trim_start_matches(['+', '-']).replace('_', "");
    let radix_digits = ["0x", "0o", "0b"].into_iter().find_map(|prefix| bare.strip_prefix(prefix));
    number::is_decimal(&bare)
        || bare == "."
        || radix_digits.is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))
        || timestamp::has_date_shape(text)
}

/// `1:30`, which YAML 1.1 reads as 90.
fn is_base60(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    let is_sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        is_digits(first) && is_digits(fraction) && rest.split(':').all(is_sixtieth)
    })
}

/// `text` read as a `tag` and passed through JSON, in its one spelling.
pub fn canonical(text: &Text, tag: Tag, origin: Origin) -> Result<(Text, Tag)> {
    Ok(match tag {
        Tag::Str | Tag::Open => (text.clone(), Tag::Str),
        Tag::Null => ("null".into(), Tag::Null),
        Tag::Bool => (text.to_ascii_lowercase(), Tag::Bool),
        Tag::Timestamp => (timestamp::to_rfc3339(text).unwrap_or_else(|| text.clone()), Tag::Str),
        Tag::Int if is_small_int(text) => (text.clone(), Tag::Int),
        Tag::Int | Tag::Float => {
            let number = Number::parse(text).and_then(Number::through_json).ok_or_else(|| {
                Diagnostic::error(origin, "Kubernetes objects cannot hold infinity or NaN")
                    .hint("quote the value if it is meant as a string")
            })?;
            (number.yaml_text(), number.tag())
        }
    })
}

/// The error for a scalar whose text does not fit its tag.
pub fn mismatch(tag: Tag, origin: Origin) -> Diagnostic {
    let wanted =
        if tag == Tag::Timestamp { "a date" } else { Node::plain("", tag, origin).describe() };
    Diagnostic::error(origin, format!("this value goes into a field that must stay {wanted}")).hint(
        "a replacement keeps its target's type, so give the target a placeholder such \
         as `\"\"`; or remove the `!!` tag",
    )
}

fn is_small_int(text: &str) -> bool {
    text.len() < 18
        && (text == "0" || !text.starts_with('0'))
        && text.bytes().all(|b| b.is_ascii_digit())
}

/// Types a freshly parsed tree as Kubernetes does: YAML 1.1, with timestamps and keys as strings.
pub fn as_kubernetes(node: &Node) -> Result<Node> {
    Ok(retype(node)?.unwrap_or_else(|| node.clone()))
}

fn retype(node: &Node) -> Result<Option<Node>> {
    if let Value::Scalar(scalar) = &node.value {
        if scalar.tag == Tag::Str && old_bool(&scalar.text).is_none() {
            return Ok(None);
        }
        let (text, tag) = kubernetes_scalar(&scalar.text, scalar.tag, scalar.style, node.origin)?;
        let changed = tag != scalar.tag || text != scalar.text;
        return Ok(changed.then(|| Scalar::new(text, tag, scalar.style).at(node.origin)));
    }
    let mut copy = node.with_children(retype)?;
    for (at, entry) in node.entries().iter().enumerate() {
        let key = &entry.key;
        if key.style == Style::Plain && (!key.is_string || old_bool(&key.text).is_some()) {
            let (text, _) =
                kubernetes_scalar(&key.text, resolve(&key.text), key.style, key.origin)?;
            if let Some(map) = copy.get_or_insert_with(|| node.clone()).as_map_mut() {
                map.make_mut()[at].key = super::Key::new(text, key.origin);
            }
        }
    }
    Ok(copy)
}

fn kubernetes_scalar(text: &Text, tag: Tag, style: Style, origin: Origin) -> Result<(Text, Tag)> {
    match (tag, old_bool(text)) {
        (Tag::Str, Some(value)) if style == Style::Plain => {
            Ok((value.to_string().into(), Tag::Bool))
        }
        (Tag::Timestamp, _) => Ok((text.clone(), Tag::Str)),
        (Tag::Int | Tag::Float | Tag::Bool | Tag::Null, _) if resolve(text) != tag => {
            Err(mismatch(tag, origin))
        }
        _ => canonical(text, tag, origin),
    }
}
