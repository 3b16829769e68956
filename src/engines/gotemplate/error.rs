//! Why a function or a template stopped.

use crate::diagnostic::{self, Diagnostic};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A function gives only a message; the engine adds the function's name and the place.
#[derive(Debug)]
pub struct Error(pub Diagnostic);

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self(diagnostic::error(message))
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic)
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// Says where `at` is in a text given to `tpl`, which no excerpt can show.
pub(super) fn line_of_tpl(text: &[u8], at: usize) -> String {
    let line = memchr::memchr_iter(b'\n', &text[..at]).count() + 1;
    format!("on line {line} of the text given to `tpl`")
}
