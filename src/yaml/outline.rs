//! Confirms that a document in everyday block style is valid YAML, without building its tree.
//!
//! It goes by lines, and is several times faster than libyaml. It gives up on anything unusual,
//! such as an anchor, a tag or a tab, and then only the parser can tell.

/// What follows a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape<'a> {
    /// A plain scalar, as far as its first line goes.
    Plain(&'a str),
    /// A quoted or block scalar.
    Text,
    /// A list or map in brackets.
    Flow,
    /// Nothing on this line: null, or a list or map below.
    Below,
}

/// What a line holds at some depth; 0 is the top map.
pub enum Mark<'a> {
    Key(&'a str, Shape<'a>),
    Item,
    /// A further line of a plain scalar.
    More,
}

/// Gives each key and list item to `visit`, in order. `Some` means that `text` is one valid map
/// with no null key, infinity or NaN, and that `visit` never gave `None`.
pub fn outline<'a>(text: &'a str, visit: impl FnMut(usize, Mark<'a>) -> Option<()>) -> Option<()> {
    let is_odd = |byte: &u8| (*byte < b' ' && *byte != b'\n') | (*byte >= 0x7f);
    if text
        .as_bytes()
        .chunks(64)
        .any(|chunk| chunk.iter().fold(false, |odd, byte| odd | is_odd(byte)))
    {
        let is_usual = |c: char| matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{2027}' | '\u{202a}'..='\u{d7ff}' | '\u{10000}'..);
        text.chars().all(is_usual).then_some(())?;
    }
    let mut reader = Reader { rest: text, open: vec![(0, false)], expects_value: false, visit };
    let mut has_keys = false;
    while let Some((indent, line)) = reader.next_line() {
        if !line.is_empty() && !line.starts_with('#') {
            reader.node(indent, line)?;
            has_keys = true;
        }
    }
    has_keys.then_some(())
}

struct Reader<'a, V> {
    rest: &'a str,
    /// The column of each open collection, and whether it is a list.
    open: Vec<(usize, bool)>,
    /// The last key or item has had nothing after it.
    expects_value: bool,
    visit: V,
}

impl<'a, V: FnMut(usize, Mark<'a>) -> Option<()>> Reader<'a, V> {
    /// Its indent, and what follows that.
    fn next_line(&mut self) -> Option<(usize, &'a str)> {
        if self.rest.is_empty() {
            return None;
        }
        let indent = self.rest.bytes().take_while(|byte| *byte == b' ').count();
        let rest = &self.rest[indent..];
        let end = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        self.rest = rest.get(end + 1..).unwrap_or_default();
        Some((indent, &rest[..end]))
    }

    /// The next line that is not blank, if it is indented by at least `least`.
    fn next_inside(&mut self, least: usize) -> Option<(usize, &'a str)> {
        let before = self.rest;
        let found = std::iter::from_fn(|| self.next_line()).find(|line| !line.1.is_empty());
        if found.is_none_or(|line| line.0 < least) {
            self.rest = before;
            return None;
        }
        found
    }

    /// Makes the collection at `column` the innermost.
    fn enter(&mut self, column: usize, is_list: bool) -> Option<()> {
        let last = *self.open.last()?;
        if std::mem::take(&mut self.expects_value) && (column, is_list) > last {
            self.open.push((column, is_list));
        }
        while *self.open.last()? > (column, is_list) {
            self.open.pop();
        }
        (*self.open.last()? == (column, is_list) && self.open.len() < super::MAX_DEPTH)
            .then_some(())
    }

    fn node(&mut self, mut column: usize, mut line: &'a str) -> Option<()> {
        let mut is_item = false;
        while line == "-" || line.starts_with("- ") {
            self.enter(column, true)?;
            (self.visit)(self.open.len() - 1, Mark::Item)?;
            let after = line[1..].trim_ascii_start();
            (column, line) = (column + line.len() - after.len(), after);
            (is_item, self.expects_value) = (true, true);
        }
        let Some((key, value)) = key_and_value(line) else {
            // A scalar or flow collection on a line of its own is left to the parser.
            is_item.then_some(())?;
            return self.value(line, None);
        };
        self.enter(column, false)?;
        self.value(value, Some(key))
    }

    fn value(&mut self, text: &'a str, key: Option<&'a str>) -> Option<()> {
        let (depth, inside) = (self.open.len() - 1, self.open.last()?.0 + 1);
        let shape = match text.as_bytes() {
            [] | [b'#', ..] => Shape::Below,
            [b'"' | b'\'', ..] => self.quoted(text, inside).map(|()| Shape::Text)?,
            [b'|' | b'>', ..] => self.block(&text[1..], inside).map(|()| Shape::Text)?,
            [b'[' | b'{', ..] => flow(text).map(|()| Shape::Flow)?,
            [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => return None,
            [b',' | b']' | b'}' | b'&' | b'*' | b'!' | b'%' | b'@' | b'`', ..] => return None,
            _ => Shape::Plain(plain(text).filter(|text| !is_not_finite(text))?),
        };
        self.expects_value = shape == Shape::Below;
        if let Some(key) = key {
            (self.visit)(depth, Mark::Key(key, shape))?;
        }
        let mut is_open =
            matches!(shape, Shape::Plain(plain) if plain.len() == text.trim_ascii_end().len());
        while is_open && let Some((_, line)) = self.next_inside(inside) {
            is_open = !line.starts_with('#') && plain(line)?.len() == line.trim_ascii_end().len();
            (self.visit)(depth, Mark::More)?;
        }
        Some(())
    }

    fn quoted(&mut self, text: &'a str, inside: usize) -> Option<()> {
        let (mark, mut line) = (text.as_bytes()[0], &text[1..]);
        loop {
            match after_quote(line, mark)? {
                Some(after) => return is_end(after).then_some(()),
                None => line = self.next_inside(inside)?.1,
            }
        }
    }

    fn block(&mut self, header: &str, inside: usize) -> Option<()> {
        is_end(header.strip_prefix(['-', '+']).unwrap_or(header)).then_some(())?;
        let before = self.rest;
        let Some((indent, _)) = self.next_inside(inside) else { return Some(()) };
        // A blank first line with more spaces than the text is an error.
        let skipped = &before[..before.len() - self.rest.len()];
        skipped
            .lines()
            .all(|line| line.len() <= indent || !line.trim_ascii().is_empty())
            .then_some(())?;
        while self.next_inside(indent).is_some() {}
        Some(())
    }
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, after) = match *line.as_bytes().first()? {
        mark @ (b'"' | b'\'') => {
            line[1..].split_once(char::from(mark)).filter(|(key, _)| !key.contains('\\'))?
        }
        first if first.is_ascii_alphanumeric() => {
            let is_plain = |byte: &u8| {
                byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/' | b'_')
            };
            Some(line.split_at(line.bytes().take_while(is_plain).count()))
                .filter(|(key, _)| !key.eq_ignore_ascii_case("null"))?
        }
        _ => return None,
    };
    // YAML limits a key to 1024 characters.
    let value = after
        .strip_prefix(':')
        .filter(|value| key.len() < 1000 && (value.is_empty() || value.starts_with(' ')))?;
    Some((key, value.trim_ascii_start()))
}

/// One line of a plain scalar, without its comment.
fn plain(line: &str) -> Option<&str> {
    let bytes = line.as_bytes();
    for at in memchr::memchr2_iter(b':', b'#', bytes) {
        match bytes[at] {
            b':' if bytes.get(at + 1).is_none_or(|next| *next == b' ') => return None,
            b'#' if at > 0 && bytes[at - 1] == b' ' => return Some(line[..at].trim_ascii_end()),
            _ => {}
        }
    }
    Some(line.trim_ascii_end())
}

fn is_not_finite(text: &str) -> bool {
    text.len() < 6
        && matches!(
            text.trim_start_matches(['+', '-']).as_bytes(),
            [b'.', b'i' | b'I' | b'n' | b'N', _, _]
        )
}

/// What follows the closing quote, if that is on this line.
fn after_quote(mut line: &str, mark: u8) -> Option<Option<&str>> {
    while let Some(at) = memchr::memchr2(mark, b'\\', line.as_bytes()) {
        let skipped = match (mark, &line.as_bytes()[at..]) {
            (b'\'', [b'\'', b'\'', ..])
            | (b'"', [b'\\', b'"' | b'\\' | b'n' | b't' | b'r' | b' ', ..]) => 2,
            (b'\'', [b'\\', ..]) | (b'"', [b'\\']) => 1,
            (_, [b'\\', ..]) => return None,
            _ => return Some(Some(&line[at + 1..])),
        };
        line = &line[at + skipped..];
    }
    Some(None)
}

/// `{}`, or a list of words and quoted strings on one line.
fn flow(text: &str) -> Option<()> {
    if let Some(after) = text.strip_prefix("{}").or_else(|| text.strip_prefix("[]")) {
        return is_end(after).then_some(());
    }
    let mut rest = text.strip_prefix('[')?;
    loop {
        rest = rest.trim_ascii_start();
        rest = match *rest.as_bytes().first()? {
            mark @ (b'"' | b'\'') => after_quote(&rest[1..], mark)??,
            first if first.is_ascii_alphanumeric() => {
                rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-./_".contains(c))
            }
            _ => return None,
        };
        match rest.trim_ascii_start().split_at_checked(1)? {
            ("]", after) => return is_end(after).then_some(()),
            (",", after) => rest = after,
            _ => return None,
        }
    }
}

/// Whether only space or a comment is left on the line.
fn is_end(rest: &str) -> bool {
    let trimmed = rest.trim_ascii_start();
    trimmed.is_empty() || (trimmed.starts_with('#') && trimmed.len() < rest.len())
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;
    use crate::diagnostic::Sources;

    #[test]
    fn whatever_it_confirms_the_parser_reads_as_a_map_with_the_same_keys() {
        let starts =
            ["a: ", "b: ", "c:", "d:", "- ", "- e: ", "- - ", "'f': ", "\"g\":", "", "", "# "];
        let ends = [
            "", "", "", "x", "x y", "x: y", "x:", "x #c", "x#c: ", "#c", "|", ">-", "|2", "| #c",
            "'x'", "'x", "x'", "'x''", "\"x\"", "\"x\\", "x\"", "\"\\q\"", "\"x\"y", "[]", "{} x",
            "[a, 'b']", "[a b", "-", "- x", "-x", "? x", "&a", "*a", "@", "---", "...", "é", "\t",
            "   ",
        ];
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut pick = |count: usize| random.next_u32() as usize % count;
        let mut confirmed = 0;
        for _ in 0..60_000 {
            let mut text =
                ["k:\n", "k: x\n", "k: |\n", "k:\n  l:\n", "k:\n- l: 'x\n"][pick(5)].to_owned();
            for _ in 0..=pick(4) {
                text.extend([
                    &"    "[..pick(5)],
                    starts[pick(starts.len())],
                    ends[pick(ends.len())],
                    "\n",
                ]);
            }
            let mut keys = Vec::new();
            let note = |depth, mark| {
                keys.extend(if let (0, Mark::Key(key, _)) = (depth, mark) {
                    Some(key)
                } else {
                    None
                });
                Some(())
            };
            if outline(&text, note).is_some() {
                confirmed += 1;
                let source = Sources::default().add_file(String::new(), text.clone());
                let root = crate::yaml::parse_one(&source)
                    .unwrap_or_else(|error| panic!("{error}:\n{text}"));
                assert_eq!(
                    root.entries().iter().map(|entry| &*entry.key.text).collect::<Vec<_>>(),
                    keys,
                    "{text}"
                );
            }
        }
        assert!(confirmed > 2000, "{confirmed}");
    }
}
