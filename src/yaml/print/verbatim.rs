//! Prints a parsed tree again as go-yaml v3 does: with the order, styles and comments of its source.

use std::collections::VecDeque;

use super::Traits;
use super::scalar::Writer;
use crate::diagnostic::{Origin, Result, Source, Sources};
use crate::yaml::{Entry, Node, Scalar, Style, Tag, Value, parse_verbatim, scalar_spans, typing};

/// `node` is from `parse_verbatim`, and may have been edited since.
pub fn reprint(node: &Node, source: &Source) -> String {
    reprinted(node, source, 0)
}

/// Each document after `edit`, with its lists indented. Documents are parted by bare `---` lines.
pub fn reprint_all(source: &Source, sources: &Sources, edit: impl Fn(&mut Node)) -> Result<String> {
    let reprint = |text: &str| {
        let part = sources.add_file(source.name().to_owned(), text.to_owned());
        let Some(mut root) = parse_verbatim(&part)? else { return Ok(text.to_owned()) };
        edit(&mut root);
        Ok(reprinted(&root, &part, 2))
    };
    let text = source.text.strip_prefix("---\n").unwrap_or(&source.text);
    let parts =
        text.split_inclusive("\n---\n").map(|part| part.strip_suffix("---\n").unwrap_or(part));
    Ok(parts.map(reprint).collect::<Result<Vec<_>>>()?.join("---\n"))
}

fn reprinted(node: &Node, source: &Source, list_indent: usize) -> String {
    let mut out = String::new();
    let writer = Writer::new(&mut out, true).without_folding();
    let mut printer = Reprinter {
        writer,
        source,
        comments: comments(&source.text),
        open: Vec::new(),
        is_list: node.as_seq().is_some(),
        list_indent,
    };
    printer.comments_before(printer.offset(node.origin), 0);
    printer.node(node, 0);
    printer.comments_before(Some(usize::MAX), 0);
    printer.writer.end_line();
    out
}

struct Comment<'a> {
    offset: usize,
    text: &'a str,
    /// The comment's column, if nothing precedes it on its line.
    alone_at: Option<usize>,
    blank_before: bool,
    blank_after: bool,
}

fn comments(text: &str) -> VecDeque<Comment<'_>> {
    let spans = scalar_spans(text);
    let in_scalar = |at: usize| {
        let span = spans.get(spans.partition_point(|span| span.end <= at));
        span.is_some_and(|span| {
            let is_block_header = text[span.start..].starts_with(['|', '>'])
                && span.start < at
                && !text[span.start..at].contains('\n');
            span.contains(&at) && !is_block_header
        })
    };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_blank = |row: usize| lines.get(row).is_some_and(|line| line.trim().is_empty());
    let mut found = VecDeque::new();
    let mut start = 0;
    for (row, line) in lines.iter().enumerate() {
        if let Some((column, _)) = line.match_indices('#').find(|(at, _)| !in_scalar(start + at)) {
            found.push_back(Comment {
                offset: start + column,
                text: line[column..].trim_end_matches(['\r', '\n']),
                alone_at: line[..column].trim().is_empty().then_some(column),
                blank_before: is_blank(row.wrapping_sub(1)),
                blank_after: is_blank(row + 1),
            });
        }
        start += line.len();
    }
    found
}

struct Reprinter<'a> {
    writer: Writer<'a>,
    source: &'a Source,
    comments: VecDeque<Comment<'a>>,
    /// For each collection around the last line written: its column in the source, and here.
    open: Vec<(usize, usize)>,
    /// A blank line parts a document that is a list from its last comments.
    is_list: bool,
    /// How far a list is indented from its key.
    list_indent: usize,
}

impl<'a> Reprinter<'a> {
    fn offset(&self, origin: Origin) -> Option<usize> {
        (origin.source == self.source.id).then_some(origin.offset as usize)
    }

    /// Writes the comment lines that precede `offset`, and starts a line at `indent`.
    fn comments_before(&mut self, offset: Option<usize>, indent: usize) {
        while let Some(comment) =
            self.comments.pop_front_if(|comment| Some(comment.offset) < offset)
        {
            // A comment that hangs under deeper lines stays with them.
            let under =
                self.open.iter().rev().find(|(column, _)| Some(*column) <= comment.alone_at);
            let depth = under.map_or(indent, |(_, depth)| indent.max(*depth));
            if (comment.blank_before || self.is_list) && offset == Some(usize::MAX) && depth == 0 {
                self.is_list = false;
                self.writer.end_line();
                self.writer.line_break('\n');
            }
            self.writer.start_line(depth);
            self.writer.raw(comment.text);
            self.writer.end_line();
            if comment.blank_after && depth == indent {
                self.writer.line_break('\n');
            }
        }
        self.writer.start_line(indent);
    }

    /// The comment that ends the source line of `origin`, with a space before it.
    fn trailing(&mut self, origin: Origin) -> String {
        let (text, offset) = (&self.source.text, self.offset(origin));
        let on_line = |comment: &mut Comment| {
            offset
                .and_then(|at| text.get(at..comment.offset))
                .is_some_and(|between| !between.contains('\n'))
        };
        self.comments
            .pop_front_if(on_line)
            .map(|comment| format!(" {}", comment.text))
            .unwrap_or_default()
    }

    /// The `&anchor` or `*alias` that the node starts with in the source.
    fn mark(&self, node: &Node, sign: char) -> Option<&'a str> {
        let text = self
            .source
            .text
            .get(self.offset(node.origin)?..)
            .filter(|text| text.starts_with(sign))?;
        text.split(|c: char| c.is_whitespace() || ",]}".contains(c)).next()
    }

    fn anchor(&mut self, node: &Node) {
        if let Some(anchor) = self.mark(node, '&') {
            self.writer.raw(&format!("{anchor} "));
        }
    }

    fn enter(&mut self, origin: Origin, indent: usize) {
        self.open.retain(|(_, depth)| *depth < indent);
        if let Some(before) = self.offset(origin).and_then(|at| self.source.text.get(..at)) {
            self.open.push((before.len() - before.rfind('\n').map_or(0, |at| at + 1), indent));
        }
    }

    fn node(&mut self, node: &Node, indent: usize) {
        self.value(node, node.origin, indent);
    }

    /// `line` is where the value's line was in the source, which an edit to the value does not move.
    fn value(&mut self, node: &Node, line: Origin, indent: usize) {
        match &node.value {
            Value::Scalar(scalar) if self.mark(node, '*').is_none() => {
                let comment = self.trailing(line);
                self.anchor(node);
                self.scalar(scalar, false, &comment, indent.max(2));
            }
            Value::Seq { items, flow: false } if !items.is_empty() => self.items(node, indent),
            Value::Map { entries, flow: false } if !entries.is_empty() => {
                self.entries(entries, indent)
            }
            _ => {
                self.flow(node, indent + 2);
                let comment = self.trailing(line);
                self.writer.raw(&comment);
            }
        }
    }

    fn items(&mut self, list: &Node, indent: usize) {
        for (at, item) in list.items().iter().enumerate() {
            if at > 0 {
                self.comments_before(self.offset(item.origin), indent);
            }
            self.enter(list.origin, indent);
            self.writer.raw(if is_blank(item) { "-" } else { "- " });
            if let Some(anchor) = self.mark(item, '&').filter(|_| is_block(item)) {
                self.writer.raw(anchor);
                self.writer.start_line(indent + 2);
            }
            self.node(item, indent + 2);
        }
    }

    fn entries(&mut self, entries: &[Entry], indent: usize) {
        for (at, entry) in entries.iter().enumerate() {
            if at > 0 {
                self.comments_before(self.offset(entry.key.origin), indent);
            }
            self.enter(entry.key.origin, indent);
            self.entry(entry, indent);
        }
    }

    fn entry(&mut self, Entry { key, value }: &Entry, indent: usize) {
        self.writer.key(&key.text, Traits::of(&key.text).nearest(key.style));
        if !is_block(value) {
            self.writer.raw(if is_blank(value) { ":" } else { ": " });
            return self.value(value, key.origin, indent + 2);
        }
        let comment = self.trailing(key.origin);
        self.writer.raw(":");
        if let Some(anchor) = self.mark(value, '&') {
            self.writer.raw(&format!(" {anchor}"));
        }
        self.writer.raw(&comment);
        let inner = indent + if value.as_seq().is_some() { self.list_indent } else { 2 };
        self.comments_before(self.offset(value.items().first().unwrap_or(value).origin), inner);
        self.node(value, inner);
    }

    fn flow(&mut self, node: &Node, indent: usize) {
        if let Some(alias) = self.mark(node, '*') {
            return self.writer.raw(alias);
        }
        self.anchor(node);
        if let Some(scalar) = node.as_scalar() {
            return self.scalar(scalar, true, "", indent);
        }
        let is_map = node.as_map().is_some();
        self.writer.raw(if is_map { "{" } else { "[" });
        let keyed = node.entries().iter().map(|entry| (Some(&entry.key), &entry.value));
        for (at, (key, value)) in
            keyed.chain(node.items().iter().map(|item| (None, item))).enumerate()
        {
            self.writer.raw(if at > 0 { ", " } else { "" });
            if let Some(key) = key {
                self.scalar(&Scalar::new(key.text.clone(), Tag::Open, key.style), true, "", indent);
                self.writer.raw(": ");
            }
            self.flow(value, indent);
        }
        self.writer.raw(if is_map { "}" } else { "]" });
    }

    fn scalar(&mut self, scalar: &Scalar, in_flow: bool, comment: &str, indent: usize) {
        let text = &scalar.text;
        let mut wanted = scalar.style;
        // Text that was replaced keeps the old value's type.
        match scalar.tag {
            Tag::Open => {}
            tag if tag == typing::resolve(text) => {}
            Tag::Str if wanted == Style::Plain => wanted = Style::Double,
            Tag::Str => {}
            Tag::Int => self.writer.raw("!!int "),
            Tag::Float => self.writer.raw("!!float "),
            Tag::Bool => self.writer.raw("!!bool "),
            Tag::Null => self.writer.raw("!!null "),
            Tag::Timestamp => self.writer.raw("!!timestamp "),
        }
        match Traits::of(text).nearest(wanted) {
            Style::Literal | Style::Folded if in_flow || text.is_empty() => {
                self.writer.string(text, Style::Double, indent)
            }
            Style::Literal => return self.writer.block(text, '|', comment, indent),
            Style::Folded => {
                self.writer.block_header(text, '>');
                self.writer.raw(comment);
                self.writer.line_break('\n');
                return self.writer.block_lines(&folded_lines(text), indent);
            }
            Style::Plain
                if in_flow
                    && (text.is_empty() || text.contains([',', '?', '[', ']', '{', '}', ':'])) =>
            {
                self.writer.string(text, Style::Single, indent);
            }
            style => self.writer.string(text, style, indent),
        }
        self.writer.raw(comment);
    }
}

fn is_block(node: &Node) -> bool {
    node.as_scalar().is_none() && !node.is_flow() && !node.is_void()
}

fn is_blank(node: &Node) -> bool {
    node.as_scalar().is_some_and(|s| {
        s.text.is_empty() && s.style == Style::Plain && matches!(s.tag, Tag::Null | Tag::Open)
    })
}

/// The lines of a `>` block for `text`. go-yaml should add a blank line only between two unindented
/// lines, but it checks the start of the text in place of the line that follows.
fn folded_lines(text: &str) -> String {
    let is_flush = |line: &str| !line.starts_with([' ', '\t', '\n']);
    if !is_flush(text.trim_start_matches('\n')) {
        return text.to_owned();
    }
    let spaced = |line| [line, if is_flush(line) && line.ends_with('\n') { "\n" } else { "" }];
    text.split_inclusive('\n').flat_map(spaced).collect()
}
