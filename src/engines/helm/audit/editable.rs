//! Which files the user can edit. The audit says little about the others.

use std::path::Path;

use crate::diagnostic::Origin;
use crate::inputs::Files;

pub fn file_name(origin: Origin, files: &Files) -> Option<String> {
    Some(files.sources.locate(origin)?.file.name().to_owned())
}

pub fn is_in_archive(name: &str) -> bool {
    name.contains(".tgz/") || name.contains(".tar.gz/")
}

/// Whether the user can edit the file, which is so unless it is in `vendor/` or in an archive.
pub fn is_editable(origin: Origin, files: &Files) -> bool {
    file_name(origin, files).is_none_or(|name| {
        let path = crate::inputs::paths::clean(&files.working_dir().join(Path::new(&name)));
        !is_in_archive(&name) && !files.is_vendored(&path)
    })
}
