//! A diagnostic as text for people.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::mask::mask_line;
use super::{Diagnostic, Origin, Severity, Sources};

struct Excerpt {
    file: String,
    line: usize,
    text: String,
    span: std::ops::Range<usize>,
}

impl Excerpt {
    fn at(origin: Origin, sources: &Sources, masked: bool) -> Option<Self> {
        let location = sources.locate(origin)?;
        let range = location.line_range();
        let whole = &location.file.text;
        let mut text = whole[range.clone()].to_owned();
        let mut column = (location.offset - range.start).min(text.len());
        let hides = !sources.shows_secrets();
        if hides && (masked || location.is_secret() || location.file.may_be_secret(range.start)) {
            text = mask_line(&text);
            column = column.min(text.find('*').unwrap_or(text.len()));
        } else if hides && let Some(at) = location.file.first_credential(range.clone()) {
            let start = at - range.start;
            text.replace_range(start.., "***");
            column = column.min(start);
        }
        let word = text[column..].split([' ', ',', ']', '}']).next().unwrap_or_default();
        let span = column..column + word.trim_end_matches(':').len();
        Some(Self { file: location.file.name().to_owned(), line: location.line(), text, span })
    }
}

impl Diagnostic {
    /// The message with its source lines and fix, in ANSI colours if `styled`.
    pub fn render(&self, sources: &Sources, styled: bool) -> String {
        let details = &*self.without_secrets(sources).0;
        let level = match details.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let related = details.related.iter().map(|(at, label)| (*at, Some(label.as_str())));
        let excerpts: Vec<_> = std::iter::once((details.origin, None))
            .chain(related)
            .filter_map(|(at, label)| Some((Excerpt::at(at, sources, details.masked)?, label)))
            .collect();

        let mut group = Group::with_title(level.primary_title(printable(&details.message)));
        for (excerpt, label) in &excerpts {
            let kind = label.map_or(AnnotationKind::Primary, |_| AnnotationKind::Context);
            group = group.element(
                Snippet::source(excerpt.text.as_str())
                    .path(printable(&excerpt.file))
                    .line_start(excerpt.line)
                    .annotation(kind.span(excerpt.span.clone()).label(label.map(printable))),
            );
        }
        for note in &details.notes {
            group = group.element(Level::NOTE.message(printable(note)));
        }
        if let Some(hint) = &details.hint {
            group = group.element(Level::HELP.message(printable(hint)));
        }
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        let text = renderer.render(&[group]);
        match &details.paste {
            Some(lines) => format!("{text}\n\n{}", printable(lines.trim_end())),
            None => text,
        }
    }
}

/// Users' names and values must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
