//! The files that a path names: itself, those of a directory, or those that a glob matches.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::{Files, Found, Search};

/// Sorted, and each once, however many links lead to it. From a directory, hidden names are left
/// out, and also names without one of the `endings`. A `recursive` glob also looks for its last part
/// in subdirectories, and takes the directories that it matches.
pub fn list(
    files: &Files,
    dir: &Path,
    path: &str,
    origin: Origin,
    recursive: bool,
    endings: &[&str],
) -> Result<Vec<PathBuf>> {
    let has_ending = |name: &Path| {
        endings.iter().any(|ending| name.to_string_lossy().to_ascii_lowercase().ends_with(ending))
    };
    let is_glob =
        |part: &Component| part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let fixed: PathBuf = Path::new(path).components().take_while(|part| !is_glob(part)).collect();
    let pattern =
        Path::new(path).strip_prefix(&fixed).ok().filter(|rest| !rest.as_os_str().is_empty());
    let Some(pattern) = pattern.filter(|_| files.try_find(dir, Path::new(path)).is_err()) else {
        let found = files.find(dir, path, origin)?;
        if !found.is_dir {
            return Ok(vec![found.path]);
        }
        let all = Search::all(if recursive { usize::MAX } else { 1 });
        let search = Search { is_wanted: &has_ending, under_every_name: false, ..all };
        return files.search(&found.path, &search, origin).map(distinct);
    };

    let parts: Vec<_> = pattern.iter().map(OsStr::to_string_lossy).collect();
    if parts.iter().any(|part| part == "..") {
        return Err(Diagnostic::error(origin, "a glob cannot have `..` after a wildcard")
            .hint("write the way to the files without it"));
    }
    let pattern = parts.join("/");
    let glob = compile(&pattern, origin)?;
    let matches_above = |name: &Path| {
        let file = name.file_name().unwrap_or_default();
        name.ancestors()
            .skip(1)
            .any(|dir| glob.is_match(dir.join(file)) || (has_ending(name) && glob.is_match(dir)))
    };
    // As in a shell, a hidden name is matched only by a part that spells its dot.
    let choices = parts.iter().flat_map(|part| alternatives(part).chain([&**part]));
    let dotted = choices.filter(|part| part.starts_with('.'));
    let dotted: Vec<_> = dotted.flat_map(|part| compile(part, origin)).collect();
    let search = Search {
        depth: if recursive || pattern.contains("**") { usize::MAX } else { parts.len() },
        is_wanted: &|name| glob.is_match(name) || (recursive && matches_above(name)),
        takes_hidden: &|name| dotted.iter().any(|part| part.is_match(name)),
        under_every_name: true,
    };
    files.search(&files.find(dir, &fixed, origin)?.path, &search, origin).map(distinct)
}

fn compile(pattern: &str, origin: Origin) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| {
        Diagnostic::error(origin, error.to_string())
            .hint("write `*` for any name, and `**` for any directories")
    })
}

/// `a` and `b`, of a part such as `{a,b}`.
fn alternatives(part: &str) -> impl Iterator<Item = &str> {
    let inside = part.strip_prefix('{').and_then(|part| part.strip_suffix('}'));
    inside.into_iter().flat_map(|inside| inside.split(','))
}

fn distinct(found: Vec<(PathBuf, Found)>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    found.into_iter().map(|(_, found)| found.path).filter(|it| seen.insert(it.clone())).collect()
}
