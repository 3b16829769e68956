//! Arithmetic on paths, without looking at any file.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// With `/` between its names on Windows too, since it may reach the output or a hash. A path that
/// names a drive never does, and stays as it is.
pub fn slashed(path: PathBuf) -> PathBuf {
    if MAIN_SEPARATOR == '/' || matches!(path.components().next(), Some(Component::Prefix(_))) {
        return path;
    }
    path.to_str().map(|text| text.replace(MAIN_SEPARATOR, "/").into()).unwrap_or(path)
}

/// Removes `.`, and `..` with the name before it.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for part in path.components() {
        match (part, cleaned.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(cleaned.pop()),
            _ => cleaned.push(part),
        }
    }
    slashed(cleaned)
}

/// The way from `base` to `path`. Both are absolute and clean.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared <= 1 && base.parent().is_some() {
        return path.to_owned();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { PathBuf::from(".") } else { slashed(way) }
}
