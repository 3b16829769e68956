//! Which hint files apply where. No directory is searched twice.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compile::compile;
use super::model::Hints;
use crate::config::vars;
use crate::diagnostic::{Diagnostic, Origin};
use crate::inputs::{Files, Memo};

const FILE_NAMES: [&str; 2] = ["drench.hint.yaml", "drench.hint.yml"];

type Search = Result<Option<Arc<Hints>>, Vec<Diagnostic>>;

/// It keeps each search under the path that was asked for, and under that of the file.
#[derive(Default)]
pub struct Finder(Memo<PathBuf, Search>);

impl Finder {
    /// A finder that will not read these files again, so that a mistake in one has one place.
    pub fn knowing<'a>(known: impl Iterator<Item = &'a Arc<Hints>>) -> Self {
        let finder = Self::default();
        known.for_each(|hints| drop(finder.0.get_or_make(&hints.path, || Ok(Some(hints.clone())))));
        finder
    }

    /// Adds to `found` the hint file in the directory of `path`, if there is one and it is new.
    pub fn add(
        &self,
        files: &Files,
        dir: &Path,
        path: &str,
        found: &mut Vec<Arc<Hints>>,
    ) -> Result<(), Vec<Diagnostic>> {
        let hints = self.0.get_or_make(&dir.join(path), || match locate(files, dir, path) {
            Ok(Some(file)) => self.0.get_or_make(&file, || read(files, &file)),
            Ok(None) => Ok(None),
            Err(error) => Err(vec![error]),
        })?;
        found.extend(hints.filter(|new| !found.iter().any(|old| Arc::ptr_eq(old, new))));
        Ok(())
    }
}

/// The directory of a file is the one that holds it, and that of a glob is its fixed part. A path
/// that leads nowhere is for the manifest to report, if it is enabled.
fn locate(files: &Files, dir: &Path, path: &str) -> Result<Option<PathBuf>, Diagnostic> {
    let fixed = path
        .find(['*', '?', '[', '{'])
        .map(|at| path[..at].rfind('/').map_or("", |end| &path[..end]));
    let Some(found) =
        [path].into_iter().chain(fixed).find_map(|path| files.try_find(dir, Path::new(path)).ok())
    else {
        return Ok(None);
    };
    let dir = found.path.parent().filter(|_| !found.is_dir).unwrap_or(&found.path);
    files.find_if_there(dir, FILE_NAMES[0], Origin::UNKNOWN)?;
    let mut present = FILE_NAMES.into_iter().filter(|name| {
        !files
            .try_find(dir, Path::new(name))
            .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
    });
    match (present.next(), present.next()) {
        (Some(one), Some(other)) => Err(Diagnostic::error(
            Origin::UNKNOWN,
            format!("`{}` has both `{one}` and `{other}`", files.display(dir)),
        )
        .hint("merge them into one")),
        (name, _) => name.map(|name| Ok(files.find(dir, name, Origin::UNKNOWN)?.path)).transpose(),
    }
}

fn read(files: &Files, path: &Path) -> Search {
    let root = files
        .text(path, Origin::UNKNOWN)
        .and_then(|source| crate::engines::plain::document(&source));
    let mut reader = vars::Reader { files, warnings: &mut Vec::new() };
    Ok(Some(Arc::new(compile(path, &root.map_err(|error| vec![error])?, &mut reader)?)))
}
