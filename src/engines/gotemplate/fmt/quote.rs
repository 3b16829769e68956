//! Go's view of bytes as characters, and its quoted strings.

use std::io::Write;

/// Each character with its size. A byte that is not UTF-8 is U+FFFD of size 1, as in Go.
pub fn runes(bytes: &[u8]) -> impl Iterator<Item = (char, usize)> + '_ {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let size = if first.is_ascii() { 1 } else { first.leading_ones() as usize };
        let text = rest.get(..size).and_then(|bytes| std::str::from_utf8(bytes).ok());
        let rune = text.and_then(|text| text.chars().next());
        let (rune, size) = rune.map_or((char::REPLACEMENT_CHARACTER, 1), |rune| (rune, size));
        rest = &rest[size..];
        Some((rune, size))
    })
}

/// Go's `unicode.IsPrint`.
pub fn is_print(rune: char) -> bool {
    if rune.is_ascii() {
        return !rune.is_ascii_control();
    }
    // Rust escapes the same categories, and combining marks too if they come first.
    format!("a{rune}").escape_debug().count() == 2
}

/// Appends `%q` of a string.
pub fn quote(out: &mut Vec<u8>, text: &[u8]) {
    quote_with(out, text, b'"', false);
}

pub(super) fn quote_with(out: &mut Vec<u8>, text: &[u8], mark: u8, ascii_only: bool) {
    out.reserve(text.len() + 2);
    out.push(mark);
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && *byte != mark && *byte != b'\\';
    let mut at = text.iter().take_while(|byte| is_plain(byte)).count();
    out.extend_from_slice(&text[..at]);
    for (rune, size) in runes(&text[at..]) {
        let bytes = &text[at..at + size];
        at += size;
        let code = u32::from(rune);
        let _ = match bytes[0] {
            byte if is_plain(&byte) => out.write_all(bytes),
            byte @ 7..=13 => out.write_all(&[b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            byte @ b' '..=b'~' => out.write_all(&[b'\\', byte]),
            byte if size == 1 => write!(out, "\\x{byte:02x}"),
            _ if !ascii_only && is_print(rune) => out.write_all(bytes),
            _ if code < 0x10000 => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(mark);
}

pub(super) fn can_backquote(text: &[u8]) -> bool {
    let fits = |c: char| c == '\t' || !(c.is_ascii_control() || c == '`' || c == '\u{feff}');
    std::str::from_utf8(text).is_ok_and(|text| text.chars().all(fits))
}
