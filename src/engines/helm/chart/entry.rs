//! A file on its way into a chart, and the limits on those.

use crate::diagnostic::{self, Diagnostic, Result, Sources};
use crate::inputs::decode;
use crate::yaml::{self, Node};

/// Helm's limit on the size of a chart's file.
pub const MAX_FILE_BYTES: usize = 5 << 20;
pub const MAX_ENTRIES: usize = 100_000;

/// A file on its way into a chart.
#[derive(Clone)]
pub struct Entry {
    /// The file's path inside the chart.
    pub(super) name: String,
    /// The file's path as messages show it.
    pub(super) shown: String,
    pub(super) content: Vec<u8>,
}

impl Entry {
    pub(super) fn new(name: String, shown: String, mut content: Vec<u8>) -> Result<Self> {
        if content.len() > MAX_FILE_BYTES {
            return Err(too_large(&shown));
        }
        if content.starts_with("\u{feff}".as_bytes()) {
            content.drain(..3);
        }
        Ok(Self { name, shown, content })
    }

    pub(super) fn first_document(&self, sources: &Sources) -> Result<Node> {
        let source = decode(&self.content, self.shown.clone(), sources)?;
        let empty = || Node::map(yaml::Map::default(), source.origin(0));
        Ok(yaml::parse_first(&source)?.unwrap_or_else(empty))
    }
}

pub fn too_large(shown: &str) -> Diagnostic {
    let message = format!(
        "`{shown}` is larger than {} MiB, the limit for a chart's file",
        MAX_FILE_BYTES >> 20
    );
    diagnostic::error(message).hint("split it, or list it in `.helmignore`")
}

pub fn too_many(shown: &str) -> Diagnostic {
    diagnostic::error(format!("`{shown}` holds more than {MAX_ENTRIES} files"))
        .hint("list those that the chart does not need in `.helmignore`")
}
