//! Go regular expressions. Most are plain names, and those are never compiled.

use regex_lite::Regex;

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::Text;

const SPECIAL: &[u8] = br"\+*?()|[]{}^$";

/// Whether `.` is the only special character that the expression may hold.
pub fn is_dotted(expression: &str) -> bool {
    expression.bytes().all(|b| b.is_ascii() && !SPECIAL.contains(&b))
}

/// Matches a whole string. The empty pattern matches any.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    text: Text,
    regex: Option<Box<Regex>>,
}

impl Pattern {
    pub fn new(text: &Text, origin: Origin) -> Result<Self> {
        let regex =
            (!is_dotted(text)).then(|| go_regex(&format!("^(?:{text})$"), origin)).transpose()?;
        Ok(Self { text: text.clone(), regex: regex.map(Box::new) })
    }

    pub fn is_any(&self) -> bool {
        self.text.is_empty()
    }

    pub fn matches(&self, subject: &str) -> bool {
        match &self.regex {
            Some(regex) => regex.is_match(subject),
            None if self.is_any() => true,
            None => {
                let mut subject = subject.chars();
                self.text
                    .chars()
                    .all(|wanted| subject.next().is_some_and(|c| c == wanted || wanted == '.'))
                    && subject.next().is_none()
            }
        }
    }

    /// The only string that matches, if there is just one.
    pub fn literal(&self) -> Option<&str> {
        (self.regex.is_none() && !self.is_any() && !self.text.contains('.')).then_some(&self.text)
    }

    /// What every match starts with.
    pub fn prefix(&self) -> &str {
        let special =
            self.text.bytes().position(|b| b == b'.' || !b.is_ascii() || SPECIAL.contains(&b));
        match special {
            _ if self.text.contains('|') => "",
            Some(at) if self.text[at..].starts_with(['*', '?', '{']) => {
                &self.text[..at.saturating_sub(1)]
            }
            Some(at) => &self.text[..at],
            None => &self.text,
        }
    }
}

/// Go takes a brace that opens no repetition as itself, as in `${NAME}`.
pub fn go_regex(expression: &str, origin: Origin) -> Result<Regex> {
    let mut escaped = String::with_capacity(expression.len());
    let mut after_backslash = false;
    for (at, c) in expression.char_indices() {
        let repeats = || {
            let count = expression[at + 1..].split_once('}').map_or("", |(count, _)| count);
            count.starts_with(|c: char| c.is_ascii_digit())
                && count.bytes().all(|b| b.is_ascii_digit() || b == b',')
        };
        if c == '{' && !after_backslash && !repeats() {
            escaped.push('\\');
        }
        escaped.push(c);
        after_backslash = c == '\\' && !after_backslash;
    }
    Regex::new(&escaped).map_err(|error| {
        Diagnostic::error(origin, format!("invalid regular expression: {error}"))
            .hint("write `.*` for any text, and put a `\\` before a special character to match it as it is")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        Pattern::new(&text.into(), Origin::UNKNOWN).unwrap()
    }

    #[test]
    fn matches_whole_strings() {
        assert!(pattern("a.c").matches("abc") && !pattern("a.c").matches("abcd"));
        assert!(pattern("a|bc").matches("bc") && !pattern("a|bc").matches("abc"));
        assert!(pattern(r"\${X}-a{2}").matches("${X}-aa"));
    }

    #[test]
    fn the_prefix_holds_for_every_match() {
        let cases = [
            ("web", "web"),
            ("web.x", "web"),
            ("web-.*", "web-"),
            ("webs?", "web"),
            ("a|b", ""),
            ("(?i)a", ""),
        ];
        for (text, prefix) in cases {
            assert_eq!(pattern(text).prefix(), prefix, "{text}");
        }
    }
}
