//! Which styles can carry a given string.

use crate::yaml::{Style, typing};

/// What a string holds that limits its choice of style.
#[derive(Clone, Copy)]
pub struct Traits(u16);

const NEWLINE: u16 = 1;
/// U+2028 or U+2029, which YAML 1.1 counts as line breaks and 1.2 does not.
const SEPARATOR: u16 = 1 << 1;
const TAB: u16 = 1 << 2;
/// The text has a character that only an escape can carry.
const CONTROL: u16 = 1 << 3;
/// Above U+FFFF, which go-yaml escapes.
const ASTRAL: u16 = 1 << 4;
/// Bare, it would be read as syntax.
const SYNTAX: u16 = 1 << 5;
const SPACE_ENDS_LINE: u16 = 1 << 6;
const SPACE_ENDS_TEXT: u16 = 1 << 7;
const SPACE_STARTS_LINE: u16 = 1 << 8;
/// The text has a carriage return or U+0085.
const ODD_BREAK: u16 = 1 << 9;

const BLOCK: usize = 32;

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

impl Traits {
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let mut found = match bytes {
            [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => SYNTAX,
            [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => SYNTAX,
            [first, ..] if b"#,[]{}&*!|>'\"%@` ".contains(first) => SYNTAX,
            _ => 0,
        };
        if text.ends_with(' ') {
            found |= SYNTAX | SPACE_ENDS_TEXT;
        }
        let is_dull = |b: u8| (b' '..=b'~').contains(&b) & (b != b':') & (b != b'#');
        // Without branches this is vectorised, and most blocks need no second look. A colon inside
        // a word is dull too: dashboards are long lines of JSON that are full of them.
        let is_dull_block = |start: usize| match bytes[start..].first_chunk::<{ BLOCK + 1 }>() {
            Some(block) => (0..BLOCK).fold(true, |dull, at| {
                let is_in_word = (block[at] == b':') & block[at + 1].is_ascii_graphic();
                dull & (is_dull(block[at]) | is_in_word)
            }),
            None => bytes[start..].iter().fold(true, |dull, b| dull & is_dull(*b)),
        };
        let blocks = (0..bytes.len()).step_by(BLOCK).filter(|start| !is_dull_block(*start));
        let places = blocks.flat_map(|start| start..bytes.len().min(start + BLOCK));
        for at in places.filter(|at| !is_dull(bytes[*at]) && text.is_char_boundary(*at)) {
            let mut chars = text[at..].chars();
            let c = chars.next().unwrap_or_default();
            let after_space = at > 0 && bytes[at - 1] == b' ';
            let next = chars.next();
            found |= match c {
                ':' if next.is_none_or(|next| next == ' ' || is_break(next)) => SYNTAX,
                '#' if after_space => SYNTAX,
                '\n' => NEWLINE,
                '\t' => TAB,
                '\u{2028}' | '\u{2029}' => SEPARATOR,
                '\r' | '\u{85}' => CONTROL | ODD_BREAK,
                '\u{10000}'.. => ASTRAL,
                _ if is_control(c) => CONTROL,
                _ => 0,
            };
            if is_break(c) {
                found |= if after_space { SPACE_ENDS_LINE } else { 0 };
                found |= if next == Some(' ') { SPACE_STARTS_LINE } else { 0 };
            }
        }
        Self(found)
    }

    fn has(self, any: u16) -> bool {
        self.0 & any != 0
    }

    pub fn has_break(self) -> bool {
        self.has(NEWLINE | SEPARATOR | ODD_BREAK)
    }

    /// Whether go-yaml v3 keeps the string as a `|` or `>` block.
    pub fn fits_block(self) -> bool {
        !self.has(CONTROL | ASTRAL | SPACE_ENDS_LINE | SPACE_ENDS_TEXT)
    }

    /// The style in which go-yaml v3 writes a string that asks for `wanted`.
    pub fn nearest(self, wanted: Style) -> Style {
        let needs_escapes = self.has(TAB | CONTROL | ASTRAL | SPACE_ENDS_LINE | SPACE_STARTS_LINE);
        match wanted {
            Style::Plain if self.has(NEWLINE) => self.nearest(Style::Literal),
            Style::Literal | Style::Folded if self.fits_block() => wanted,
            Style::Plain if !needs_escapes && !self.has(SYNTAX | SEPARATOR) => wanted,
            Style::Plain | Style::Single if !needs_escapes => Style::Single,
            _ => Style::Double,
        }
    }

    /// go-yaml v2's choice, which differs from v3's in escaping every tab.
    pub(super) fn kustomize_style(self, looks_typed: impl FnOnce() -> bool) -> Style {
        if self.has(TAB) || looks_typed() { Style::Double } else { self.nearest(Style::Plain) }
    }

    pub(super) fn review_style(self, text: &str) -> Style {
        if self.has(CONTROL | SEPARATOR) || typing::is_ambiguous(text) {
            Style::Double
        } else if self.has(NEWLINE) && !text.trim_ascii().is_empty() {
            Style::Literal
        } else if self.has(NEWLINE | TAB) {
            Style::Double
        } else if self.has(SYNTAX) {
            Style::Single
        } else {
            Style::Plain
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trait_is_found_at_any_place_in_a_block() {
        for middle in [":", ": ", ":\n", ":\u{2028}", " #", "#", " \n ", "\t", "\u{7f}", "é", "😀"]
        {
            for after in ["", "x", &"x".repeat(2 * BLOCK)] {
                let short = Traits::of(&format!("x{middle}{}", &after[..after.len().min(1)]));
                for before in 1..3 * BLOCK {
                    let text = format!("{}{middle}{after}", "x".repeat(before));
                    assert_eq!(Traits::of(&text).0, short.0, "{text:?}");
                }
            }
        }
    }
}
