//! Keeps the values in a `namespace()` finite and shallow.
//!
//! `{% set ns.field = … %}` is the one way to change a value, and so the one way to make a value
//! that holds itself, or that a loop nests without end. minijinja prints, compares and frees values
//! by recursion, and has no hook for an assignment. So each such tag is given a filter that looks
//! at the value first.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use minijinja::value::ValueKind;
use minijinja::{Error, State, Value};
use regex_lite::Regex;

use super::errors::refusal;
use super::tags;
use crate::diagnostic::{Source, Sources, Span};
use crate::yaml::MAX_DEPTH;

pub const FILTER: &str = "__assigned";
/// Looking at this many items counts as one of the template's steps.
const ITEMS_IN_A_STEP: usize = 16;

/// A `set` tag with a field among its targets. The groups are the `=` or the first `|` of a block's
/// filters, and all that follows it.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^\{%[-+]?\s*set\b[^=|.]*\.[^=|]*([=|])(.*?)[-+]?%\}$").expect("a pattern")
});

/// What to insert into `text`, and where, in order.
fn insertions(text: &str) -> Vec<(usize, &'static str)> {
    if !text.contains("set") {
        return Vec::new();
    }
    let statements = tags::all(text).filter(|(tag, _)| text[tag.clone()].starts_with("{%"));
    let sets = statements.filter(|(tag, _)| text[tag.clone()].contains("set"));
    let mut insertions = Vec::new();
    for (tag, _) in sets {
        let Some(found) = ASSIGNMENT.captures(&text[tag.clone()]) else { continue };
        let Some(value) = found.get(2).filter(|it| !it.as_str().trim().is_empty()) else {
            continue;
        };
        if &found[1] == "=" {
            insertions.extend([(tag.start + value.start(), "("), (tag.start + value.end(), ")")]);
        }
        insertions.extend(["|", FILTER].map(|word| (tag.start + value.end(), word)));
    }
    insertions
}

/// `pieces` is told of each run of the result: its start, its offset in `text`, and whether it is a
/// copy of the text there.
fn guard(text: &str, mut pieces: impl FnMut(usize, usize, bool)) -> Option<String> {
    let insertions = Some(insertions(text)).filter(|all| !all.is_empty())?;
    let (mut guarded, mut copied) = (String::new(), 0);
    for (at, word) in insertions.into_iter().chain([(text.len(), "")]) {
        pieces(guarded.len(), copied, true);
        guarded += &text[copied..at];
        pieces(guarded.len(), at, false);
        guarded += word;
        copied = at;
    }
    Some(guarded)
}

pub fn guard_text(text: &str) -> Cow<'_, str> {
    guard(text, |_, _, _| ()).map_or(text.into(), Cow::Owned)
}

/// The places in the result lead back to those in `source`.
pub fn guard_source(source: &Arc<Source>, sources: &Sources) -> Arc<Source> {
    let mut spans = Vec::new();
    let span = |start: usize, at, verbatim| {
        spans.push(Span { start: start as u32, origin: source.origin(at), verbatim })
    };
    match guard(&source.text, span) {
        Some(text) => sources.add_mapped(text, spans),
        None => source.clone(),
    }
}

pub fn assigned(state: &State, value: Value) -> Result<Value, Error> {
    look_at(&value, 0, state)?;
    Ok(value)
}

fn look_at(value: &Value, depth: usize, state: &State) -> Result<(), Error> {
    if !matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable | ValueKind::Map) {
        return Ok(());
    }
    if value.as_object().is_some_and(|object| object.type_name().ends_with("::Namespace")) {
        let hint = "store its fields, as in `dict(ns)`";
        return Err(refusal("a namespace cannot be stored in a namespace", hint));
    }
    if depth >= MAX_DEPTH / 2 {
        let hint = "to add to a list, write `ns.list + [item]`";
        return Err(refusal("the value is nested too deeply", hint));
    }
    for (at, item) in value.try_iter().into_iter().flatten().enumerate() {
        if at % ITEMS_IN_A_STEP == 0 {
            state.consume_fuel(1)?;
        }
        look_at(&item, depth + 1, state)?;
        if value.kind() == ValueKind::Map {
            look_at(&value.get_item(&item)?, depth + 1, state)?;
        }
    }
    Ok(())
}
