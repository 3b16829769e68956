//! `Chart.lock`.

use std::sync::OnceLock;

use super::entry::Entry;
use super::{Dependency, is_in_range};
use crate::diagnostic::Result;
use crate::inputs::Files;
use crate::inputs::remote::without_credentials;
use crate::yaml::{Node, Text};

/// `Chart.lock`. It is parsed on demand, since Helm renders a chart whatever this file holds.
pub struct Lock {
    pub(super) file: Entry,
    root: OnceLock<Result<Node>>,
}

impl Lock {
    pub(super) fn new(file: &Entry) -> Self {
        Self { file: file.clone(), root: OnceLock::new() }
    }

    pub(super) fn version(&self, dependency: &Dependency, files: &Files) -> Result<Option<Text>> {
        let root = self.root.get_or_init(|| self.file.first_document(&files.sources)).clone()?;
        let plain = |url: &str| without_credentials(url.trim_end_matches('/'));
        // For a repository's alias, Helm writes the URL that it stood for.
        let is_alias = ["@", "alias:"].iter().any(|mark| dependency.repository.starts_with(mark));
        let fits = |entry: &&Node| {
            entry.text_of("name") == dependency.name
                && (is_alias || plain(entry.text_of("repository")) == plain(&dependency.repository))
                && (dependency.version.is_empty()
                    || is_in_range(entry.text_of("version"), &dependency.version))
        };
        let entries = root.items_of("dependencies");
        Ok(entries.iter().find(fits).map(|entry| entry.text_of("version").into()))
    }
}
