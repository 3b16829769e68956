//! The one configuration of minijinja that drench uses, and its errors as diagnostics.

use std::error::Error as _;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior};

use super::{filters, guard, value};
use crate::diagnostic::{Diagnostic, Origin, Source, choices};
use crate::yaml::Node;

/// Steps that one template may take: some seconds of work.
const FUEL: u64 = 50_000_000;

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
    if let Some(carried) = error.source().and_then(|inner| inner.downcast_ref::<Diagnostic>()) {
        return carried.clone().or_at(origin).related(origin, "read from here");
    }
    let subject = error.range().and_then(|range| source.get(range)).unwrap_or_default();
    let detail = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
    let (message, hint) = match error.kind() {
        ErrorKind::UndefinedError => undefined(subject, source, vars),
        ErrorKind::SyntaxError => (format!("invalid template: {detail}"), "close each `{{` and `{%`; put text that is not for drench inside `{% raw %}` and `{% endraw %}`".into()),
        ErrorKind::TemplateNotFound => ("there is no such template".into(), "write its path from the directory of this file".into()),
        _ if detail.contains("recursion limit") => ("templates or macros call each other without end".into(), "give the recursion a condition that stops it".into()),
        ErrorKind::OutOfFuel => (format!("the template takes more than {FUEL} steps"), "loop less".into()),
        ErrorKind::UnknownFilter | ErrorKind::UnknownFunction | ErrorKind::UnknownTest | ErrorKind::UnknownMethod => (detail, "check its spelling against the reference".into()),
        _ => (detail, "check the types of the values here; `drench vars` shows them".into()),
    };
    Diagnostic::error(origin, message).hint(hint)
}

/// Finds the first name that is missing, in the expression that failed or else anywhere in the text.
fn undefined(subject: &str, source: &str, vars: &Node) -> (String, String) {
    let is_path = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let line = source.lines().find(|line| line.contains(subject)).unwrap_or_default();
    let paths = subject.split(|c| !is_path(c)).chain(line.split(|c| !is_path(c)));
    for path in paths.filter_map(|path| path.strip_prefix("vars.")) {
        let (mut node, mut walked) = (vars, "vars".to_owned());
        for name in path.split('.').take_while(|name| !name.is_empty()) {
            walked = format!("{walked}.{name}");
            match node.get(name) {
                Some(child) => node = child,
                None if node.as_seq().is_some() => break,
                None => {
                    let known = node.entries().iter().map(|entry| &entry.key.text);
                    let hint = match crate::diagnostic::closest(name, known) {
                        Some(near) => format!("did you mean `{near}`?"),
                        None => {
                            "set it under `vars`, or give it a fallback with `| default(…)`".into()
                        }
                    };
                    return (format!("`{walked}` is not defined"), hint);
                }
            }
        }
    }
    let name = subject.split(|c| !is_path(c) || c == '.').next().unwrap_or_default();
    let qualified: Vec<String> =
        vars.entries().iter().map(|entry| entry.key.text.to_string()).collect();
    let hint = match crate::diagnostic::closest(name, &qualified) {
        Some(near) => format!("did you mean `vars.{near}`?"),
        None => choices(name, ["env", "vars"]),
    };
    (
        if subject.is_empty() {
            "a value is not defined".into()
        } else {
            format!("`{subject}` is not defined")
        },
        hint,
    )
}
