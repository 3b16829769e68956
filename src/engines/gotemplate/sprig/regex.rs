//! Regular expressions, with Go's syntax and Go's `$name` in replacements.

use std::sync::Arc;

use regex::bytes::{Captures, Match};

use crate::engines::gotemplate::Param::{Int, Str};
use crate::engines::gotemplate::{Context, Function, List, Result, Type, Value};
use crate::kube::re2::Regex;

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "regexMatch" => Function::new(&[Str, Str], |_, args| {
            Ok(is_match(args[0].bytes(), args[1].bytes()).into())
        }),
        "mustRegexMatch" => Function::new(&[Str, Str], |_, args| {
            Ok(compile(args[0].bytes())?.0.is_match(args[1].bytes()).into())
        }),
        "regexFind" | "mustRegexFind" => Function::new(&[Str, Str], |_, args| {
            let found = compile(args[0].bytes())?.matches(args[1].bytes()).next();
            Ok(found.map_or(&[][..], |found| found.as_bytes()).into())
        }),
        "regexFindAll" | "mustRegexFindAll" => Function::new(&[Str, Str, Int], |_, args| {
            let pattern = compile(args[0].bytes())?;
            let found = pattern.matches(args[1].bytes()).take(most(&args[2]));
            Ok(strings_or_nil(found.map(|found| found.as_bytes()).collect()))
        }),
        "regexSplit" | "mustRegexSplit" => Function::new(&[Str, Str, Int], split),
        "regexReplaceAll" | "mustRegexReplaceAll" => Function::new(&[Str, Str, Str], |cx, args| {
            replace(cx, args, args[2].bytes().contains(&b'$'))
        }),
        "regexReplaceAllLiteral" | "mustRegexReplaceAllLiteral" => {
            Function::new(&[Str, Str, Str], |cx, args| replace(cx, args, false))
        }
        "regexQuoteMeta" => Function::new(&[Str], |_, args| {
            let escaped =
                |b: &u8| br"\.+*?()|[]{}^$".contains(b).then_some(b'\\').into_iter().chain([*b]);
            Ok(Vec::from_iter(args[0].bytes().iter().flat_map(escaped)).into())
        }),
        _ => return None,
    })
}

/// A pattern that is not valid matches nothing.
pub(super) fn is_match(pattern: &[u8], text: &[u8]) -> bool {
    compile(pattern).is_ok_and(|pattern| pattern.0.is_match(text))
}

struct Pattern(Arc<Regex>);

fn compile(pattern: &[u8]) -> Result<Pattern> {
    let text =
        str::from_utf8(pattern).map_err(|_| "invalid regular expression: it is not UTF-8")?;
    Ok(Pattern(Regex::new(text)?))
}

impl Pattern {
    /// Unlike the crate, Go finds no empty match inside a character.
    fn matches<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Match<'t>> {
        let splits_char = |at: usize| text.get(at).is_some_and(|b| b & 0xC0 == 0x80);
        self.0
            .compiled
            .find_iter(text)
            .filter(move |found| !found.is_empty() || !splits_char(found.start()))
    }

    /// Appends `template`, with the group's text for `$1`, `$name` and `${name}`.
    fn expand(&self, out: &mut Vec<u8>, template: &str, groups: &Captures) {
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('$') {
            out.extend(before.bytes());
            let inner = after.strip_prefix('{');
            let start = inner.unwrap_or(after);
            let tail = start.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &start[..start.len() - tail.len()];
            match if inner.is_some() { tail.strip_prefix('}') } else { Some(tail) } {
                Some(tail) if !name.is_empty() => {
                    out.extend(self.group(name, groups).map_or(&[][..], |group| group.as_bytes()));
                    rest = tail;
                }
                _ => {
                    out.push(b'$');
                    rest = after.strip_prefix('$').unwrap_or(after);
                }
            }
        }
        out.extend(rest.bytes());
    }

    fn group<'t>(&self, name: &str, groups: &Captures<'t>) -> Option<Match<'t>> {
        match name.parse() {
            Ok(number) if name == "0" || !name.starts_with('0') => groups.get(number),
            _ => (0..groups.len())
                .filter(|at| self.0.names[*at] == name)
                .find_map(|at| groups.get(at)),
        }
    }
}

/// A limit on the number of results, where a negative one is none.
fn most(limit: &Value) -> usize {
    limit.integer().try_into().unwrap_or(usize::MAX)
}

fn strings_or_nil(pieces: Vec<&[u8]>) -> Value {
    if pieces.is_empty() { List::nil(&Type::STRINGS) } else { List::strings(pieces) }.into()
}

fn split(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let (pattern, text, most) = (compile(args[0].bytes())?, args[1].bytes(), most(&args[2]));
    if most == 0 {
        return Ok(strings_or_nil(Vec::new()));
    }
    if text.is_empty() && !args[0].bytes().is_empty() {
        return Ok(List::strings([""]).into());
    }
    // An empty match at either end of the text cuts nothing off.
    let cuts = pattern.matches(text).filter(|cut| cut.end() > 0).take(most - 1);
    let (mut pieces, mut last) = (Vec::new(), 0..0);
    for cut in cuts {
        pieces.push(&text[last.end..cut.start()]);
        last = cut.range();
    }
    pieces.extend((last.start < text.len()).then(|| &text[last.end..]));
    Ok(List::strings(pieces).into())
}

fn replace(cx: &mut Context<'_>, args: &[Value], expands: bool) -> Result<Value> {
    let (pattern, text, new) = (compile(args[0].bytes())?, args[1].bytes(), args[2].bytes());
    let template = String::from_utf8_lossy(new);
    let (mut out, mut end, mut reserved) = (Vec::new(), 0, text.len());
    for found in pattern.matches(text) {
        out.extend(&text[end..found.start()]);
        match expands.then(|| pattern.0.compiled.captures_at(text, found.start())).flatten() {
            Some(groups) => pattern.expand(&mut out, &template, &groups),
            None => out.extend(new),
        }
        if out.len() > reserved {
            reserved = out.len() * 2;
            cx.reserve(out.len())?;
        }
        end = found.end();
    }
    out.extend(&text[end..]);
    Ok(out.into())
}
