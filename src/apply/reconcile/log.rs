//! The reconciler's log on standard error: one line an event, as text or JSON.

use serde_json::{Value, json};

use crate::apply::printer::{Format, diagnostic_as_json};
use crate::apply::report::{Action, Event};
use crate::diagnostic::{Diagnostic, Sources};
use crate::terminal;

pub struct Log(pub Format);

impl Log {
    pub fn info(&self, message: &str) {
        self.write("info", message, json!({}));
    }

    /// `fields` are for JSON only; `message` says what people need.
    pub fn write(&self, level: &str, message: &str, mut fields: Value) {
        let time = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string();
        let line = match self.0 {
            // A server's words or an object's name must not pass for another line.
            Format::Text => format!("{time} {level:<7} {}", message.replace(char::is_control, " ")),
            Format::Json => {
                fields["time"] = time.into();
                fields["level"] = level.into();
                fields.as_object_mut().map(|all| all.entry("message").or_insert(message.into()));
                fields.to_string()
            }
        };
        terminal::say(&line);
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic, sources: &Sources) {
        let level = if diagnostic.is_error() { "error" } else { "warning" };
        self.write(
            level,
            &in_one_line(diagnostic, sources),
            diagnostic_as_json(diagnostic, sources),
        );
    }

    pub fn event(&self, event: Event, sources: &Sources) {
        match event {
            Event::Steps(lines) => {
                for line in lines.iter().filter(|line| line.action == Action::Orphan) {
                    self.write("warning", &line.to_string(), json!({"step": line}));
                }
            }
            Event::Done(line) => {
                let message = format!("{} {}", line.action.words()[1], line.subject);
                self.write("info", &message, json!({"step": line}));
            }
            Event::Progress(text) => self.info(text),
            Event::Warning(warning) => self.diagnostic(warning, sources),
        }
    }
}

pub fn in_one_line(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let diagnostic = &diagnostic.without_secrets(sources);
    let (parts, place) = (diagnostic.parts(), sources.locate(diagnostic.origin()));
    let mut words = vec![diagnostic.message().to_owned()];
    words.extend(place.map(|at| format!("at {}:{}", at.file.name(), at.line())));
    words.extend(parts.notes.iter().map(ToString::to_string));
    words.extend(parts.hint.map(|hint| format!("help: {hint}")));
    words.join("; ")
}
