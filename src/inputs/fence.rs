//! Keeps a project to its own files, and to those that the person who runs drench allows.
//!
//! A path beyond the fence is refused before it is looked at, so no answer tells what is there.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{FileType, Files, Found, Inputs, Memo, paths};
use crate::diagnostic::{Diagnostic, Origin, Result, Source};

/// Until the project is known, and for the stand-ins, it lets everything through.
pub(super) struct Fence {
    inner: Arc<dyn Inputs>,
    root: OnceLock<Root>,
    /// Each as it was given, and with its links resolved.
    allowed: OnceLock<Vec<PathBuf>>,
    /// Directories with no link on the way to them.
    real_dirs: Memo<OsString, ()>,
}

struct Root {
    dir: PathBuf,
    is_checkout: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Refusal {
    Outside,
    InGit,
}

impl Refusal {
    pub(super) fn within(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Outside => "leads outside the project",
            Self::InGit => "leads into `.git`",
        })
    }
}

impl std::error::Error for Refusal {}

impl Fence {
    pub(super) fn open(inner: Arc<dyn Inputs>) -> Self {
        Self { inner, root: OnceLock::new(), allowed: OnceLock::new(), real_dirs: Memo::default() }
    }

    fn allowed(&self) -> impl Iterator<Item = &PathBuf> {
        self.allowed.get().into_iter().flatten()
    }

    /// By its spelling alone.
    pub(super) fn admit(&self, path: &Path) -> io::Result<()> {
        let Some(root) = self.root.get() else { return Ok(()) };
        let mut refusal = Refusal::Outside;
        for rest in [&root.dir].into_iter().chain(self.allowed()).filter_map(|it| below(it, path)) {
            match rest.iter().find(|name| *name == ".." || is_gits(name)) {
                None => return Ok(()),
                Some(name) if name != ".." => refusal = Refusal::InGit,
                Some(_) => {}
            }
        }
        Err(io::Error::other(refusal))
    }

    /// A path may pass through the directories above the project, which are known to exist.
    fn is_on_the_way(&self, path: &Path) -> bool {
        let root = self.root.get().map(|root| &root.dir);
        root.into_iter().chain(self.allowed()).any(|dir| dir.starts_with(path))
    }

    /// `path` with no link in it. `Files::find` gives such paths, but a caller may have made its own.
    fn real(&self, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(path.to_owned());
        };
        if self.real_dirs.get(path.as_os_str()).is_some() {
            return Ok(path.to_owned());
        }
        let mut real = self.real(dir, links)?;
        real.push(name);
        match self.type_of_real(&real)? {
            FileType::Link(target) => {
                super::count_link(links)?;
                real.pop();
                let follow = |mut real: PathBuf, part| match part {
                    Component::ParentDir => Ok((real.pop(), real).1),
                    Component::CurDir => Ok(real),
                    part => self.real(&real.join(part), links),
                };
                target.components().try_fold(real, follow)
            }
            _ => Ok(real),
        }
    }

    fn type_of_real(&self, path: &Path) -> io::Result<FileType> {
        self.admit(path).or_else(|error| self.is_on_the_way(path).then_some(()).ok_or(error))?;
        let kind = self.inner.file_type(path)?;
        if kind == FileType::Dir {
            self.real_dirs.get_or_make(path.as_os_str(), || ());
        }
        Ok(kind)
    }

    /// Like `real`, for a path whose end may not exist.
    fn destination(&self, path: &Path) -> io::Result<PathBuf> {
        match (self.real(path, &mut 0), path.parent().zip(path.file_name())) {
            (Err(error), Some((dir, name))) if error.kind() == io::ErrorKind::NotFound => {
                Ok(self.destination(dir)?.join(name))
            }
            (outcome, _) => outcome,
        }
    }

    fn admitted(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.real(path, &mut 0)?;
        self.admit(&real).map(|()| real)
    }
}

/// The way from `dir` to `path`. Comparing bytes is much quicker than comparing parts.
fn below<'p>(dir: &Path, path: &'p Path) -> Option<&'p Path> {
    let quickly = || {
        let rest = path.to_str()?.strip_prefix(dir.to_str()?)?;
        rest.strip_prefix(std::path::is_separator).map(Path::new)
    };
    quickly().or_else(|| path.strip_prefix(dir).ok())
}

/// In any spelling that macOS or Windows takes for `.git`.
pub fn is_gits(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let is_dropped = |rest: &[u8]| {
        rest.iter().take_while(|byte| **byte != b':').all(|byte| b". ".contains(byte))
    };
    [&b".git"[..], b"git~1"].into_iter().any(|git| {
        name.split_at_checked(git.len())
            .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(git) && is_dropped(rest))
    })
}

impl Inputs for Fence {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        match (self.root.get(), path.parent().zip(path.file_name())) {
            (None, _) => self.inner.file_type(path),
            (_, Some((dir, name))) if self.real_dirs.get(dir.as_os_str()).is_none() => {
                self.type_of_real(&self.real(dir, &mut 0)?.join(name))
            }
            _ => self.type_of_real(path),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.root.get() {
            Some(_) => self.inner.read(&self.admitted(path)?),
            None => self.inner.read(path),
        }
    }

    /// Without `.git`, so that a checkout lists as a copy of it does.
    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        if self.root.get().is_none() {
            return self.inner.list(dir);
        }
        let mut names = self.inner.list(&self.admitted(dir)?)?;
        names.retain(|name| !is_gits(name));
        Ok(names)
    }
}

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

    /// Whether `path` is a project's own, and not a stand-in's or one that is pinned.
    pub fn is_projects_own(&self, path: &Path) -> bool {
        self.fence.root.get().is_some() && !self.is_vendored(path)
    }

    /// Like `text`. A project's template has LF line endings however git has checked it out, since
    /// what it writes may be hashed or encoded.
    pub fn template(&self, path: &Path, origin: Origin) -> Result<Arc<Source>> {
        let source = self.text(path, origin)?;
        Ok(match source.text.contains("\r\n") && self.is_projects_own(path) {
            true => self.sources.add_file(self.display(path), source.text.replace("\r\n", "\n")),
            false => source,
        })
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

    pub(super) fn refused(&self, path: &Path, refusal: Refusal, origin: Origin) -> Diagnostic {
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
