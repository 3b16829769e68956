//! Printed text, and which part of which template wrote each piece of it.

use std::ops::Range;

use super::Str;
use crate::diagnostic::{Origin, Span};

#[derive(Default)]
pub struct Output {
    pub text: Vec<u8>,
    pub spans: Vec<Span>,
    /// Whether spans follow text through `include`, which costs time.
    follows_includes: bool,
    /// What `include` last gave.
    included: Option<(Str, Vec<Span>)>,
}

/// Where an `include` began to print.
pub struct Mark {
    text: usize,
    spans: usize,
}

impl Output {
    pub(super) fn new(follows_includes: bool) -> Self {
        Self { follows_includes, ..Self::default() }
    }

    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.follows_includes))
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { text: self.text.len(), spans: self.spans.len() }
    }

    /// Takes back what was printed after `mark`.
    pub(super) fn cut(&mut self, mark: Mark) -> Str {
        let text = Str::from(&self.text[mark.text..]);
        if self.follows_includes {
            let spans = self.spans[mark.spans..].iter();
            let spans = spans.map(|span| Span { start: span.start - mark.text as u32, ..*span });
            self.included = Some((text.clone(), spans.collect()));
        }
        self.text.truncate(mark.text);
        self.spans.truncate(mark.spans);
        text
    }

    pub(super) fn begin(&mut self, origin: Origin, verbatim: bool) {
        self.spans.push(Span { start: self.text.len() as u32, origin, verbatim });
    }

    pub(super) fn forget_include(&mut self) {
        self.included = None;
    }

    /// Prints a string. If its lines are those of the last `include`, however indented, they keep
    /// their spans.
    pub(super) fn push_string(&mut self, text: &[u8]) {
        let start = self.text.len();
        self.text.extend_from_slice(text);
        let Some((included, spans)) = self.included.take() else { return };
        let before = self.spans.len();
        let mut inner = lines(&included);
        for line in lines(text) {
            let Some(same) =
                inner.next().filter(|same| included[same.clone()] == text[line.clone()])
            else {
                return self.spans.truncate(before);
            };
            self.spans.extend(within(&spans, same, start + line.start));
        }
    }

    /// The spans of a part of the text, counted from its start.
    pub fn spans_of(&self, range: Range<usize>) -> Vec<Span> {
        within(&self.spans, range, 0).collect()
    }

    /// Deletes each `word` from the text.
    pub fn delete(&mut self, word: &str) {
        let found: Vec<_> = memchr::memmem::find_iter(&self.text, word).collect();
        if found.is_empty() {
            return;
        }
        let old = self.take();
        let starts = [0].into_iter().chain(found.iter().map(|at| at + word.len()));
        for (start, end) in starts.zip(found.iter().copied().chain([old.text.len()])) {
            self.spans.extend(within(&old.spans, start..end, self.text.len()));
            self.text.extend_from_slice(&old.text[start..end]);
        }
    }
}

/// The spans that cover `range`, as they would be if it started at `to`.
fn within(spans: &[Span], range: Range<usize>, to: usize) -> impl Iterator<Item = Span> {
    let first = spans.partition_point(|span| span.start as usize <= range.start).saturating_sub(1);
    spans[first..].iter().take_while(move |span| (span.start as usize) < range.end).map(
        move |span| {
            let skipped = range.start.saturating_sub(span.start as usize);
            Span {
                start: (span.start as usize + skipped - range.start + to) as u32,
                origin: span.origin.advanced(if span.verbatim { skipped } else { 0 }),
                verbatim: span.verbatim,
            }
        },
    )
}

/// Each line that is not blank, without the space around it.
fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).filter_map(move |end| {
        let line = text[start..end].trim_ascii_start();
        start = end + 1;
        let first = end - line.len();
        (!line.is_empty()).then(|| first..first + line.trim_ascii_end().len())
    })
}
