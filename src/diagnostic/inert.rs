//! Keeps users' text from steering a terminal, or the CI runner that reads a job's log.

use std::borrow::Cow;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Colours {
    Kept,
    Escaped,
}

/// `text` with a JSON escape in place of each character that would be obeyed, so that JSON stays
/// the same data. Those are control characters, and the starts of commands: `::name::` at the start
/// of a line and `##[name]` anywhere for GitHub's runner, and `##vso[` for Azure's.
pub fn inert(text: &str, colours: Colours) -> Cow<'_, str> {
    let may_be_control = |b: u8| (b < b' ' && b != b'\n' && b != b'\t') || b == 0x7f || b == 0xc2;
    if !text.bytes().any(may_be_control) && !text.contains("::") && !text.contains("##") {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    let mut shown = String::new();
    for line in text.split_inclusive('\n') {
        shown.clear();
        let (mut rest, mut is_blank) = (line, true);
        while let Some(c) = rest.chars().next() {
            if let Some(length) = colour(rest).filter(|_| colours == Colours::Kept) {
                out += &rest[..length];
                rest = &rest[length..];
                continue;
            }
            let is_obeyed = match c {
                '\n' | '\t' => false,
                ':' => is_blank && rest.strip_prefix("::").is_some_and(|it| it.contains("::")),
                '[' => shown.ends_with("##") || shown.ends_with("##vso"),
                _ => c.is_control(),
            };
            match is_obeyed {
                true => _ = write!(out, "\\u{:04x}", u32::from(c)),
                false => out.push(c),
            }
            shown.push(c);
            is_blank &= c.is_whitespace();
            rest = &rest[c.len_utf8()..];
        }
    }
    out.into()
}

/// The length of the sequence that sets a colour, if `text` starts with one.
fn colour(text: &str) -> Option<usize> {
    let rest =
        text.strip_prefix("\x1b[")?.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    rest.strip_prefix('m').map(|after| text.len() - after.len())
}
