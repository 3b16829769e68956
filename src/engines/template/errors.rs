//! drench's diagnostics as minijinja's errors.

use minijinja::{Error, ErrorKind};

use crate::diagnostic::{self, Diagnostic};

/// Carries a diagnostic through minijinja, which supplies its place.
pub fn from_diagnostic(diagnostic: Diagnostic) -> Error {
    Error::from(ErrorKind::InvalidOperation).with_source(diagnostic)
}

pub fn refusal(message: impl Into<String>, hint: &str) -> Error {
    from_diagnostic(diagnostic::error(message).hint(hint))
}
