//! Finds and replaces parts of a text.

use std::ops::Range;

pub const MASK: &str = "***";

/// `mark` gets the position of each span among `spans`.
pub fn replace<'m>(text: &str, spans: &[Range<usize>], mark: impl Fn(usize) -> &'m str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for (at, span) in spans.iter().enumerate() {
        masked.extend([&text[copied..span.start], mark(at)]);
        copied = span.end;
    }
    masked + &text[copied..]
}

/// Whether `word` is in a list that spaces part.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// The runs of bytes that `is_part` accepts. It must accept only ASCII.
pub fn runs(text: &str, is_part: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| is_part(*byte))?;
        end = start + bytes[start..].iter().take_while(|byte| is_part(**byte)).count();
        Some(start..end)
    })
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
