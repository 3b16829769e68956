//! Cutting, joining and quoting strings. Positions count bytes.

use bstr::ByteSlice;

use super::arguments::{chars, count, to_string};
use crate::engines::gotemplate::Param::{Any, Int, Str};
use crate::engines::gotemplate::{Context, Dict, Function, List, Result, Type, Value, fmt};

pub fn lookup(name: &str) -> Option<Function> {
    Some(match name {
        "hello" => Function::new(&[], |_, _| Ok("Hello!".into())),
        "toString" => Function::new(&[Any], |_, args| Ok(to_string(&args[0])?.into())),
        "indent" => Function::new(&[Int, Str], |cx, args| indent(cx, b"", args)),
        "nindent" => Function::new(&[Int, Str], |cx, args| indent(cx, b"\n", args)),
        "quote" => Function::variadic(&[], Any, |_, args| {
            spaced(args, |out, value| to_string(value).map(|text| fmt::quote(out, &text)))
        }),
        "squote" => Function::variadic(&[], Any, |_, args| {
            spaced(args, |out, value| {
                out.push(b'\'');
                fmt::write_value(out, value).map(|()| out.push(b'\''))
            })
        }),
        "cat" => Function::variadic(&[], Any, |_, args| spaced(args, fmt::write_value)),
        "contains" => Function::new(&[Str, Str], |_, args| {
            Ok(args[1].bytes().contains_str(args[0].bytes()).into())
        }),
        "hasPrefix" => Function::new(&[Str, Str], |_, args| {
            Ok(args[1].bytes().starts_with(args[0].bytes()).into())
        }),
        "hasSuffix" => Function::new(&[Str, Str], |_, args| {
            Ok(args[1].bytes().ends_with(args[0].bytes()).into())
        }),
        "trim" => Function::new(&[Str], |_, args| {
            Ok(part(&args[0], |text| text.trim_with(char::is_whitespace)))
        }),
        "trimAll" | "trimall" => Function::new(&[Str, Str], |_, args| {
            let is_cut = |c| chars(args[0].bytes()).any(|cut| cut == c);
            Ok(part(&args[1], |text| text.trim_with(is_cut)))
        }),
        "trimPrefix" => Function::new(&[Str, Str], |_, args| {
            Ok(part(&args[1], |text| text.strip_prefix(args[0].bytes()).unwrap_or(text)))
        }),
        "trimSuffix" => Function::new(&[Str, Str], |_, args| {
            Ok(part(&args[1], |text| text.strip_suffix(args[0].bytes()).unwrap_or(text)))
        }),
        "trunc" => Function::new(&[Int, Str], |_, args| {
            let wanted = args[0].integer();
            let kept = args[1].bytes().len().min(wanted.unsigned_abs() as usize);
            Ok(part(
                &args[1],
                |text| if wanted < 0 { &text[text.len() - kept..] } else { &text[..kept] },
            ))
        }),
        "substr" => Function::new(&[Int, Int, Str], substr),
        "replace" => Function::new(&[Str, Str, Str], replace),
        "repeat" => Function::new(&[Int, Str], |cx, args| {
            let (times, text) = (count(&args[0])?, args[1].bytes());
            cx.reserve(times.saturating_mul(text.len()))?;
            Ok(text.repeat(times).into())
        }),
        "plural" => Function::new(&[Str, Str, Int], |_, args| {
            Ok(args[usize::from(args[2].integer() != 1)].clone())
        }),
        "splitList" => Function::new(&[Str, Str], |cx, args| {
            Ok(List::strings(split(cx, args[0].bytes(), -1, args[1].bytes())?).into())
        }),
        "split" => Function::new(&[Str, Str], |cx, args| {
            split(cx, args[0].bytes(), -1, args[1].bytes()).map(numbered)
        }),
        "splitn" => Function::new(&[Str, Int, Str], |cx, args| {
            split(cx, args[0].bytes(), args[1].integer(), args[2].bytes()).map(numbered)
        }),
        "abbrev" => Function::new(&[Int, Str], |_, args| {
            Ok(abbreviate(args[1].bytes(), 0, args[0].integer()).into())
        }),
        "abbrevboth" => Function::new(&[Int, Int, Str], |_, args| {
            Ok(abbreviate(args[2].bytes(), args[0].integer(), args[1].integer()).into())
        }),
        "wrap" => Function::new(&[Int, Str], |_, args| {
            Ok(wrap(args[1].bytes(), args[0].integer(), false).join(&b'\n').into())
        }),
        "wrapWith" => Function::new(&[Int, Str, Str], |cx, args| {
            let separator = Some(args[1].bytes()).filter(|text| !text.is_empty());
            join(cx, &wrap(args[2].bytes(), args[0].integer(), true), separator.unwrap_or(b"\n"))
        }),
        // These two read each byte as a Latin-1 character.
        "nospace" => Function::new(&[Str], |_, args| {
            let all = args[0].bytes().iter().map(|b| char::from(*b));
            let kept: String = all.clone().filter(|c| !c.is_whitespace()).collect();
            Ok(if kept.chars().count() == all.len() { args[0].clone() } else { kept.into() })
        }),
        "initials" => Function::new(&[Str], |_, args| {
            let words = args[0].bytes().split(|b| char::from(*b).is_whitespace());
            Ok(words
                .filter_map(|word| word.first().map(|b| char::from(*b)))
                .collect::<String>()
                .into())
        }),
        _ => return None,
    })
}

/// A piece of a string, shared with it when the piece is all of it.
fn part(whole: &Value, cut: impl FnOnce(&[u8]) -> &[u8]) -> Value {
    let piece = cut(whole.bytes());
    if piece.len() == whole.bytes().len() { whole.clone() } else { piece.into() }
}

/// The values other than nil, with spaces between them.
fn spaced(values: &[Value], write: fn(&mut Vec<u8>, &Value) -> Result<()>) -> Result<Value> {
    let mut out = Vec::with_capacity(64);
    for value in values.iter().filter(|value| !value.is_nil()) {
        write(&mut out, value)?;
        out.push(b' ');
    }
    out.pop();
    Ok(out.into())
}

fn indent(cx: &mut Context<'_>, opening: &[u8], args: &[Value]) -> Result<Value> {
    let (width, text) = (count(&args[0])?, args[1].bytes());
    let lines = memchr::memchr_iter(b'\n', text).count() + 1;
    let size = width.saturating_mul(lines).saturating_add(text.len() + 1);
    cx.reserve(size)?;
    let mut out = Vec::with_capacity(size);
    out.extend(opening);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]) {
        out.resize(out.len() + width, b' ');
        out.extend(&text[start..end]);
        start = end;
    }
    Ok(out.into())
}

fn substr(_: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let (start, end, text) = (args[0].integer(), args[1].integer(), args[2].bytes());
    // A negative end, cast, lies beyond any text.
    let range =
        if start < 0 { 0..end as usize } else { start as usize..text.len().min(end as usize) };
    Ok(text.get(range).ok_or("the range lies outside the string")?.into())
}

fn replace(cx: &mut Context<'_>, args: &[Value]) -> Result<Value> {
    let (old, new, text) = (args[0].bytes(), args[1].bytes(), args[2].bytes());
    if !text.contains_str(old) {
        return Ok(args[2].clone());
    }
    let mut pieces = split(cx, old, -1, text)?;
    if old.is_empty() {
        pieces.insert(0, b"");
        pieces.push(b"");
    }
    join(cx, &pieces, new)
}

pub(super) fn join(cx: &mut Context<'_>, pieces: &[&[u8]], separator: &[u8]) -> Result<Value> {
    cx.reserve(pieces.iter().map(|piece| piece.len() + separator.len()).sum())?;
    Ok(pieces.join(separator).into())
}

/// Splits into at most `most` pieces, unless that is negative. An empty separator splits into
/// characters.
fn split<'a>(
    cx: &mut Context<'_>,
    separator: &[u8],
    most: i64,
    text: &'a [u8],
) -> Result<Vec<&'a [u8]>> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let cuts = if separator.is_empty() { text.len() } else { text.find_iter(separator).count() };
    cx.reserve(cuts.min(most) * size_of::<Value>())?;
    if !separator.is_empty() {
        return Ok(text.splitn_str(most, separator).collect());
    }
    let mut rest = text;
    let pieces = fmt::runes(text).take(most).enumerate().map(|(at, (_, size))| {
        let piece;
        (piece, rest) = rest.split_at(if at + 1 == most { rest.len() } else { size });
        piece
    });
    Ok(pieces.collect())
}

fn numbered(pieces: Vec<&[u8]>) -> Value {
    let entries =
        pieces.into_iter().enumerate().map(|(at, piece)| (format!("_{at}"), piece.into()));
    entries.collect::<Dict>().typed(&Type::STRING_DICT).into()
}

/// At most `width` bytes from about `offset` on, with dots for what is left out.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < if offset > 0 { 7 } else { 4 } || text.len() as i64 <= width {
        return text.to_vec();
    }
    let room = width as usize - 3;
    match (offset.max(0) as usize).min(text.len() - room) {
        0..=4 => [&text[..room], b"..."].concat(),
        start if start + room < text.len() => [b"...", &text[start..][..room - 3], b"..."].concat(),
        start => [b"...", &text[start..]].concat(),
    }
}

fn wrap(mut text: &[u8], width: i64, cuts_words: bool) -> Vec<&[u8]> {
    let width = width.max(1) as usize;
    let mut lines = Vec::new();
    while text.len() > width {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let (end, next) = match text[..=width].rfind_byte(b' ') {
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match text.find_byte(b' ') {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        lines.push(&text[..end]);
        text = &text[next..];
    }
    lines.push(text);
    lines
}
