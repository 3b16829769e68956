//! A promotion that is worked out, and not yet written.

use super::draft::Drafts;
use crate::diagnostic::Diagnostic;
use crate::yaml::{Node, Text};

pub struct Promotion {
    pub(super) from: Text,
    pub(super) to: Text,
    /// The keys of each var, and its value in the environment that it is taken from.
    pub(super) wanted: Vec<(Vec<Text>, Node)>,
    pub drafts: Drafts,
    pub warnings: Vec<Diagnostic>,
}

/// What became of one var in one environment.
pub struct Effect {
    pub environment: Text,
    pub var: String,
    pub old: Option<serde_json::Value>,
    pub new: serde_json::Value,
    /// The file and line that supply the value now.
    pub file: String,
    pub line: usize,
}
