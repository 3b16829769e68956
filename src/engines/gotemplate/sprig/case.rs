//! Upper and lower case, and the styles of names.

use super::arguments::chars;
use super::regex;
use crate::engines::gotemplate::Param::Str;
use crate::engines::gotemplate::{Function, Result, Value};

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "upper" => Function::new(&[Str], |_, args| mapped(&args[0], |_, c| upper(c))),
        "lower" => Function::new(&[Str], |_, args| mapped(&args[0], |_, c| lower(c))),
        "title" => Function::new(&[Str], |_, args| {
            mapped(&args[0], |before, c| {
                let is_mark = before.is_ascii_punctuation() || before.is_ascii_control();
                if (is_mark && before != '_') || before.is_whitespace() { upper(c) } else { c }
            })
        }),
        "untitle" => Function::new(&[Str], |_, args| {
            mapped(&args[0], |before, c| if before.is_whitespace() { lower(c) } else { c })
        }),
        "swapcase" => Function::new(&[Str], |_, args| {
            mapped(&args[0], |_, c| if c.is_lowercase() { upper(c) } else { lower(c) })
        }),
        "camelcase" => Function::new(&[Str], |_, args| Ok(pascal_case(args[0].bytes()).into())),
        "snakecase" => Function::new(&[Str], |_, args| Ok(joined(args[0].bytes(), '_').into())),
        "kebabcase" => Function::new(&[Str], |_, args| Ok(joined(args[0].bytes(), '-').into())),
        _ => return None,
    })
}

/// Go changes case one character for one, so `ß` stays.
fn upper(c: char) -> char {
    let mut upper = c.to_uppercase();
    upper.next().filter(|_| upper.len() == 0).unwrap_or(c)
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// `change` also gets the character before, which at the start is a space.
fn mapped(text: &Value, change: impl Fn(char, char) -> char) -> Result<Value> {
    let mut before = ' ';
    let changed = chars(text.bytes()).map(|c| change(std::mem::replace(&mut before, c), c));
    Ok(changed.collect::<String>().into())
}

fn is_gap(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

fn pascal_case(text: &[u8]) -> String {
    let mut out = String::new();
    let (mut has_begun, mut starts_word, mut in_capitals) = (false, true, false);
    for c in chars(text) {
        if is_gap(c) {
            out.push(c);
        } else if starts_word {
            if has_begun {
                out.pop();
            }
            out.push(upper(c));
            (has_begun, in_capitals) = (true, c.is_uppercase());
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { lower(c) } else { c });
        }
        starts_word = is_gap(c);
    }
    // Sprig doubles the last character of a name that is all gaps.
    out.extend(chars(text).last().filter(|_| !has_begun));
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gap,
    Mark,
    Capital,
    Letter,
    Digit,
    Other,
}

impl Class {
    fn of(c: char) -> Self {
        let is_mark = || match c.is_ascii() {
            true => c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c),
            false => regex::is_match(br"\pP", c.to_string().as_bytes()),
        };
        match c {
            _ if is_gap(c) => Self::Gap,
            _ if c.is_uppercase() => Self::Capital,
            '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}' => {
                Self::Other
            }
            _ if c.is_numeric() => Self::Digit,
            _ if c.is_alphabetic() => Self::Letter,
            _ if is_mark() => Self::Mark,
            _ => Self::Other,
        }
    }
}

/// Cuts `myHTTPServer2` into `my`, `HTTP`, `Server` and `2`.
fn words(text: &[u8]) -> Vec<(Class, String)> {
    let mut all: Vec<(char, Class)> = chars(text).map(|c| (c, Class::of(c))).collect();
    // U+FFFD is of the class of the next other character, or else of the last.
    let is_valid = |c: char| c != char::REPLACEMENT_CHARACTER;
    let mut next = all.iter().rfind(|(c, _)| is_valid(*c)).map_or(Class::Other, |last| last.1);
    for (c, class) in all.iter_mut().rev() {
        *class = if is_valid(*c) { *class } else { next };
        next = *class;
    }
    let mut words: Vec<(Class, String)> = Vec::new();
    for (at, &(c, class)) in all.iter().enumerate() {
        let opens_word = || all.get(at + 1).is_some_and(|(_, next)| *next == Class::Letter);
        let continues = |word: Class| match (word, class) {
            (Class::Capital, Class::Capital) => all[at - 1].1 == class && !opens_word(),
            (Class::Capital, Class::Letter) => true,
            (Class::Mark, Class::Gap) => !c.is_whitespace(),
            _ => word == class,
        };
        match words.last_mut() {
            Some((kind, word)) if continues(*kind) => word.push(c),
            _ => words.push((class, c.into())),
        }
    }
    words
}

/// Digits stay with the small letters after them if there are any, or else with the word before.
fn joined(text: &[u8], gap: char) -> String {
    let words = words(text);
    let mut out = String::new();
    let (mut before, mut after_digits) = (Class::Gap, false);
    for (at, (class, word)) in words.iter().enumerate() {
        let stands_apart = match (before, class) {
            (Class::Gap | Class::Mark, _) | (_, Class::Gap | Class::Mark) => false,
            (_, Class::Letter | Class::Digit) if after_digits => false,
            (_, Class::Digit) => words.get(at + 1).is_some_and(|next| next.0 == Class::Letter),
            _ => true,
        };
        out.extend(stands_apart.then_some(gap));
        out.extend(
            word.chars().map(|c| if *class == Class::Gap && is_gap(c) { gap } else { lower(c) }),
        );
        after_digits = *class == Class::Digit || (after_digits && *class == Class::Letter);
        before = *class;
    }
    out
}
