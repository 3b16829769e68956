//! Which tool a directory's files choose.

use std::path::PathBuf;

use crate::diagnostic::Result;
use crate::engines::kustomize::FILE_NAMES;
use crate::inputs::Files;
use crate::yaml::At;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Helm,
    Kustomize,
    Directory,
}

impl Tool {
    /// Of the names that choose a tool, the last in the directory wins.
    pub fn of(files: &Files, dir: &At<PathBuf>) -> Result<Self> {
        let chosen = |name: &str| match name {
            _ if FILE_NAMES.contains(&name) => Some(Self::Kustomize),
            _ => name.ends_with("Chart.yaml").then_some(Self::Helm),
        };
        let names = files.list(dir, dir.origin)?;
        Ok(names.iter().rev().find_map(|name| chosen(name.to_str()?)).unwrap_or(Self::Directory))
    }
}
