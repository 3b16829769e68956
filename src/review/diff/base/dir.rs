//! A tree in a directory.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::Store;
use crate::diagnostic::{Diagnostic, Origin, Result, in_order};
use crate::inputs::Files;
use crate::store::index;
use crate::yaml::Text;

pub struct Dir {
    root: PathBuf,
    files: Files,
}

impl Dir {
    pub fn new(root: &Path, files: &Files) -> Self {
        Self { root: root.to_owned(), files: files.clone() }
    }

    /// The files below one entry of the root.
    fn walk(&self, top: &Path) -> Result<Vec<Text>> {
        let mut paths = Vec::new();
        self.files.permit(top, Origin::UNKNOWN)?;
        let is_tree = top.join(index::FILE_NAME).exists();
        for entry in WalkDir::new(top).follow_root_links(false).max_depth(3) {
            let entry = entry.map_err(|error| self.unreadable(top, &error))?;
            let path = entry.path().strip_prefix(&self.root).unwrap_or(entry.path());
            let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
            if entry.path_is_symlink() && is_tree {
                return Err(super::symlink(&self.name(&path)));
            }
            paths.extend(entry.file_type().is_file().then(|| path.into()));
        }
        Ok(paths)
    }

    fn unreadable(&self, dir: &Path, error: &dyn std::error::Error) -> Diagnostic {
        let reason = error.source().unwrap_or(error);
        let message = format!("cannot read `{}`: {reason}", self.files.display(dir));
        Diagnostic::error(Origin::UNKNOWN, message)
            .hint("name a directory that this user may read with `--base`")
    }
}

impl Store for Dir {
    fn list(&self) -> Result<Vec<Text>> {
        if !self.root.exists() {
            return Ok(Vec::new());
        }
        let entries = self.root.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| self.unreadable(&self.root, &error))?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(|entry| entry.file_name());
        let walked = in_order(entries.par_iter().map(|entry| self.walk(&entry.path())).collect())?;
        let mut paths: Vec<Text> = walked.into_iter().flatten().collect();
        paths.sort_unstable();
        Ok(paths)
    }

    fn read(
        &self,
        wanted: &[(&Text, Option<&str>)],
        found: &(dyn Fn(usize, &[u8]) + Sync),
    ) -> Result<()> {
        let read = |(at, (path, text)): (usize, &(&Text, Option<&str>))| {
            let bytes = self.files.bytes(&self.root.join(path.as_str()), Origin::UNKNOWN)?;
            if text.map(str::as_bytes) != Some(&bytes) {
                found(at, &bytes);
            }
            Ok(())
        };
        in_order(wanted.par_iter().enumerate().with_min_len(16).map(read).collect()).map(drop)
    }

    fn name(&self, path: &str) -> String {
        self.files.display(&self.root.join(path))
    }
}

/// Refuses a directory one level off, which would make every object look new. `output` leads from
/// a project to its tree.
pub fn check(dir: &Path, output: &Path, files: &Files) -> Result<()> {
    let holds_tree = |dir: &Path| {
        let mut entries = dir.read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.path().join(index::FILE_NAME).exists())
    };
    let (what, meant) = match dir.parent() {
        _ if holds_tree(dir) => return Ok(()),
        Some(parent) if dir.join(index::FILE_NAME).exists() => ("one environment", parent.into()),
        _ if output.is_relative() && holds_tree(&dir.join(output)) => {
            ("a project", dir.join(output))
        }
        _ => return Ok(()),
    };
    let message = format!("`{}` is the directory of {what}, not of a tree", files.display(dir));
    Err(Diagnostic::error(Origin::UNKNOWN, message)
        .hint(format!("pass `--base {}`", files.display(&meant))))
}
