//! Sets where a project's fence stands, and asks what it lets through.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Fence, Refusal, Root};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::{FileType, Files, Found, Inputs, paths};

impl Files {
    /// Lets the project use `paths`, which are from the working directory and need not exist. Only
    /// the first call counts.
    pub fn allow(&self, paths: &[PathBuf]) {
        let open = self.unconfined();
        let spellings = paths.iter().flat_map(|path| {
            let path = paths::clean(&self.working_dir.join(path));
            [open.destination(&path), path]
        });
        self.fence.allowed.get_or_init(|| spellings.collect());
    }

    /// From now on, only the project in `dir` can be read: the git checkout that holds `dir`, or
    /// else `dir` itself. Only the first call counts.
    pub fn confine_to(&self, dir: &Path) {
        self.fence.root.get_or_init(|| {
            let checkout = self.checkout_of(dir);
            Root { dir: checkout.unwrap_or(dir).to_owned(), is_checkout: checkout.is_some() }
        });
    }

    /// Whether it reads for a project, and not for a stand-in.
    pub fn is_confined(&self) -> bool {
        self.fence.root.get().is_some()
    }

    /// Whether `path` is a project's own, and not a stand-in's or one that is pinned.
    pub fn is_projects_own(&self, path: &Path) -> bool {
        self.is_confined() && !self.is_vendored(path)
    }

    /// The top of the git checkout that holds `dir`.
    pub fn checkout_of<'d>(&self, dir: &'d Path) -> Option<&'d Path> {
        dir.ancestors().find(|dir| self.fence.inner.file_type(&dir.join(".git")).is_ok())
    }

    /// For a path that the person who runs drench has typed, and never one that a file names.
    pub fn unconfined(&self) -> Self {
        self.over(self.fence.inner.clone())
    }

    /// A new run over other `inputs`, with the same permissions.
    pub fn anew(&self, inputs: impl Inputs + 'static) -> Self {
        Self { sources: Default::default(), ..self.over(Arc::new(inputs)) }
    }

    fn over(&self, inner: Arc<dyn Inputs>) -> Self {
        let fence = Arc::new(Fence { allowed: self.fence.allowed.clone(), ..Fence::open(inner) });
        Self { fence, store: Arc::default(), view: None, ..self.clone() }
    }

    /// Like `find`, on the way to a project that is not yet known. The user chose the path, but a
    /// link in a checkout, or in place of a YAML file, came with the project, and stays in it.
    pub fn find_project(&self, dir: &Path, path: &Path) -> Result<Found> {
        let (open, path) = (self.unconfined(), paths::clean(path));
        let mut at = dir.to_owned();
        for part in path.iter().map(Path::new) {
            let next = at.join(part);
            let is_yaml = part.extension().is_some_and(|end| end == "yaml" || end == "yml");
            let reader = self.unconfined();
            if matches!(open.fence.file_type(&next), Ok(FileType::Link(_)))
                && (is_yaml || self.checkout_of(&at).is_some())
            {
                reader.confine_to(&at);
            }
            match reader.find_if_there(&at, part, Origin::UNKNOWN)? {
                Some(found) => at = found.path,
                None => break,
            }
        }
        open.find(dir, &path, Origin::UNKNOWN)
    }

    /// Requires that `path` can be used by other means than this reader. It need not exist.
    pub fn permit(&self, path: &Path, origin: Origin) -> Result<()> {
        match self.fence.destination(path).and_then(|real| self.fence.admit(&real)) {
            Err(error) if Refusal::within(&error).is_some() => {
                Err(self.unreadable(path, &error, origin))
            }
            _ => Ok(()),
        }
    }

    /// Whether `path`, which has been found, is in a place that the user has allowed by name.
    pub fn is_allowed_by_name(&self, path: &Path) -> bool {
        self.fence.allowed().any(|allowed| path.starts_with(allowed))
    }

    /// Where a file that is made at the absolute `path` would be, as far as that can be told.
    pub fn destination(&self, path: &Path) -> PathBuf {
        self.fence.destination(path).unwrap_or_else(|_| path.to_owned())
    }

    pub(in crate::inputs) fn refused(
        &self,
        path: &Path,
        refusal: Refusal,
        origin: Origin,
    ) -> Diagnostic {
        let path = self.display(&paths::clean(path));
        let error = Diagnostic::error(origin, format!("`{path}` {refusal}"));
        let Some(root) = self.fence.root.get().filter(|_| refusal == Refusal::Outside) else {
            return error.hint("name a file of the project; git's own files can hold credentials");
        };
        let dir = self.display(&root.dir);
        let note = match root.is_checkout {
            true => format!("the project is the git checkout `{dir}`"),
            false => format!("the project is the directory `{dir}`, which is in no git checkout"),
        };
        error.note(note).hint("keep to the project, or allow that place with `--allow-path PATH`")
    }
}
