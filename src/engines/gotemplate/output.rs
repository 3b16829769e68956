//! Printed text, and which part of which template wrote each piece of it.

use std::ops::Range;
use std::sync::Arc;

use super::Str;
use super::reads::ReadSet;
use crate::diagnostic::{Diagnostic, Origin, Source, Sources, Span};

/// The text from one start to the next.
#[derive(Clone, Copy)]
pub struct Piece {
    pub span: Span,
    pub reads: ReadSet,
}

#[derive(Default)]
pub struct Output {
    pub text: Vec<u8>,
    pub pieces: Vec<Piece>,
    /// Whether spans follow text through `include`, which costs time.
    follows_includes: bool,
    /// What `include` last gave.
    included: Option<(Str, Vec<Piece>)>,
}

/// Where an `include` began to print.
pub struct Mark {
    text: usize,
    pieces: usize,
}

impl Output {
    pub(super) fn new(follows_includes: bool) -> Self {
        Self { follows_includes, ..Self::default() }
    }

    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.follows_includes))
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { text: self.text.len(), pieces: self.pieces.len() }
    }

    /// Takes back what was printed after `mark`.
    pub(super) fn cut(&mut self, mark: Mark) -> Str {
        let text = Str::from(&self.text[mark.text..]);
        if self.follows_includes {
            let pieces = within(&self.pieces[mark.pieces..], mark.text..self.text.len(), 0);
            self.included = Some((text.clone(), pieces.collect()));
        }
        self.text.truncate(mark.text);
        self.pieces.truncate(mark.pieces);
        text
    }

    pub(super) fn begin(&mut self, origin: Origin, verbatim: bool, reads: ReadSet) {
        self.pieces
            .push(Piece { span: Span { start: self.text.len() as u32, origin, verbatim }, reads });
    }

    pub(super) fn forget_include(&mut self) {
        self.included = None;
    }

    /// Prints a string. If its lines are those of the last `include`, however indented, they keep
    /// their spans.
    pub(super) fn push_string(&mut self, text: &[u8]) {
        let start = self.text.len();
        self.text.extend_from_slice(text);
        let Some((included, pieces)) = self.included.take() else { return };
        let before = self.pieces.len();
        let mut inner = lines(&included);
        for line in lines(text) {
            let Some(same) =
                inner.next().filter(|same| included[same.clone()] == text[line.clone()])
            else {
                return self.pieces.truncate(before);
            };
            self.pieces.extend(within(&pieces, same, start + line.start));
        }
    }

    /// The spans of a part of the text, counted from its start.
    pub fn spans_of(&self, range: Range<usize>) -> Vec<Span> {
        self.pieces_of(range).map(|piece| piece.span).collect()
    }

    pub fn pieces_of(&self, range: Range<usize>) -> impl Iterator<Item = Piece> {
        within(&self.pieces, range, 0)
    }

    /// The text as a source whose origins lead back to the template, which starts at `origin`.
    pub fn into_source(self, sources: &Sources, origin: Origin) -> Result<Arc<Source>, Diagnostic> {
        let spans = self.spans_of(0..self.text.len());
        let text = String::from_utf8(self.text).map_err(|_| {
            Diagnostic::error(origin, "this template prints bytes that are not UTF-8")
                .hint("pass binary data through `b64enc`, and cut no character with `trunc`")
        })?;
        Ok(sources.add_mapped(text, spans))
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
            self.pieces.extend(within(&old.pieces, start..end, self.text.len()));
            self.text.extend_from_slice(&old.text[start..end]);
        }
    }
}

/// The pieces that cover `range`, as they would be if it started at `to`.
fn within(pieces: &[Piece], range: Range<usize>, to: usize) -> impl Iterator<Item = Piece> {
    let after = pieces.partition_point(|piece| piece.span.start as usize <= range.start);
    let from_first = pieces[after.saturating_sub(1)..].iter().copied();
    from_first.take_while(move |piece| (piece.span.start as usize) < range.end).map(
        move |mut piece| {
            let span = &mut piece.span;
            let skipped = range.start.saturating_sub(span.start as usize);
            span.start = (span.start as usize + skipped - range.start + to) as u32;
            span.origin = span.origin.advanced(if span.verbatim { skipped } else { 0 });
            piece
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
