//! Finds a template's tags, and bounds their length. minijinja compiles a chain such as `a + b + …`
//! by recursion, and has no limit of its own for that.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Origin, Result};

/// The limit on one `{{ }}` or `{% %}`, not counting white space and strings.
const MAX_CHARACTERS: usize = 20_000;

/// `origin` gives the place of an offset in `text`.
pub fn check(text: &str, origin: impl Fn(usize) -> Origin) -> Result<()> {
    if text.len() <= MAX_CHARACTERS {
        return Ok(());
    }
    all(text).find(|(_, characters)| *characters > MAX_CHARACTERS).map_or(Ok(()), |(tag, _)| {
        let message = format!("this tag has more than {MAX_CHARACTERS} characters");
        Err(Diagnostic::error(origin(tag.start), message)
            .hint("close it, split it, or move its data into vars"))
    })
}

/// Each tag outside comments and `raw` blocks, and how many of its characters count.
pub fn all(text: &str) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find('{')?;
            let rest = &text[start..];
            match rest.as_bytes().get(1) {
                Some(b'#') => at = start + rest.find("#}").unwrap_or(rest.len()),
                Some(b'{' | b'%') => {
                    let (length, characters) = measure(rest.as_bytes());
                    at = start + length + raw_text(rest, length);
                    return Some((start..start + length, characters));
                }
                _ => at = start + 1,
            }
        }
    })
}

/// The length of the tag that `text` starts with, and how many of its characters count.
fn measure(text: &[u8]) -> (usize, usize) {
    let (mut at, mut characters, mut depth, mut quote) = (2, 0, 0, None);
    let end = if text[1] == b'{' { b"}}" } else { b"%}" };
    while let Some(&byte) = text.get(at) {
        match (quote, byte) {
            (Some(_), b'\\') => at += 1,
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            _ if depth == 0 && text[at..].starts_with(end) => return (at + 2, characters),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth -= 1,
            (None, _) => {}
        }
        characters += usize::from(quote.is_none() && !byte.is_ascii_whitespace());
        at += 1;
    }
    (text.len(), characters)
}

/// If the first `length` bytes of `text` are a `raw` tag, how many more lead up to its end.
fn raw_text(text: &str, length: usize) -> usize {
    let is_named = |tag: &str, name: &str| {
        let words = tag.strip_prefix("{%").map(|it| it.trim_start_matches(['-', '+']).trim_start());
        let after = words.and_then(|words| words.strip_prefix(name));
        after.is_some_and(|it| it.trim_start().trim_start_matches(['-', '+']).starts_with("%}"))
    };
    if !is_named(text, "raw") {
        return 0;
    }
    let rest = &text[length..];
    let mut starts = rest.match_indices("{%").map(|(at, _)| at);
    starts.find(|at| is_named(&rest[*at..], "endraw")).unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_minijinja_would_compile_counts() {
        let chain = "+a".repeat(MAX_CHARACTERS);
        let passes = |text: &str| check(&text.replace('X', &chain), |_| Origin::UNKNOWN).is_ok();
        for text in ["{{ a }}X", "{{ 'X' }}", "{# {{ X #}", "{%- raw %}{{ X{% endraw %}", "{a: X}"]
        {
            assert!(passes(text), "{text}");
        }
        for text in [
            "{{ aX }}",
            "{% if '%}'X %}",
            r"{{ '\'}}'X }}",
            "{{ {a: {b: 1}}X }}",
            "{# ' #}{{ aX }}",
            "{% raw %}{{ '{% endraw %}{{ aX }}",
        ] {
            assert!(!passes(text), "{text}");
        }
    }
}
