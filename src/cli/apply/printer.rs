//! A run's events as text, or gathered into one JSON document.

use std::cell::RefCell;

use clap::ValueEnum;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::listing;
use crate::apply::session::report::{Event, Line, Subject};
use crate::cli::terminal;
use crate::diagnostic::{Diagnostic, Result, Sources, printable};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub struct Printer {
    format: Format,
    pub sources: Sources,
    gathered: RefCell<Gathered>,
}

#[derive(Default)]
struct Gathered {
    fields: Map<String, Value>,
    steps: Vec<Value>,
    /// Where each step is, by its object and its Helm event.
    positions: FxHashMap<(Subject, Option<&'static str>), usize>,
    warnings: Vec<Value>,
    /// A full disk stops no apply midway, but fails it in the end.
    unwritten: Option<Diagnostic>,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self { format, sources: Sources::default(), gathered: RefCell::default() }
    }

    pub fn event(&self, event: Event) {
        match event {
            Event::Planned(lines) => {
                let told = lines.iter().map(|line| (line, self.gather(line, false)));
                listing::lines(&told.collect::<Vec<_>>()).iter().for_each(|text| self.text(text));
            }
            Event::Done(line) => {
                self.gather(line, true);
                terminal::say(&printable(&format!("{} {}", line.action.words()[1], line.subject)));
            }
            Event::Progress(text) => terminal::say(&printable(text)),
            Event::Warning(warning) => {
                self.gathered
                    .borrow_mut()
                    .warnings
                    .push(diagnostic_as_json(warning, &self.sources));
                terminal::report(std::slice::from_ref(warning), &self.sources);
            }
        }
    }

    /// Whether its changes are news.
    fn gather(&self, line: &Line, is_done: bool) -> bool {
        let Gathered { steps, positions, .. } = &mut *self.gathered.borrow_mut();
        let mut step = match self.format {
            Format::Json => json!(line),
            Format::Text if is_done || line.changes.is_empty() => return false,
            Format::Text => json!({"changes": line.changes}),
        };
        step["done"] = is_done.into();
        let at = *positions.entry((line.subject.clone(), line.hook)).or_insert(steps.len());
        steps.resize(steps.len().max(at + 1), Value::Null);
        let before = std::mem::replace(&mut steps[at], step);
        before["changes"] != steps[at]["changes"]
    }

    /// A line of standard output, unless that is JSON.
    pub fn text(&self, text: &str) {
        if self.format == Format::Text
            && let Err(error) = terminal::print([printable(text).as_str(), "\n"])
        {
            self.gathered.borrow_mut().unwritten = Some(error);
        }
    }

    /// A field of the JSON document.
    pub fn field(&self, key: &str, value: Value) {
        self.gathered.borrow_mut().fields.insert(key.into(), value);
    }

    pub fn finish(&self, errors: &[Diagnostic]) -> Result<()> {
        terminal::report(errors, &self.sources);
        let Gathered { mut fields, steps, warnings, unwritten, .. } = self.gathered.take();
        if self.format == Format::Json {
            fields.insert("steps".into(), steps.into());
            fields.insert("warnings".into(), warnings.into());
            fields.insert(
                "errors".into(),
                errors.iter().map(|it| diagnostic_as_json(it, &self.sources)).collect(),
            );
            terminal::print([format!("{:#}\n", Value::Object(fields))])?;
        }
        unwritten.map_or(Ok(()), Err)
    }
}

pub fn diagnostic_as_json(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let diagnostic = diagnostic.without_secrets(sources);
    let (parts, place) = (diagnostic.parts(), sources.locate(diagnostic.origin()));
    json!({
        "message": diagnostic.message(),
        "location": place.map(|at| json!({"file": at.file.name(), "line": at.line()})),
        "notes": parts.notes,
        "hint": parts.hint,
    })
}
