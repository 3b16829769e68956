//! Which hint files apply where. No directory is searched twice.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{FILE_NAMES, Hints, compile::compile};
use crate::diagnostic::{Diagnostic, Origin};
use crate::engines::template::is_template;
use crate::inputs::{Files, Memo};
use crate::render::manifests::Manifest;
use crate::render::vars;

type Search = Result<Option<Arc<Hints>>, Vec<Diagnostic>>;

#[derive(Default)]
pub struct HintFiles {
    /// The one beside the project file, if there is one.
    pub of_project: Vec<Arc<Hints>>,
    /// For each manifest: the project's, those beside the included files that lead to it, and the
    /// one in its directory, unless its path is an expression.
    pub of_manifests: Vec<Vec<Arc<Hints>>>,
    /// By the path that was asked for, and by that of the file.
    searches: Memo<PathBuf, Search>,
}

impl HintFiles {
    pub fn load(
        files: &Files,
        dir: &Path,
        manifests: &[Manifest],
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut all = Self::default();
        let (mut of_project, mut errors) = (Vec::new(), Vec::new());
        errors.extend(all.add(files, dir, "", &mut of_project).err().into_iter().flatten());
        let search = |manifest: &Manifest| {
            let (mut found, own) = (of_project.clone(), manifest.own());
            let beside = manifest.levels.iter().filter(|level| level.dir != dir);
            let beside = beside.map(|level| (&level.dir, ""));
            let path = own.spec.path.iter().filter(|path| !is_template(path));
            let places = beside.chain(path.map(|path| (&own.dir, path.as_str())));
            let errors =
                places.filter_map(|(dir, path)| all.add(files, dir, path, &mut found).err());
            (errors.flatten().collect::<Vec<_>>(), found)
        };
        let (more, of_manifests): (Vec<_>, _) = manifests.par_iter().map(search).unzip();
        errors.extend(more.into_iter().flatten());
        (all.of_project, all.of_manifests) = (of_project, of_manifests);
        if errors.is_empty() { Ok(all) } else { Err(errors) }
    }

    /// Adds to `found` the hint file in the directory of `path`, if there is one and it is new.
    pub fn add(
        &self,
        files: &Files,
        dir: &Path,
        path: &str,
        found: &mut Vec<Arc<Hints>>,
    ) -> Result<(), Vec<Diagnostic>> {
        let hints =
            self.searches.get_or_make(&dir.join(path), || match locate(files, dir, path) {
                Ok(Some(file)) => self.searches.get_or_make(&file, || read(files, &file)),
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
    Ok(Some(Arc::new(compile(&root.map_err(|error| vec![error])?, &mut reader)?)))
}
