//! The credentials in text of any syntax: YAML, JSON, INI, TOML, XML, dotenv or a script.
//!
//! Nothing is parsed, since the text may be a template, or the very file that does not parse. Each
//! word that a separator follows is taken for a name, and indentation says what lies below it.

use std::ops::Range;

use super::forms;
use super::name::{self, Suspicion};
use super::slices::{range_in, runs};
use super::value::{decoded, is_inert, is_opaque, is_random, is_secret_name};

/// In a longer text, only a word of this length is hidden for being random.
const SHORTEST_KEY: usize = 16;
const QUOTES: [char; 2] = ['"', '\''];

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Settings,
    /// What follows a colon is more likely a reason than a value.
    Prose,
}

/// Where the credentials are in a value whose name is under `suspicion`.
pub fn spans_of_value(value: &str, suspicion: Suspicion) -> Vec<Range<usize>> {
    // Most values of an object are one word, and a diff asks about them all.
    if suspicion == Suspicion::None && !may_hold_setting(value) {
        let mut spans = Vec::new();
        forms::find_in_word(value, &mut spans);
        spans.extend(encoded_credentials(value));
        return if spans.is_empty() { spans } else { tidy(value, spans) };
    }
    if is_credential(value, suspicion) || is_wrapped_credential(value) {
        return std::iter::once(0..value.len()).collect();
    }
    spans(value, suspicion.min(Suspicion::Possible), Style::Settings)
}

/// The colon of an image's tag comes after a slash.
fn may_hold_setting(value: &str) -> bool {
    let mut has_slash = false;
    for byte in value.as_bytes() {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' => {}
            b'/' => has_slash = true,
            b':' if has_slash => {}
            _ => return true,
        }
    }
    false
}

fn is_credential(value: &str, suspicion: Suspicion) -> bool {
    let is_word = || !value.trim().contains([' ', '\n', '"']) && !value.contains("://");
    match suspicion {
        Suspicion::None => false,
        Suspicion::Possible => is_word() && is_opaque(value) && !is_inert(value),
        Suspicion::Likely => !is_inert(value) && !is_secret_name(value),
        _ => !is_inert(value),
    }
}

/// The words that a machine made, which in a suspect text are taken for keys.
pub fn random_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part = |b: u8| b.is_ascii_alphanumeric() || b"_-+/".contains(&b);
    let words = runs(text, is_part).flat_map(move |run| {
        // The host and the first parts of a path say where a URL leads.
        let is_url = text[..run.start].ends_with([':', '.']);
        text[run].split(move |c| is_url && c == '/')
    });
    words.filter(|word| word.len() >= SHORTEST_KEY && is_random(word)).map(|it| range_in(text, it))
}

/// The keys that read as passwords, as in a map from each token to its user.
pub fn opaque_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text, |b| b.is_ascii_alphanumeric()).filter(move |word| {
        let is_key = ["\":", ": "].iter().any(|end| text[word.end..].starts_with(end));
        is_key && is_opaque(&text[word.clone()])
    })
}

/// Where the credentials are. The spans are in order, do not overlap, and each lies within a line.
pub fn spans(text: &str, outer: Suspicion, style: Style) -> Vec<Range<usize>> {
    let mut scanner = Scanner {
        text,
        style,
        outer,
        has_secret: false,
        blocks: Vec::new(),
        half: None,
        flag: Suspicion::None,
        spans: Vec::new(),
    };
    for document in text.split_inclusive("\n---\n") {
        let lines = document.split(['\n', '\r']);
        scanner.has_secret = lines.clone().any(|line| line.trim_end().ends_with("kind: Secret"));
        lines.for_each(|line| scanner.line(line));
    }
    let mut spans = scanner.spans;
    forms::find(text, &mut spans);
    spans.extend(encoded_credentials(text));
    if outer != Suspicion::None {
        spans.extend(random_words(text));
    }
    tidy(text, spans)
}

pub fn tidy(text: &str, mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, first| {
        let is_joined = next.start <= first.end;
        first.end = first.end.max(if is_joined { next.end } else { 0 });
        is_joined
    });
    let lines = spans.into_iter().flat_map(|span| text[span].split(['\n', '\r'])).map(str::trim);
    lines.filter(|line| !line.is_empty()).map(|line| range_in(text, line)).collect()
}

struct Scanner<'t> {
    text: &'t str,
    style: Style,
    outer: Suspicion,
    /// The document at hand is a Secret, or a patch for one.
    has_secret: bool,
    /// The keys that the next line may lie below, outermost first.
    blocks: Vec<Block>,
    half: Option<PairHalf<'t>>,
    /// The suspicion on a flag that ended the previous line.
    flag: Suspicion,
    spans: Vec<Range<usize>>,
}

struct Block {
    indent: usize,
    suspicion: Suspicion,
    /// Whether the block's lines continue a credential.
    is_hidden: bool,
}

/// Whichever of a `name` and its `value` came first.
enum PairHalf<'t> {
    Name(Suspicion),
    Value(&'t str),
}

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Colon,
    Equals,
    /// A space, as after a flag.
    Space,
    /// The end of an opening tag, as in XML.
    Tag,
}

/// A name, and the parts of its line.
struct Setting<'t> {
    before: &'t str,
    name: &'t str,
    separator: Separator,
    /// The line from the start of the value.
    rest: &'t str,
    is_quoted: bool,
    /// Nothing that counts stands before it, so its value may take the whole line.
    leads: bool,
}

impl<'t> Scanner<'t> {
    fn line(&mut self, line: &'t str) {
        let mut body = line.trim_start();
        while let Some(item) = body.strip_prefix("- ") {
            (body, self.half) = (item.trim_start(), None);
        }
        let (indent, body) = (line.len() - body.len(), body.trim_end());
        if body.is_empty() {
            return;
        }
        while self.blocks.pop_if(|block| block.indent >= indent).is_some() {}
        if self.blocks.last().is_some_and(|block| block.is_hidden) {
            return self.spans.push(range_in(self.text, body));
        }
        let parent = self.blocks.last().map_or(self.outer, |block| block.suspicion);
        let flag = std::mem::take(&mut self.flag);
        // As an item, the argument of a flag is one value, even if it reads as a setting.
        let is_item = line.trim_start().starts_with("- ");
        if is_item && !body.starts_with('-') && flag >= Suspicion::Likely {
            self.judge(quoted(body).unwrap_or(body), flag);
            return;
        }
        let is_bare = !self.settings(body, indent, parent) && !body.starts_with('#');
        if is_bare {
            let after_flag = if body.starts_with('-') { Suspicion::None } else { flag };
            self.judge(quoted(body).unwrap_or(body), parent.max(after_flag));
        }
    }

    /// Returns whether the line starts with a setting.
    fn settings(&mut self, body: &'t str, indent: usize, parent: Suspicion) -> bool {
        let (mut has_lead, mut seen, mut judged, mut hidden) = (false, 0, 0, 0);
        // Of the map that a bracket on this line has opened.
        let mut inline = parent;
        for word in runs(body, |b| b.is_ascii_alphanumeric() || b"_-./".contains(&b)) {
            let gap = &body[std::mem::replace(&mut seen, word.end)..word.start];
            if gap.contains('{') && !gap.contains("{{") {
                self.half = None;
            }
            if gap.contains('}') {
                inline = parent;
            }
            if word.start < hidden {
                continue;
            }
            let Some(setting) = Setting::at(body, word.clone(), self.style) else { continue };
            let is_inside_value = word.start < judged;
            let mut suspicion =
                self.suspicion(&setting, if is_inside_value { Suspicion::None } else { inline });
            let is_half = name::is_naming(setting.name) || is_value(setting.name);
            let mut is_hidden = false;
            if suspicion >= Suspicion::Likely
                || (!is_inside_value && (is_half || suspicion != Suspicion::None))
            {
                if let Some(value) = setting.value() {
                    suspicion = suspicion.max(self.pair(setting.name, value));
                    is_hidden = self.judge(value, suspicion);
                    judged = range_in(body, value).end;
                    hidden = if is_hidden { judged } else { hidden };
                } else if setting.separator == Separator::Space {
                    self.flag = suspicion;
                } else {
                    suspicion = suspicion.max(self.pair(setting.name, &setting.rest[..0]));
                    is_hidden = setting.opens_text() && suspicion >= Suspicion::Likely;
                    inline = suspicion;
                }
            }
            has_lead |= setting.leads || setting.before.ends_with(['{', '<']);
            if setting.leads && setting.separator != Separator::Space {
                self.blocks.push(Block { indent, suspicion, is_hidden });
            }
        }
        has_lead
    }

    fn suspicion(&self, setting: &Setting, parent: Suspicion) -> Suspicion {
        match setting.name {
            "data" if self.has_secret && setting.leads => Suspicion::Throughout,
            name if setting.is_prose() => name::suspicion(name).min(Suspicion::Possible),
            name if setting.separator == Separator::Space => name::suspicion(name),
            name => parent.below(name),
        }
    }

    /// Notes one half of a `name` and `value` pair, and gives what the name says of this value.
    fn pair(&mut self, key: &str, value: &'t str) -> Suspicion {
        if is_value(key) {
            match self.half.take() {
                Some(PairHalf::Name(suspicion)) => return suspicion,
                _ => self.half = Some(PairHalf::Value(value)),
            }
        } else if name::is_naming(key) {
            match self.half.take() {
                Some(PairHalf::Value(earlier)) => drop(self.judge(earlier, name::of_named(value))),
                _ => self.half = Some(PairHalf::Name(name::of_named(value))),
            }
        }
        Suspicion::None
    }

    /// Returns whether all of it is hidden.
    fn judge(&mut self, value: &str, suspicion: Suspicion) -> bool {
        let (range, is_hidden) = (range_in(self.text, value), is_credential(value, suspicion));
        if is_hidden {
            self.spans.push(range);
        } else if suspicion == Suspicion::Possible {
            let shift = |word: Range<usize>| range.start + word.start..range.start + word.end;
            self.spans.extend(random_words(value).map(shift));
        }
        is_hidden
    }
}

fn is_value(key: &str) -> bool {
    key.eq_ignore_ascii_case("value")
}

impl<'t> Setting<'t> {
    fn at(line: &'t str, word: Range<usize>, style: Style) -> Option<Self> {
        let (before, name, after) = (&line[..word.start], &line[word.clone()], &line[word.end..]);
        let unquoted = after.trim_start_matches(['\\', '"', '\'', ']']);
        let is_quoted = unquoted.len() < after.len();
        let next = unquoted.trim_start();
        let lead = before.trim_start_matches(['#', ' ', '"', '\'']);
        let leads = style == Style::Settings && matches!(lead, "" | "export " | "ENV ");
        let is_credential = || name::is_credential_name(name);
        let (separator, rest) = if let Some(rest) =
            ["=>", ":=", "="].iter().find_map(|sign| next.strip_prefix(sign))
        {
            (!rest.starts_with("= ")).then_some((Separator::Equals, rest))?
        } else if let Some(rest) = next.strip_prefix(':') {
            // Without a space it may be a port, a tag or a scheme, or else a missing space.
            let is_item = || {
                let above = before.trim_end_matches(QUOTES).trim_end();
                style == Style::Settings && above.ends_with(['[', ','])
            };
            let lacks_space = || {
                (leads || is_item())
                    && !name.contains('/')
                    && !rest.starts_with('/')
                    && is_credential()
            };
            let is_spaced = rest.chars().next().is_none_or(char::is_whitespace);
            (is_spaced || is_quoted || lacks_space()).then_some((Separator::Colon, rest))?
        } else if let Some(rest) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
            (Separator::Tag, rest)
        } else if name.starts_with('-') {
            (
                Separator::Space,
                unquoted.strip_prefix([' ', ',']).or(unquoted.is_empty().then_some(unquoted))?,
            )
        } else if let Some(rest) = next.strip_prefix(',').filter(|_| is_quoted) {
            // As in `define('PASSWORD', 'x')`.
            let is_call = before.trim_end_matches(['\\', '"', '\'', ' ']).ends_with('(');
            let is_literal = quoted(rest.trim_start()).is_some();
            (is_call && is_literal && is_credential()).then_some((Separator::Colon, rest))?
        } else {
            // As in `requirepass x`, and in SQL's `PASSWORD 'x'`.
            let rest = after.strip_prefix([' ', '\t'])?.trim_start();
            let ends_sentence =
                rest.strip_suffix('.').is_some_and(|it| it.bytes().all(|b| b.is_ascii_lowercase()));
            let is_word = !rest.contains(' ') && !ends_sentence;
            let is_directive = leads && before.is_empty() && (quoted(rest).is_some() || is_word);
            let is_sql = rest.starts_with('\'') && name.eq_ignore_ascii_case("password");
            let is_set = is_directive || follows_setter(before, rest);
            (is_sql || (is_set && is_credential())).then_some((Separator::Space, rest))?
        };
        Some(Self { before, name, separator, rest: rest.trim_start(), is_quoted, leads })
    }

    /// The quote that opens before the name, and holds the value too.
    fn outer_quote(&self) -> Option<char> {
        self.before.chars().next_back().filter(|c| QUOTES.contains(c) && !self.is_quoted)
    }

    fn is_in_brackets(&self) -> bool {
        self.is_quoted || self.before.trim_end().ends_with(['{', '[', ','])
    }

    fn is_prose(&self) -> bool {
        self.separator == Separator::Colon
            && !(self.leads || self.is_in_brackets() || self.outer_quote().is_some())
    }

    /// Whether a YAML block scalar follows, or a string that starts on the next line.
    fn opens_text(&self) -> bool {
        let header = self.rest.split(" #").next().unwrap_or_default().trim_end();
        let flags = header.strip_prefix(['|', '>']);
        flags.is_some_and(|flags| flags.len() <= 2 && !flags.contains(char::is_alphabetic))
    }

    /// `None` if the value is on the lines below, or is a map.
    fn value(&self) -> Option<&'t str> {
        let rest = self.rest;
        let until = |ends: &dyn Fn(char) -> bool| rest.split(ends).next().unwrap_or(rest);
        let is_map = rest.strip_prefix(['{', '[']).is_some_and(|inner| {
            let first = inner.split([',', '}', ']']).next().unwrap_or_default();
            inner.is_empty()
                || (!rest.starts_with("{{") && (first.contains(": ") || first.contains("\":")))
        });
        if matches!(rest, "" | "\\") || rest.starts_with("# ") || self.opens_text() || is_map {
            return None;
        }
        if let Some(quote) = self.outer_quote() {
            return Some(until(&|c| c == quote));
        }
        let enclosed = [("{{", "}}"), ("$(", ")"), ("${", "}"), ("<![CDATA[", "]]>"), ("[", "]")];
        let reference = enclosed.iter().filter(|_| !self.leads).find_map(|(open, close)| {
            let end = rest.strip_prefix(open)?.find(close)? + open.len() + close.len();
            Some(&rest[..end])
        });
        Some(quoted(rest).or(reference).unwrap_or_else(|| match self.separator {
            Separator::Tag => until(&|c| c == '<'),
            Separator::Space if rest.starts_with('-') => &rest[..0],
            _ if rest.starts_with(QUOTES) => rest,
            Separator::Equals if self.leads && is_command(rest) => until(&char::is_whitespace),
            Separator::Colon | Separator::Equals if self.leads => {
                let value = rest.split(" #").next().unwrap_or(rest).trim_end();
                value.strip_suffix(',').filter(|_| self.is_quoted).unwrap_or(value)
            }
            Separator::Colon if self.is_in_brackets() => until(&|c| matches!(c, ',' | '}' | ']')),
            _ if self.before.ends_with(['?', '&']) => until(&|c| " &\"'`".contains(c)),
            _ if self.before.ends_with(';') => until(&|c| ";\"'`".contains(c)),
            _ => {
                let word = until(&|c| c.is_whitespace() || "\"`".contains(c));
                word.strip_suffix(';')
                    .filter(|_| self.separator == Separator::Space)
                    .unwrap_or(word)
            }
        }))
    }
}

/// Whether the words `before` a name give it the value in `rest`, as a .netrc's `login me` does,
/// or a web server's `proxy_set_header`.
fn follows_setter(before: &str, rest: &str) -> bool {
    let Some(before) = before.strip_suffix([' ', '\t']) else { return false };
    let mut words = before.split_ascii_whitespace().rev();
    let [last, second] = [(); 2].map(|()| words.next().unwrap_or_default());
    let is_setter = ["_header", "-header", "header_up", "_param", "SetEnv"]
        .iter()
        .any(|ending| last.ends_with(ending))
        || (second.ends_with("Header") && last == "set");
    // nginx's variables are in lower case, and HAProxy's start with `%[`.
    let is_variable = || {
        let value = quoted(rest).unwrap_or(rest);
        value.strip_prefix("Bearer ").unwrap_or(value).starts_with(['$', '%'])
    };
    (second == "login" && rest.split(' ').nth(1).is_none_or(is_netrc_keyword))
        || (is_setter && !is_variable())
}

/// Whether a word may come after a password in a .netrc, or in the command that writes one.
fn is_netrc_keyword(word: &str) -> bool {
    matches!(word, "machine" | "default" | "account" | "macdef") || word.starts_with(['>', '|'])
}

/// Whether more follows the first word than a password with spaces in it would.
fn is_command(text: &str) -> bool {
    let is_open = text.starts_with("$(") || text.starts_with("{{");
    !is_open
        && text
            .split(' ')
            .skip(1)
            .any(|word| word.starts_with(['-', '&', '|', '\\']) || word.contains('='))
}

/// What the quotes at the start hold. `None` if they do not close where a value may end.
fn quoted(text: &str) -> Option<&str> {
    let open = ["\\\"", "\"\"\"", "\"", "'"].into_iter().find(|open| text.starts_with(open))?;
    let inner = &text[open.len()..];
    let closes = |(at, _): &(usize, &str)| {
        let escapes = inner[..*at].bytes().rev().take_while(|b| *b == b'\\').count();
        let next = inner[at + open.len()..].chars().next();
        (open == "'" || escapes % 2 == 0)
            && next.is_none_or(|c| c.is_whitespace() || ",;:}])/>\\\"`".contains(c))
    };
    // A template's own strings are inside its braces.
    let from = if inner.starts_with("{{") { inner.find("}}").unwrap_or(0) } else { 0 };
    inner.match_indices(open).filter(|(at, _)| *at >= from).find(closes).map(|(at, _)| &inner[..at])
}

/// The words that are the base64 of a text with a credential in it.
fn encoded_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    let found =
        forms::long_runs(text, b"+/").filter(|run| encodes_credential(run) && !is_inert(run));
    found.map(|run| range_in(text, run))
}

fn encodes_credential(base64: &str) -> bool {
    decoded(base64).is_some_and(|text| !spans(&text, Suspicion::None, Style::Settings).is_empty())
}

/// Whether all of a text is the base64 of a credential, broken into lines.
fn is_wrapped_credential(text: &str) -> bool {
    text.contains('\n') && !text.contains(' ') && encodes_credential(text)
}
