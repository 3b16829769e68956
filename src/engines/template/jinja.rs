//! The one configuration of minijinja that drench uses, and its errors as diagnostics.

mod advice;

use std::error::Error as _;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior};

use super::{filters, guard, value};
use crate::diagnostic::{Diagnostic, Origin, Source};
use crate::yaml::Node;

/// Steps that one template may take. minijinja also counts one for each 64 bytes made or read.
const FUEL: u64 = 10_000_000;

pub fn environment() -> Environment<'static> {
    let mut jinja = Environment::new();
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    // With escaping on, minijinja marks what macros write, which sets it apart from values.
    jinja.set_auto_escape_callback(|_| AutoEscape::Custom("yaml".into()));
    jinja.set_syntax(
        SyntaxConfig::builder()
            .keep_trailing_newline(true)
            .build()
            .expect("the default delimiters"),
    );
    jinja.set_fuel(Some(FUEL));
    jinja.set_debug(true);
    jinja.remove_global("debug");
    filters::add_to(&mut jinja);
    jinja.set_formatter(|out, _, value| {
        Ok(match value.as_str().filter(|_| value.kind() == ValueKind::String) {
            Some(text) if guard::is_on() && !value.is_safe() => {
                out.write_str(&guard::protect(text))
            }
            Some(text) => out.write_str(text),
            // Only an `if` without `else` gets this far undefined.
            None if value.is_undefined() => Ok(()),
            None => out.write_str(&value::to_text(value)?),
        }?)
    });
    jinja
}

/// Points at the innermost template's line, and shows those that led there.
pub fn diagnose_in_files(
    error: &Error,
    source_of: &dyn Fn(&str) -> Option<Arc<Source>>,
    vars: &Node,
) -> Diagnostic {
    let source = error.name().and_then(source_of);
    let origin = source.as_ref().map_or(Origin::UNKNOWN, |source| {
        let lines_before = source.text.split_inclusive('\n').take(error.line().unwrap_or(1) - 1);
        source.origin(error.range().map_or_else(|| lines_before.map(str::len).sum(), |at| at.start))
    });
    match error.source().and_then(|inner| inner.downcast_ref::<Error>()) {
        Some(inner) if inner.name().is_some() => diagnose_in_files(inner, source_of, vars)
            .related_unless_in_file(origin, "reached from here"),
        _ => diagnose(error, source.as_ref().map_or("", |source| &source.text), origin, vars),
    }
}

/// `source` is the text that `error` arose in; `vars` are those that it could read.
pub fn diagnose(error: &Error, source: &str, origin: Origin, vars: &Node) -> Diagnostic {
    if let Some(from_diagnostic) =
        error.source().and_then(|inner| inner.downcast_ref::<Diagnostic>())
    {
        return from_diagnostic.clone().or_at(origin).related(origin, "read from here");
    }
    let range = error.range().unwrap_or(0..0);
    let (before, rest) = source.split_at_checked(range.start).unwrap_or_default();
    let subject = rest.get(..range.len()).unwrap_or_default();
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = source[line_start..].lines().next().unwrap_or_default();
    let detail = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
    let missing = || advice::blamed(&detail).or_else(|| advice::missing_operand(before, vars));
    let spelling = || "check its spelling against the reference".to_owned();
    let word = |at| detail.rsplit(' ').nth(at).unwrap_or_default();
    let (message, hint) = match error.kind() {
        ErrorKind::SyntaxError => {
            (format!("invalid template: {detail}"), advice::syntax(&detail, line).into())
        }
        ErrorKind::TemplateNotFound => (
            "there is no such template".into(),
            "write its path from the directory of this file".into(),
        ),
        _ if detail.contains("recursion limit") => (
            "templates or macros call each other without end".into(),
            "give the recursion a condition that stops it".into(),
        ),
        ErrorKind::OutOfFuel => (
            format!("the template takes more than {} million steps", FUEL / 1_000_000),
            "loop less, or make smaller strings and lists".into(),
        ),
        // "filter NAME is unknown", and "map has no method named NAME".
        ErrorKind::UnknownFilter => {
            (detail.clone(), advice::in_place_of(word(2)).unwrap_or_else(spelling))
        }
        _ if let Some(expression) = missing() => advice::undefined(expression, vars),
        ErrorKind::UnknownMethod => {
            (detail.clone(), advice::in_place_of(word(0)).unwrap_or_else(spelling))
        }
        ErrorKind::UnknownFunction | ErrorKind::UnknownTest => (detail, spelling()),
        ErrorKind::UndefinedError => {
            let is_name =
                subject.chars().all(advice::is_in_path) && !before.trim_end().ends_with('|');
            let name = if is_name { subject } else { "" };
            advice::undefined(advice::first_missing(line, vars).unwrap_or(name), vars)
        }
        _ if detail.contains("float literal") || detail.contains("parse float") => (
            "the string is not a number".into(),
            format!(
                "correct it, or give a fallback, as in `{}(default=0)`",
                if subject.starts_with("float") { "float" } else { "int" }
            ),
        ),
        _ => (detail, "check the types of the values here".into()),
    };
    Diagnostic::error(origin, message).hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_filter_that_is_suggested_exists() {
        let jinja = environment();
        for name in advice::FILTERS.split(' ') {
            let result = jinja.render_str(&format!("{{{{ 1 | {name} }}}}"), ());
            assert!(!result.is_err_and(|error| error.kind() == ErrorKind::UnknownFilter), "{name}");
        }
    }
}
