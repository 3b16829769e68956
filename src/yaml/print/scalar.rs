//! Writes strings in each style, and keeps track of the column for folding.

use std::fmt::Write;

use super::traits::{is_break, is_control};
use crate::yaml::Style;

const FOLD_COLUMN: usize = 80;

pub struct Writer<'out> {
    out: &'out mut String,
    line_start: usize,
    /// Fold long lines, and escape what go-yaml escapes.
    like_go: bool,
    folds: bool,
}

impl<'out> Writer<'out> {
    pub fn new(out: &'out mut String, like_go: bool) -> Self {
        Self { line_start: out.len(), out, like_go, folds: like_go }
    }

    pub fn without_folding(self) -> Self {
        Self { folds: false, ..self }
    }

    pub fn raw(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn line_break(&mut self, c: char) {
        self.out.push(c);
        self.line_start = self.out.len();
    }

    /// A block scalar may have ended the line already.
    pub fn end_line(&mut self) {
        if self.out.len() > self.line_start {
            self.line_break('\n');
        }
    }

    pub fn start_line(&mut self, indent: usize) {
        const SPACES: &str = "                                                                ";
        self.end_line();
        let mut missing = indent;
        while missing > 0 {
            let step = missing.min(SPACES.len());
            self.out.push_str(&SPACES[..step]);
            missing -= step;
        }
    }

    pub fn key(&mut self, text: &str, style: Style) {
        let folds = std::mem::replace(&mut self.folds, false);
        self.string(text, style, 0);
        self.folds = folds;
    }

    /// Lines after the first are indented by `indent`.
    pub fn string(&mut self, text: &str, style: Style, indent: usize) {
        match style {
            Style::Plain => self.folded_words(text, indent),
            Style::Single => self.single_quoted(text, indent),
            Style::Double => self.double_quoted(text, indent),
            Style::Literal | Style::Folded => self.block(text, '|', "", indent),
        }
    }

    /// Columns count characters, not bytes.
    fn column(&self) -> usize {
        self.out[self.line_start..].chars().count()
    }

    /// Writes text, turning a lone inner space into a line break once the line is long enough.
    fn folded_words(&mut self, text: &str, indent: usize) {
        let mut rest = text;
        while self.folds && self.out.len() - self.line_start + rest.len() > FOLD_COLUMN {
            let room = (FOLD_COLUMN + 1).saturating_sub(self.column());
            let from = match rest.get(..room) {
                Some(head) if head.is_ascii() => room,
                _ => rest.char_indices().nth(room).map_or(rest.len(), |(at, _)| at),
            };
            let bytes = rest.as_bytes();
            let is_word = |at: usize| bytes.get(at).is_some_and(|b| *b != b' ');
            let lone_space =
                |at: &usize| bytes[*at] == b' ' && is_word(at.wrapping_sub(1)) && is_word(at + 1);
            let Some(at) = (from..bytes.len()).find(lone_space) else { break };
            self.raw(&rest[..at]);
            self.start_line(indent);
            rest = &rest[at + 1..];
        }
        self.raw(rest);
    }

    fn single_quoted(&mut self, text: &str, indent: usize) {
        self.raw("'");
        let mut after_break = false;
        for line in text.replace('\'', "''").split_inclusive(is_break) {
            let words = line.trim_end_matches(is_break);
            if !words.is_empty() {
                if after_break {
                    self.start_line(indent);
                }
                self.folded_words(words, indent);
                after_break = false;
            }
            if let Some(c) = line[words.len()..].chars().next() {
                if c == '\n' && !after_break {
                    self.line_break(c);
                }
                self.line_break(c);
                after_break = true;
            }
        }
        self.raw("'");
    }

    fn double_quoted(&mut self, text: &str, indent: usize) {
        // go-yaml's test for a byte-order mark looks at the start of the string, not at the
        // character at hand.
        let escape_all = self.like_go && text.starts_with('\u{feff}');
        self.raw("\"");
        let mut column = if self.folds { self.column() } else { 0 };
        let mut after_space = true;
        for (at, c) in text.char_indices() {
            let before = self.out.len();
            if escape_all
                || is_control(c)
                || is_break(c)
                || c == '"'
                || c == '\\'
                || (self.like_go && c > '\u{ffff}')
            {
                self.escape(c);
                column += self.out.len() - before;
            } else if c == ' '
                && self.folds
                && column > FOLD_COLUMN
                && !after_space
                && at + 1 < text.len()
            {
                self.start_line(indent);
                if text[at + 1..].starts_with(' ') {
                    self.raw("\\");
                }
                column = self.column();
            } else {
                self.out.push(c);
                column += 1;
            }
            after_space = c == ' ';
        }
        self.raw("\"");
    }

    fn escape(&mut self, c: char) {
        let letter = match c {
            '\0' => '0',
            '\u{7}' => 'a',
            '\u{8}' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\u{b}' => 'v',
            '\u{c}' => 'f',
            '\r' => 'r',
            '\u{1b}' => 'e',
            '\u{85}' => 'N',
            '\u{a0}' => '_',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            '"' | '\\' => c,
            _ => {
                let _ = match u32::from(c) {
                    code @ ..=0xFF => write!(self.out, "\\x{code:02X}"),
                    code @ ..=0xFFFF => write!(self.out, "\\u{code:04X}"),
                    code => write!(self.out, "\\U{code:08X}"),
                };
                return;
            }
        };
        self.out.extend(['\\', letter]);
    }

    /// A `|` or `>` block, with `comment` after its header. The lines are written as they are.
    pub fn block(&mut self, text: &str, indicator: char, comment: &str, indent: usize) {
        self.block_header(text, indicator);
        self.raw(comment);
        self.line_break('\n');
        self.block_lines(text, indent);
    }

    pub fn block_header(&mut self, text: &str, indicator: char) {
        self.out.push(indicator);
        if text.starts_with(|c| c == ' ' || is_break(c) || (c == '\t' && !self.like_go)) {
            self.raw("2");
        }
        match text.strip_suffix(is_break) {
            None => self.raw("-"),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.raw("+"),
            Some(_) => {}
        }
    }

    pub fn block_lines(&mut self, text: &str, indent: usize) {
        let mut write = |line: &str| {
            let content = line.strip_suffix(is_break).unwrap_or(line);
            if !content.is_empty() {
                self.start_line(indent);
                self.raw(content);
            }
            if let Some(c) = line[content.len()..].chars().next() {
                self.line_break(c);
            }
        };
        // Searching for one byte is far faster than testing each character.
        if text.is_ascii() {
            text.split_inclusive('\n').for_each(&mut write);
        } else {
            text.split_inclusive(is_break).for_each(&mut write);
        }
    }
}
