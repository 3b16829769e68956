//! Bounds the length of a template's tags. minijinja compiles a chain such as `a + b + …` by
//! recursion, and has no limit of its own for that.

use crate::diagnostic::{Diagnostic, Origin, Result};

/// In one `{{ }}` or `{% %}`, not counting white space and strings.
const MAX_CHARACTERS: usize = 20_000;

/// `origin` gives the place of an offset in `text`.
pub fn check(text: &str, origin: impl Fn(usize) -> Origin) -> Result<()> {
    let mut at = 0;
    while text.len() - at > MAX_CHARACTERS
        && let Some(start) = text[at..].find('{').map(|found| at + found)
    {
        let rest = &text[start..];
        at = start
            + match rest.as_bytes().get(1) {
                Some(b'#') => rest.find("#}").unwrap_or(rest.len()),
                Some(b'{' | b'%') => {
                    let (length, characters) = measure(rest.as_bytes());
                    if characters > MAX_CHARACTERS {
                        let message = format!("this tag has more than {MAX_CHARACTERS} characters");
                        return Err(Diagnostic::error(origin(start), message)
                            .hint("close it, split it, or move its data into vars"));
                    }
                    length + raw_text(rest, length)
                }
                _ => 1,
            };
    }
    Ok(())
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
