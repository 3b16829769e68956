//! Go's regular expressions. Their syntax is rewritten for the `regex` crate, which is stricter about
//! stray punctuation, laxer about repetition, and takes `\d`, `\s`, `\w` and `\b` to mean all of Unicode.

use std::fmt::Write;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// The cache starts afresh when it holds this many patterns.
const MAX_CACHED: usize = 1024;
const MAX_REPEAT: u32 = 1000;

type Result<T, E = &'static str> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Regex {
    pub compiled: regex::bytes::Regex,
    /// Each group's name, or nothing. The crate would refuse some names that Go takes.
    pub names: Vec<String>,
}

impl Regex {
    /// Compiling costs far more than matching, and a project uses a few patterns over and over.
    pub fn new(pattern: &str) -> Result<Arc<Self>, String> {
        static CACHE: LazyLock<RwLock<FxHashMap<String, Arc<Regex>>>> =
            LazyLock::new(RwLock::default);
        if let Some(known) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(pattern) {
            return Ok(known.clone());
        }
        let invalid = |reason: &str| format!("invalid regular expression: {reason}");
        let (rewritten, names) = translate(pattern).map_err(invalid)?;
        let compiled = regex::bytes::Regex::new(&rewritten).map_err(|error| {
            // Its other lines show the rewritten pattern, which the user never wrote.
            let error = error.to_string();
            invalid(error.lines().last().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let regex = Arc::new(Self { compiled, names });
        let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(pattern.into(), regex.clone());
        Ok(regex)
    }

    pub fn is_match(&self, text: impl AsRef<[u8]>) -> bool {
        self.compiled.is_match(text.as_ref())
    }
}

/// The pattern in the crate's syntax, and the names of its groups.
fn translate(pattern: &str) -> Result<(String, Vec<String>)> {
    let mut translator =
        Translator { rest: pattern, out: String::new(), names: vec![String::new()] };
    let mut after_repetition = false;
    while let Some(c) = translator.next() {
        let is_repetition = translator.repetition(c)?;
        if is_repetition && after_repetition {
            return Err("one repetition follows another");
        }
        after_repetition = is_repetition;
        match c {
            _ if is_repetition => {}
            '.' | '^' | '$' | '|' | ')' => translator.out.push(c),
            '(' => translator.group()?,
            '[' => translator.class()?,
            '\\' => translator.escape()?,
            _ => translator.literal(c),
        }
    }
    Ok((translator.out, translator.names))
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<String>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    fn literal(&mut self, c: char) {
        if c.is_ascii_alphanumeric() {
            self.out.push(c);
        } else {
            let _ = write!(self.out, "\\x{{{:X}}}", u32::from(c));
        }
    }

    /// Copies the repetition that `c` starts, if it starts one.
    fn repetition(&mut self, c: char) -> Result<bool> {
        match c {
            '*' | '+' | '?' => self.out.push(c),
            '{' => {
                let after = self.rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
                let counts = &self.rest[..self.rest.len() - after.len()];
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                let is_count = |text: &str| {
                    (text == "0" || text.starts_with(|c| c > '0')) && !text.contains(',')
                };
                if !after.starts_with('}')
                    || !is_count(least)
                    || !(most.is_empty() || is_count(most))
                {
                    return Ok(false);
                }
                let fits = |text: &str| text.parse().is_ok_and(|count: u32| count <= MAX_REPEAT);
                if !fits(least) || !(most.is_empty() || fits(most)) {
                    return Err("a repeat count is over 1000");
                }
                self.out.extend(["{", counts, "}"]);
                self.rest = &after[1..];
            }
            _ => return Ok(false),
        }
        if self.eat("?") {
            self.out.push('?');
        }
        Ok(true)
    }

    fn group(&mut self) -> Result<()> {
        let mut name = "";
        if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &&str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            name = self
                .until(">")
                .filter(is_name)
                .ok_or("Go has no look-behind, and a group's name must be a word")?;
        } else if self.eat("?") {
            return self.flags();
        }
        self.names.push(name.into());
        self.out.push('(');
        Ok(())
    }

    fn flags(&mut self) -> Result<()> {
        const UNKNOWN: &str = "Go has no look-ahead, and only the flags i, m, s and U";
        let (flags, rest) = self.rest.split_at(self.rest.find([':', ')']).ok_or(UNKNOWN)?);
        let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
        if flags.ends_with('-') || !on.chars().chain(off.chars()).all(|c| "imsU".contains(c)) {
            return Err(UNKNOWN);
        }
        // `u` is on already: it stands in for an empty list, which the crate refuses.
        self.out.push_str("(?u");
        self.out.extend("imsU".chars().filter(|c| on.contains(*c) && !off.contains(*c)));
        self.out.extend((!off.is_empty()).then_some('-'));
        self.out.extend("imsU".chars().filter(|c| off.contains(*c)));
        self.out.push_str(&rest[..1]);
        self.rest = &rest[1..];
        Ok(())
    }

    fn escape(&mut self) -> Result<()> {
        let anchors = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, anchor)) = anchors.into_iter().find(|(letter, _)| self.eat(letter)) {
            self.out.push_str(anchor);
        } else if self.eat("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|c| self.literal(c));
        } else if !self.escaped_class()? {
            let c = self.escaped_char()?;
            self.literal(c);
        }
        Ok(())
    }

    /// Copies the class that follows a backslash, if one does.
    fn escaped_class(&mut self) -> Result<bool> {
        let Some(letter @ ('d' | 'D' | 's' | 'S' | 'w' | 'W' | 'p' | 'P')) =
            self.rest.chars().next()
        else {
            return Ok(false);
        };
        self.next();
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r ".into(),
            'w' => "0-9A-Za-z_".into(),
            _ if self.eat("{") => {
                negated ^= self.eat("^");
                format!(r"\p{{{}}}", self.until("}").ok_or("a `\\p{` is not closed")?)
            }
            _ => format!(r"\p{}", self.next().ok_or("`\\p` needs the name of a class")?),
        };
        self.out.extend([if negated { "[^" } else { "[" }, &members, "]"]);
        Ok(true)
    }

    fn escaped_char(&mut self) -> Result<char> {
        const UNKNOWN: &str = "it has an escape that Go does not know";
        let octal = self.rest.bytes().take(3).take_while(|b| (b'0'..=b'7').contains(b)).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.take(octal), 8)
        } else if self.eat("x{") {
            (self.until("}"), 16)
        } else if self.eat("x") {
            (self.take(2), 16)
        } else {
            return Ok(match self.next().ok_or("it ends in a backslash")? {
                'a' => '\x07',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                c if c.is_ascii() && !c.is_ascii_alphanumeric() => c,
                _ => return Err(UNKNOWN),
            });
        };
        let digits = digits.filter(|digits| !digits.starts_with('+'));
        digits
            .and_then(|text| char::from_u32(u32::from_str_radix(text, radix).ok()?))
            .ok_or(UNKNOWN)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    fn class(&mut self) -> Result<()> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        self.class_item()?;
        while !self.eat("]") {
            self.class_item()?;
        }
        self.out.push(']');
        Ok(())
    }

    fn class_item(&mut self) -> Result<()> {
        const NAMES: [&str; 14] = [
            "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print",
            "punct", "space", "upper", "word", "xdigit",
        ];
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|r| r.split_once(":]")) {
            if !NAMES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                return Err("it names a `[:class:]` that does not exist");
            }
            self.out.extend(["[:", name, ":]"]);
            self.rest = rest;
            return Ok(());
        }
        let start = self.rest;
        if self.eat("\\") && self.escaped_class()? {
            return Ok(());
        }
        self.rest = start;
        self.class_char()?;
        if !self.rest.starts_with("-]") && self.eat("-") {
            self.out.push('-');
            self.class_char()?;
        }
        Ok(())
    }

    fn class_char(&mut self) -> Result<()> {
        let c = match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escaped_char()?,
            c => c,
        };
        self.literal(c);
        Ok(())
    }
}
