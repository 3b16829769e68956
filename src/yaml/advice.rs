//! Names the likely cause of a syntax error, which is often in how the file was saved or pasted.

use super::map::BETWEEN_OBJECTS;
use super::node::NO_BREAK_SPACE;
use super::{Node, Style};
use crate::diagnostic::{Diagnostic, Result};

const FENCE: &str = "remove the Markdown fence that was copied with the text";

/// To YAML a no-break space is part of the key, so the line would silently belong to another map.
pub fn refuse_no_break_indentation(node: &Node) -> Result<()> {
    let mut keys = node.entries().iter().map(|entry| &entry.key);
    if let Some(key) = keys.find(|it| it.style == Style::Plain && it.text.starts_with('\u{a0}')) {
        return Err(Diagnostic::error(key.origin, "this line is indented with no-break spaces")
            .hint("retype them as plain spaces, or quote a key that starts with one"));
    }
    node.children().try_for_each(refuse_no_break_indentation)
}

/// The hint for libyaml's `problem`, at `offset` in `text`.
pub fn for_syntax_error(text: &str, offset: usize, problem: &str) -> &'static str {
    let line = text[text[..offset].rfind('\n').map_or(0, |at| at + 1)..].lines().next();
    let line = line.unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let nearby = || text[..offset].lines().rev().take(2).chain([line]);
    if line.contains('\0') {
        "the file has NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8"
    } else if indent.contains('\t') {
        "this line is indented with a tab; YAML takes only spaces"
    } else if nearby().any(|line| line.trim_start_matches(' ').starts_with('\u{a0}')) {
        "this line or one just above is indented with no-break spaces; retype them as plain spaces"
    } else if nearby().any(|line| line.contains(":\u{a0}")) {
        NO_BREAK_SPACE
    } else if nearby().any(|line| line.starts_with('\u{feff}')) {
        "an invisible byte-order mark starts this line or one just above, as when files are joined; delete it"
    } else if nearby().any(|line| line.starts_with("```")) {
        FENCE
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|it| text.contains(&format!("\n{it} ")))
    {
        "the file holds git conflict markers; resolve the conflict"
    } else if problem.contains("<document start>") && line.starts_with('{') {
        BETWEEN_OBJECTS
    } else if problem.contains("control characters") {
        "remove the character, or write it as an escape inside double quotes"
    } else if problem.contains("mapping values") {
        "check the indentation, and quote a value that holds `: `"
    } else if problem.contains("cannot start any token") {
        "quote a value that starts with `@`, `%` or a backtick"
    } else if problem.contains("Unicode character escape") {
        "write the character itself, or as `\\U` and eight digits"
    } else if problem.contains("escape") {
        "inside double quotes write `\\\\` for a backslash, or use single quotes"
    } else {
        "check the indentation, and that every quote and bracket is closed"
    }
}

/// The hint for JSON whose first fault is at the start of `rest`.
pub fn for_json_error(rest: &str) -> &'static str {
    match rest.chars().next() {
        Some('`') => FENCE,
        Some('/' | '#') => "JSON has no comments; remove this one, or write the file as YAML",
        Some('\u{a0}') => "this is a no-break space; retype it as a plain space",
        Some('“' | '”') => "this is a typographic quote; retype it as a plain `\"`",
        _ => "put every key and string in double quotes, and no comma after the last item",
    }
}
