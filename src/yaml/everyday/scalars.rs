//! The five styles of scalar.

use std::iter::repeat_n;

use super::{FastParser, Indent};
use crate::yaml::typing::resolve;
use crate::yaml::{Node, Scalar, Style, Tag};

impl FastParser<'_> {
    /// A whole quoted scalar, or the first line of a plain one, and the spaces after it.
    pub(super) fn first_line_or_quoted(&mut self) -> Option<Node> {
        if matches!(self.peek(), b'\'' | b'"') {
            return self.quoted().inspect(|_| self.skip_spaces());
        }
        let start = self.plain_start()?;
        let end = self.plain_line();
        Some(self.plain(&self.text[start..end], start))
    }

    /// Completes a plain scalar with the lines that are indented under it.
    pub(super) fn further_lines(&mut self, first: Node, indent: Indent) -> Option<Node> {
        if !first.as_scalar().is_some_and(|scalar| scalar.style == Style::Plain) {
            return Some(first);
        }
        self.scratch.clear();
        while self.peek() == b'\n' {
            let breaks = self.skip_lines();
            if self.is_at_end() || self.peek() == b'#' || self.column() <= indent {
                break;
            }
            if self.scratch.is_empty() {
                self.scratch.push_str(first.text());
            }
            self.fold(breaks);
            let (start, end) = (self.at, self.plain_line());
            if self.peek() == b':' {
                return None;
            }
            self.scratch.push_str(&self.text[start..end]);
        }
        Some(match self.scratch.as_str() {
            "" => first,
            text => Node::plain(text, resolve(text), first.origin),
        })
    }

    /// Reads a scalar inside brackets. A plain one must keep to one line.
    pub(super) fn flow_scalar(&mut self) -> Option<Node> {
        if matches!(self.peek(), b'\'' | b'"') {
            return self.quoted();
        }
        let start = self.plain_start()?;
        loop {
            match self.peek() {
                0 | b'\n' | b',' | b'[' | b']' | b'{' | b'}' => break,
                b':' if self.is_blank(self.at + 1) => break,
                b'#' if self.is_blank(self.at - 1) => break,
                b':' if b",[]{}".contains(&self.byte(self.at + 1)) => return None,
                b'?' => return None,
                _ => self.advance(1),
            }
        }
        Some(self.plain(self.text[start..self.at].trim_end_matches(' '), start))
    }

    fn plain_start(&self) -> Option<usize> {
        match self.peek() {
            b'-' if !self.is_blank(self.at + 1) => Some(self.at),
            0 | b'-' | b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*'
            | b'!' | b'|' | b'>' | b'%' | b'@' | b'`' => None,
            _ => Some(self.at),
        }
    }

    /// Goes to a key's `:`, a comment or the line's end, and says where the text before it ends.
    fn plain_line(&mut self) -> usize {
        let bytes = self.text.as_bytes();
        loop {
            let rest = &bytes[self.at..];
            self.advance(memchr::memchr3(b'\n', b':', b'#', rest).unwrap_or(rest.len()));
            match self.peek() {
                b':' if !self.is_blank(self.at + 1) => self.at += 1,
                b'#' if !self.is_blank(self.at - 1) => self.at += 1,
                _ => return self.text[..self.at].trim_end_matches(' ').len(),
            }
        }
    }

    fn plain(&self, text: &str, start: usize) -> Node {
        Node::plain(text, resolve(text), self.origin(start))
    }

    /// One line end reads as a space, and several as one fewer.
    fn fold(&mut self, breaks: usize) {
        match breaks {
            1 => self.scratch.push(' '),
            _ => self.scratch.extend(repeat_n('\n', breaks - 1)),
        }
    }

    fn quoted(&mut self) -> Option<Node> {
        let (quote, origin) = (self.peek(), self.origin(self.at));
        let (style, escape) =
            if quote == b'"' { (Style::Double, b'\\') } else { (Style::Single, quote) };
        self.advance(1);
        self.scratch.clear();
        loop {
            let length = memchr::memchr3(quote, escape, b'\n', &self.text.as_bytes()[self.at..])?;
            let run = &self.text[self.at..self.at + length];
            self.advance(length);
            let (stop, next) = (self.peek(), self.byte(self.at + 1));
            self.scratch.push_str(if stop == b'\n' { run.trim_end_matches(' ') } else { run });
            match (stop, next) {
                (b'\n', _) => {
                    let breaks = self.skip_lines();
                    self.fold(breaks);
                }
                (b'\\', b'\n') => {
                    self.advance(1);
                    let breaks = self.skip_lines();
                    self.scratch.extend(repeat_n('\n', breaks - 1));
                }
                (b'\\', _) => self.escape(next)?,
                (b'\'', b'\'') => {
                    self.scratch.push('\'');
                    self.advance(2);
                }
                _ => {
                    self.advance(1);
                    return Some(Scalar::new(self.scratch.as_str(), Tag::Str, style).at(origin));
                }
            }
            if self.is_at_marker() {
                return None;
            }
        }
    }

    fn escape(&mut self, name: u8) -> Option<()> {
        self.advance(2);
        let character = match name {
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'"' | b'\\' | b'/' | b' ' => name.into(),
            b'u' => {
                let digits = self.text.get(self.at..self.at + 4)?;
                self.advance(4);
                let code = digits.chars().try_fold(0, |code, c| Some(code * 16 + c.to_digit(16)?));
                char::from_u32(code?)?
            }
            _ => return None,
        };
        self.scratch.push(character);
        Some(())
    }

    pub(super) fn block_scalar(&mut self, parent: Indent) -> Option<Node> {
        let (is_folded, origin) = (self.peek() == b'>', self.origin(self.at));
        let (mut chomping, mut stated) = (None, None);
        loop {
            self.advance(1);
            match self.peek() {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if stated.is_none() => {
                    stated = Some(parent.max(0) + Indent::from(digit - b'0'));
                }
                _ => break,
            }
        }
        self.skip_spaces();
        if self.peek() == b'#' {
            self.at = self.line_end();
        }
        (self.peek() == b'\n').then(|| self.next_line())?;

        let (mut empty_lines, deepest) = self.skip_margins(stated.unwrap_or(Indent::MAX));
        let indent = stated.unwrap_or(deepest.max(parent + 1).max(1));
        let (mut has_break, mut was_indented) = (false, false);
        self.scratch.clear();
        while self.column() == indent && self.at < self.text.len() {
            let is_indented = self.peek() == b' ';
            let folds = is_folded && !was_indented && !is_indented;
            if has_break {
                match folds {
                    true if empty_lines > 0 => {}
                    true => self.scratch.push(' '),
                    false => self.scratch.push('\n'),
                }
            }
            self.scratch.extend(repeat_n('\n', empty_lines));
            let end = self.line_end();
            self.scratch.push_str(&self.text[self.at..end]);
            (self.at, has_break, was_indented) = (end, end < self.text.len(), is_indented);
            if has_break {
                self.next_line();
            }
            empty_lines = self.skip_margins(indent).0;
        }
        let kept = match chomping {
            Some(b'-') => 0,
            Some(_) => usize::from(has_break) + empty_lines,
            None => usize::from(has_break),
        };
        self.scratch.extend(repeat_n('\n', kept));
        let style = if is_folded { Style::Folded } else { Style::Literal };
        Some(Scalar::new(self.scratch.as_str(), Tag::Str, style).at(origin))
    }

    /// Skips empty lines, and up to `indent` spaces of the next. Gives their number, and the widest
    /// margin.
    fn skip_margins(&mut self, indent: Indent) -> (usize, Indent) {
        let (mut empty_lines, mut widest) = (0, 0);
        loop {
            while self.column() < indent && self.peek() == b' ' {
                self.at += 1;
            }
            widest = widest.max(self.column());
            if self.peek() != b'\n' {
                return (empty_lines, widest);
            }
            empty_lines += 1;
            self.next_line();
        }
    }
}
