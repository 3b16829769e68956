//! The reconciler's log on standard error: one line an event, as text or JSON.

use serde_json::Value;

use super::printer::{Format, diagnostic_as_json};
use crate::apply::reconcile::log::{Log, in_one_line};
use crate::cli::terminal;
use crate::diagnostic::{Diagnostic, Sources};

pub struct StderrLog(pub Format);

impl Log for StderrLog {
    fn write(&self, level: &str, message: &str, mut fields: Value) {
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

    fn diagnostic(&self, diagnostic: &Diagnostic, sources: &Sources) {
        let level = if diagnostic.is_error() { "error" } else { "warning" };
        self.write(
            level,
            &in_one_line(diagnostic, sources),
            diagnostic_as_json(diagnostic, sources),
        );
    }
}
