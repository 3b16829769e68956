//! Go's file patterns, in which `*`, `?` and `[a-z]` match within one name.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::helm::{Dialect, Glob};
use crate::inputs::{Files, paths};

/// The paths that exist, sorted. Links in them are left as they are: helmfile reads what a file
/// names from beside the link.
pub fn expand(files: &Files, dir: &Path, pattern: &str, origin: Origin) -> Result<Vec<PathBuf>> {
    let mut found = vec![dir.to_owned()];
    for part in paths::clean(Path::new(pattern)).iter().map(|part| part.to_string_lossy()) {
        if !part.contains(['*', '?', '[']) {
            found.iter_mut().for_each(|path| *path = paths::clean(&path.join(&*part)));
            continue;
        }
        let glob = Glob::new(&part, Dialect::Path).ok_or_else(|| {
            Diagnostic::error(origin, "this pattern is malformed")
                .hint("write `*` for any name, and close each `[`")
        })?;
        for dir in std::mem::take(&mut found) {
            let names = names(files, &dir, origin)?.into_iter();
            found.extend(names.filter(|name| glob.matches(name)).map(|name| dir.join(name)));
        }
    }
    for path in std::mem::take(&mut found) {
        found.extend(is_dir(files, &path, origin)?.map(|_| path));
    }
    found.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(found)
}

/// The names in `dir`, sorted. There are none if it is not a directory.
pub fn names(files: &Files, dir: &Path, origin: Origin) -> Result<Vec<String>> {
    let found = files.find_if_there(Path::new("/"), dir, origin)?;
    let names = found.filter(|found| found.is_dir).map(|found| files.list(&found.path, origin));
    Ok(names
        .transpose()?
        .into_iter()
        .flatten()
        .filter_map(|name| name.into_string().ok())
        .collect())
}

/// Whether the absolute `path` is a directory; `None` if nothing is there.
pub fn is_dir(files: &Files, path: &Path, origin: Origin) -> Result<Option<bool>> {
    Ok(files.find_if_there(Path::new("/"), path, origin)?.map(|found| found.is_dir))
}

/// What the absolute `path` leads to through any links.
pub fn resolve(files: &Files, path: &Path, origin: Origin) -> Result<PathBuf> {
    Ok(files.find(Path::new("/"), path, origin)?.path)
}
