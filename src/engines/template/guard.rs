//! Keeps a value from being read as YAML.
//!
//! While a template writes YAML, each character of a value that means something to a parser is
//! spelled in Unicode noncharacters, which mean nothing in any style of scalar. They are spelled
//! back once the text is parsed.

use std::borrow::Cow;
use std::cell::Cell;

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::{Key, Node, Scalar, Style, Tag};

/// The first of sixteen hexadecimal digits; two of them spell a byte.
const ZERO: u32 = 0xFDD0;
/// Stands for nothing, and makes a string of the scalar that holds it.
const STRING: char = '\u{FDE0}';
/// Stands for nothing, on a line that `indent` laid out for a block scalar.
pub const INDENTED: char = '\u{FDE1}';

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
}

pub fn is_on() -> bool {
    IS_ON.get()
}

/// Renders nest when a thread takes other work while it waits, so the old setting is put back.
pub fn with<T>(on: bool, render: impl FnOnce() -> T) -> T {
    let before = IS_ON.replace(on);
    let result = render();
    IS_ON.set(before);
    result
}

fn is_reserved(c: char) -> bool {
    ('\u{FDD0}'..=INDENTED).contains(&c)
}

pub fn find_reserved(text: &str) -> Option<usize> {
    memchr::memchr_iter(0xEF, text.as_bytes()).find(|at| text[*at..].starts_with(is_reserved))
}

fn spell(out: &mut String, c: char) {
    for byte in c.encode_utf8(&mut [0; 4]).bytes() {
        out.extend(
            [byte >> 4, byte & 15]
                .into_iter()
                .filter_map(|digit| char::from_u32(ZERO + u32::from(digit))),
        );
    }
}

/// `text` with the characters spelled that `is_special` picks by their offset.
pub fn spelled(text: &str, is_special: impl Fn(usize, char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if is_special(at, c) { spell(&mut out, c) } else { out.push(c) }
    }
    out
}

/// Text on its way into a template, where its own noncharacters must not be taken for ours.
pub fn admit(text: &str) -> Cow<'_, str> {
    match find_reserved(text) {
        Some(_) => spelled(text, |_, c| is_reserved(c)).into(),
        None => text.into(),
    }
}

/// What a YAML parser refuses, or takes for a line break, even between double quotes.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Ordinary words are left as they are, so that a template can still compare what a macro wrote.
pub fn protect(text: &str) -> String {
    let mut out = spelled(text, |at, c| match c {
        ' ' => at == 0 || at == text.len() - 1,
        _ if c.is_ascii() => !c.is_ascii_alphanumeric() && !"-._/=+()$;<^~".contains(c),
        _ => is_unprintable(c),
    });
    if !text.starts_with(char::is_alphabetic) || may_be_part_of_another_type(text) {
        out.insert(0, STRING);
    }
    out
}

fn may_be_part_of_another_type(text: &str) -> bool {
    let in_word = || "true false null yes no on off .inf .nan".contains(&text.to_ascii_lowercase());
    (text.len() <= 5 && in_word())
        || text.bytes().all(|b| b.is_ascii_hexdigit() || b"xXoO_+-.".contains(&b))
}

pub fn restore(text: &str) -> Cow<'_, str> {
    if find_reserved(text).is_none() {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    let mut high = None;
    for c in text.chars().filter(|c| ![STRING, INDENTED].contains(c)) {
        if !is_reserved(c) {
            bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
            continue;
        }
        let digit = (u32::from(c) - ZERO) as u8;
        match high.take() {
            Some(high) => bytes.push(high << 4 | digit),
            None => high = Some(digit),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// The tree with the guard's spelling undone, or `None` if it has none.
pub fn restored(node: &Node) -> Result<Option<Node>> {
    if let Some(Scalar { text, style, .. }) = node.as_scalar() {
        return Ok(restored_text(text, *style, node.origin)?
            .map(|(text, style)| Scalar::new(text, Tag::Str, style).at(node.origin)));
    }
    let mut copy = node.with_children(restored)?;
    for (at, Key { text, style, origin, .. }) in
        node.entries().iter().map(|entry| &entry.key).enumerate()
    {
        if let Some((text, style)) = restored_text(text, *style, *origin)?
            && let Some(map) = copy.get_or_insert_with(|| node.clone()).as_map_mut()
        {
            map.make_mut()[at].key = Key { style, ..Key::new(text, *origin) };
        }
    }
    Ok(copy)
}

fn restored_text(text: &str, style: Style, origin: Origin) -> Result<Option<(String, Style)>> {
    if find_reserved(text).is_none() {
        return Ok(None);
    }
    if text.contains(INDENTED) && !matches!(style, Style::Literal | Style::Folded) {
        return Err(Diagnostic::error(origin, "`indent` on a string of several lines needs a block scalar")
            .hint("put `|` after the key, or drop `indent`; to splice the text as YAML, write `| safe | indent(…)`"));
    }
    let style = if style == Style::Plain { Style::Double } else { style };
    Ok(Some((restore(text).into_owned(), style)))
}
