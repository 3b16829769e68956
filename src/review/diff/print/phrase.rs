//! Sentences in which users' text is kept apart from ours, so that each format can guard it.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Our own words. All other roles are users' text.
    Plain,
    Name,
    Path,
    Old,
    New,
}

#[derive(Default, PartialEq, Serialize)]
pub struct Phrase(pub Vec<(Role, String)>);

impl Phrase {
    pub fn of(role: Role, text: impl AsRef<str>) -> Self {
        Self::default().with(role, text)
    }

    pub fn with(mut self, role: Role, text: impl AsRef<str>) -> Self {
        self.0.push((role, visible(text.as_ref())));
        self
    }

    pub fn say(self, text: impl AsRef<str>) -> Self {
        self.with(Role::Plain, text)
    }

    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    pub fn arrow(self, old: impl AsRef<str>, new: impl AsRef<str>) -> Self {
        self.with(Role::Old, old).say(" → ").with(Role::New, new)
    }

    /// The parts with commas between them, cut short after `most`.
    pub fn list(parts: impl IntoIterator<Item = Self>, most: usize) -> Self {
        let mut parts = parts.into_iter();
        let shown = parts.by_ref().take(most).reduce(|all, part| all.say(", ").and(part));
        match (shown.unwrap_or_default(), parts.count()) {
            (shown, 0) => shown,
            (shown, rest) => shown.say(format!(" and {} more", number(rest))),
        }
    }

    pub fn write(&self, part: impl Fn(Role, &str) -> String) -> String {
        self.0.iter().map(|(role, text)| part(*role, text)).collect()
    }
}

/// Spells out what would steer a terminal, break a line, or hide or turn around the text near it.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let is_unseen = matches!(
            c,
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
        );
        match c != '\t' && (c.is_control() || is_unseen) {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

/// A number with separators, such as `14,000`.
pub fn number(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// A count with its noun, such as `1 object` or `14,000 objects`.
pub fn many(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}
