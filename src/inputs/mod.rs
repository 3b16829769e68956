//! The one door to files. Rendering sees no other disk, and no clock or network.

mod conflict;
mod digest;
mod disk;
pub mod durable;
mod fence;
mod memo;
mod memory;
pub mod paths;
pub mod remote;
#[cfg(feature = "render")]
mod snapshot;
mod walk;

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use conflict::{has_conflict_markers, sides};
pub use digest::sha256;
pub use disk::Disk;
pub use fence::is_gits;
pub use memo::Memo;
pub use memory::Memory;
#[cfg(feature = "render")]
pub use snapshot::{Freshness, Snapshot};
pub use walk::Search;

use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Source, Sources, closest};
use fence::{Fence, Refusal};

pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// Linux's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileType {
    File,
    Dir,
    Link(PathBuf),
    /// A pipe, socket or device, which could block or never end.
    Special,
}

/// Where files come from. Paths are absolute, and links are not followed.
pub trait Inputs: Send + Sync {
    fn file_type(&self, path: &Path) -> io::Result<FileType>;
    /// Fails with `FileTooLarge` past `MAX_FILE_BYTES`.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Sorted.
    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>>;
}

/// Something that exists, under its path with no links or `..` in it.
#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    pub is_dir: bool,
}

/// `Inputs`, with what every reader needs: links resolved, text decoded, and errors that explain.
#[derive(Clone)]
pub struct Files {
    fence: Arc<Fence>,
    /// Set once the project, and so its lock, is known.
    store: Arc<OnceLock<remote::Store>>,
    /// What this reader sees of them, if not all.
    view: Option<Arc<dyn Inputs>>,
    /// Messages name files relative to this directory.
    working_dir: PathBuf,
    pub sources: Sources,
}

impl Files {
    pub fn new(inputs: impl Inputs + 'static, working_dir: PathBuf) -> Self {
        let (fence, store) = (Arc::new(Fence::open(Arc::new(inputs))), Arc::default());
        Self { fence, store, view: None, working_dir, sources: Sources::default() }
    }

    /// The disk, from the working directory of the process.
    pub fn on_disk() -> Result<Self> {
        let working_dir = std::env::current_dir().map_err(|cause| {
            let message = format!("cannot find the working directory: {cause}");
            Diagnostic::error(Origin::UNKNOWN, message)
        })?;
        Ok(Self::new(Disk, working_dir))
    }

    /// The same sources and remote inputs, with files as `view` shows them.
    pub fn through(&self, view: impl Inputs + 'static) -> Self {
        Self { view: Some(Arc::new(view)), ..self.clone() }
    }

    pub fn door(&self) -> &dyn Inputs {
        match (&self.view, self.store.get()) {
            (Some(view), _) => &**view,
            (None, Some(store)) => store,
            (None, None) => &*self.fence,
        }
    }

    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    pub fn display(&self, path: &Path) -> String {
        paths::relative(path, &self.working_dir).to_string_lossy().into_owned()
    }

    /// Looks for `path` from `dir`, which must itself have been found. A failure may be a refusal,
    /// so where absence is no error, use `find_if_there`.
    pub fn try_find(&self, dir: &Path, path: &Path) -> io::Result<Found> {
        let mut found = Found { path: dir.to_owned(), is_dir: true };
        let followed = self.follow(&mut found, &paths::clean(path), &mut 0);
        self.keep_in_remote(dir, &found.path, Origin::UNKNOWN).map_err(io::Error::other)?;
        followed?;
        // A directory above the project may be passed through, and no more.
        if found.is_dir && self.view.is_none() {
            self.fence.admit(&found.path)?;
        }
        Ok(found)
    }

    /// For a file that need not exist. One that cannot be looked at is an error all the same, so that
    /// a project never renders to one thing with permission, or `--allow-path`, and another without.
    pub fn find_if_there(
        &self,
        dir: &Path,
        path: impl AsRef<Path>,
        origin: Origin,
    ) -> Result<Option<Found>> {
        match self.try_find(dir, path.as_ref()) {
            Ok(found) => Ok(Some(found)),
            Err(error) if means_absence(&error) => Ok(None),
            Err(error) => Err(self.unreadable(&dir.join(path), &error, origin)),
        }
    }

    /// Like `try_find`, for a path that the user wrote at `origin`.
    pub fn find(&self, dir: &Path, path: impl AsRef<Path>, origin: Origin) -> Result<Found> {
        let path = path.as_ref();
        self.try_find(dir, path).map_err(|error| match error.kind() {
            // It is most likely a document, which may be a Secret, so it is not repeated.
            _ if path.as_os_str().as_encoded_bytes().contains(&b'\n') => {
                Diagnostic::error(origin, "this path holds a line break")
                    .masked_if(true)
                    .hint("name a file on one line; for an inline patch, write `patch`, not `path`")
            }
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
                self.missing(dir, path, origin)
            }
            _ => self.unreadable(&dir.join(path), &error, origin),
        })
    }

    /// Only the parts that `path` adds are looked up, which saves most of `realpath`'s work.
    fn follow(&self, found: &mut Found, path: &Path, links: &mut usize) -> io::Result<()> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => found.is_dir = found.path.pop() || found.is_dir,
                Component::RootDir | Component::Prefix(_) => found.path.push(part),
                Component::Normal(name) => {
                    found.path.push(name);
                    match self.door().file_type(&found.path)? {
                        FileType::File => found.is_dir = false,
                        FileType::Dir => found.is_dir = true,
                        FileType::Special => {
                            return Err(io::Error::other("it is not a regular file"));
                        }
                        FileType::Link(target) => {
                            count_link(links)?;
                            found.path.pop();
                            let dir = found.path.clone();
                            let followed = self.follow(found, &target, links);
                            self.keep_in_remote(&dir, &found.path, Origin::UNKNOWN)
                                .map_err(io::Error::other)?;
                            followed?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Sorted, hidden names included.
    pub fn list(&self, dir: &Path, origin: Origin) -> Result<Vec<OsString>> {
        self.door().list(dir).map_err(|error| self.unreadable(dir, &error, origin))
    }

    pub fn bytes(&self, path: &Path, origin: Origin) -> Result<Vec<u8>> {
        let bytes =
            self.door().read(path).map_err(|error| self.unreadable(path, &error, origin))?;
        if is_lfs_pointer(&bytes) && self.is_confined() {
            let message = format!("`{}` is a Git LFS pointer, not the file", self.display(path));
            let hint = match self.is_vendored(path) {
                true => {
                    "git gives no LFS files to `vendor`; mirror the repository to a checkout that has them"
                }
                false => "run `git lfs pull`; in CI, check out with LFS",
            };
            return Err(Diagnostic::error(origin, message).rule(Rule::UNREADABLE_FILE).hint(hint));
        }
        Ok(bytes)
    }

    /// The file as text: UTF-8, or UTF-16 with a byte-order mark.
    pub fn text(&self, path: &Path, origin: Origin) -> Result<Arc<Source>> {
        decode(&self.bytes(path, origin)?, self.display(path), &self.sources)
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

    fn unreadable(&self, path: &Path, error: &io::Error, origin: Origin) -> Diagnostic {
        if let Some(own) = carried(error) {
            return own.clone().or_at(origin).or_rule(Rule::UNREADABLE_FILE);
        }
        if let Some(refusal) = Refusal::within(error) {
            return self.refused(path, refusal, origin).rule(Rule::UNREADABLE_FILE);
        }
        let hint = match error.kind() {
            io::ErrorKind::FileTooLarge => {
                format!("the limit is {} MiB; split the file", MAX_FILE_BYTES >> 20)
            }
            io::ErrorKind::IsADirectory => "name a file inside it".to_owned(),
            io::ErrorKind::PermissionDenied => "give this user permission to read it".to_owned(),
            _ => "name a regular file or a directory".to_owned(),
        };
        Diagnostic::error(origin, format!("cannot read `{}`: {error}", self.display(path)))
            .rule(Rule::UNREADABLE_FILE)
            .hint(hint)
    }

    fn missing(&self, dir: &Path, path: &Path, origin: Origin) -> Diagnostic {
        let full = paths::clean(&dir.join(path));
        let error = Diagnostic::error(origin, format!("`{}` does not exist", self.display(&full)))
            .rule(Rule::MISSING_FILE);
        if let Some(near) = self.near(dir, path) {
            error.hint(format!("did you mean `{}`?", paths::slashed(near).display()))
        } else if path.to_string_lossy().contains('\\') {
            error.hint("separate directories with `/`, not `\\`")
        } else {
            error.hint(format!(
                "create it, or correct the path, which is relative to `{}`",
                self.display(dir)
            ))
        }
    }

    /// An existing path that differs from `path` by small slips.
    fn near(&self, dir: &Path, path: &Path) -> Option<PathBuf> {
        let mut near = PathBuf::new();
        for part in path.components() {
            if self.try_find(dir, &near.join(part)).is_ok() {
                near.push(part);
            } else {
                let names = self.door().list(&self.try_find(dir, &near).ok()?.path).ok()?;
                let names = names.iter().filter_map(|name| name.to_str());
                near.push(closest(part.as_os_str().to_str()?, names)?);
            }
        }
        self.try_find(dir, &near).is_ok().then_some(near)
    }
}

fn carried(error: &io::Error) -> Option<&Diagnostic> {
    error.get_ref()?.downcast_ref()
}

/// What a remote input or a Flux source leaves out is not there for their readers.
pub fn means_absence(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
    match carried(error) {
        Some(cause) => ![Rule::NOT_VENDORED, Rule::UNREADABLE_FILE].contains(&cause.broken_rule()),
        None => matches!(error.kind(), NotFound | NotADirectory | InvalidFilename | InvalidInput),
    }
}

/// What git checks out in place of a file while LFS is not set up. Its specification bounds the
/// size, and puts `version` first; the second address is that of pre-release versions.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    let versions =
        ["version https://git-lfs.github.com/spec/v1", "version https://hawser.github.com/spec/v1"];
    bytes.len() < 1024
        && versions.iter().any(|line| bytes.starts_with(line.as_bytes()))
        && memchr::memmem::find(bytes, b"\noid sha256:").is_some()
}

fn count_link(links: &mut usize) -> io::Result<()> {
    *links += 1;
    if *links > MAX_LINKS { Err(io::Error::other("its symlinks form a loop")) } else { Ok(()) }
}

/// Text, as the file called `name`.
pub fn decode(bytes: &[u8], name: String, sources: &Sources) -> Result<Arc<Source>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = sources.add_file(name, text.into_owned());
    if malformed {
        let at = source.origin(source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(Diagnostic::error(at, "the file is not valid UTF-8")
            .rule(Rule::UNREADABLE_FILE)
            .masked_if(true)
            .hint("save it as UTF-8"));
    }
    Ok(source)
}
