//! Remote inputs: pinned in `drench.lock`, kept in `vendor/`, and verified as they are read.
//!
//! An engine describes what it needs as a `Remote`, and `Files::remote` gives local files or an
//! error that names `drench vendor`. That command renders too, fetches what was missed, and renders
//! again. So an engine should ask for all that it can before it gives up on the first error.

mod address;
mod lock;
mod request;
mod store;
mod tree;
mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use address::{GitAddress, has_file_ending, is_url, without_credentials};
pub use lock::{LOCK_FILE, Lock, Pin, VENDOR_DIR, hash_in_name};
pub use request::{Access, ArtifactRef, GitRef, Key, Kind, Layer, Remote};
pub use store::{Content, Miss, Store, Usage, is_unlocked};
pub use tree::{Item, LISTING_ENDING, Listing, Snapshot};
pub use trust::{PublicKey, Signed, Trust};

use super::{Files, Found};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::{At, Text};

/// A remote input, as local files. No path or link leads out of a directory.
#[derive(Clone, Debug)]
pub struct Vendored {
    pub found: Found,
    /// The commit, or the manifest's `sha256:…`. Empty if it has none, as from a plain directory.
    pub revision: Text,
    /// It was asked for with keys, and the pin notes no signature by them.
    pub lacks_signature: bool,
}

impl Vendored {
    /// A directory and a path from there: to the file, or to `inside` in the tree.
    pub fn place(self, inside: Text) -> (PathBuf, Text) {
        let Found { path, is_dir } = self.found;
        match (is_dir, path.parent().zip(path.file_name())) {
            (false, Some((dir, name))) => (dir.to_owned(), name.to_string_lossy().into()),
            _ => (path, inside),
        }
    }
}

/// What a field that holds a path can name, which settles what a URL means.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    /// A URL is a file's, unless it is plainly that of a git repository.
    File,
    Dir,
    /// As in a kustomization's `resources`.
    Either,
}

impl Files {
    /// Takes remote inputs from the lock beside `project_file`. Only the first call counts.
    pub fn use_lock(&self, project_file: &Path) {
        if self.store.get().is_none() {
            let _ = self.store.set(Store::open(self, project_file));
        }
    }

    /// For the stand-ins, which have no project: the nearest lock at or above the working directory.
    pub fn use_nearest_lock(&self) {
        let holds_lock = |dir: &&Path| self.try_find(dir, Path::new(LOCK_FILE)).is_ok();
        if let Some(dir) = self.working_dir.ancestors().find(holds_lock) {
            self.use_lock(&dir.join(LOCK_FILE));
        }
    }

    pub fn has_lock(&self) -> bool {
        self.store.get().is_some()
    }

    /// The same files and sources, with remote inputs from `store`.
    pub fn with_store(&self, store: Store) -> Self {
        Self { store: Arc::new(store.into()), ..self.clone() }
    }

    pub fn store(&self) -> Option<&Store> {
        self.store.get()
    }

    /// The input that the user named at `origin`.
    pub fn remote(&self, remote: &Remote, origin: Origin) -> Result<Vendored> {
        self.one_of(std::slice::from_ref(remote), origin)
    }

    /// For an input that may not be needed: `vendor` keeps it, but does not fetch it for this.
    pub fn remote_if_locked(&self, remote: &Remote, origin: Origin) -> Result<Option<Vendored>> {
        let is_locked = self.store().is_some_and(|store| store.has(remote));
        is_locked.then(|| self.remote(remote, origin)).transpose()
    }

    fn one_of(&self, choices: &[Remote], origin: Origin) -> Result<Vendored> {
        let found = match self.store() {
            Some(store) => store.get(choices, origin),
            None => Err(Diagnostic::error(
                origin,
                format!("{} is remote, and rendering never uses the network", choices[0].key),
            )
            .hint("make this a project with `drench init`, and run `drench vendor`")),
        };
        found.map_err(|error| error.masked_if(choices[0].has_credentials()))
    }

    /// A local directory, and the path from there, for a `path` that may be a URL or name a place
    /// in a git repository in one of kustomize's forms.
    pub fn place(&self, dir: &Path, path: &At<Text>, expect: Expect) -> Result<(PathBuf, Text)> {
        let Some((choices, inside)) = address::readings(path, expect)?.filter(|_| {
            path.contains("://") || self.try_find(dir, Path::new(path.as_str())).is_err()
        }) else {
            return Ok((dir.to_owned(), path.value.clone()));
        };
        self.refuse_local_url(dir, &choices[0], path.origin)?;
        let mut vendored = self.one_of(&choices, path.origin)?;
        // Another URL may have pinned the repository that this file's URL only looks like a part of.
        let lacks_it = || self.try_find(&vendored.found.path, Path::new(inside.as_str())).is_err();
        let is_file_first = choices[0].key.kind == Kind::File && has_file_ending(&inside);
        if is_file_first && vendored.found.is_dir && lacks_it() {
            vendored = self.one_of(&choices[..1], path.origin)?;
        }
        Ok(vendored.place(inside))
    }

    /// Whether `origin` is in a remote input. `None` if it is in no file.
    pub fn is_fetched(&self, origin: Origin) -> Option<bool> {
        let path = self.working_dir().join(self.sources.locate(origin)?.file.name());
        Some(!self.is_projects_own(&super::paths::clean(&path)))
    }

    /// Like `find`, for what `place` takes.
    pub fn find_anywhere(&self, dir: &Path, path: &At<Text>, expect: Expect) -> Result<Found> {
        let (dir, inside) = self.place(dir, path, expect)?;
        self.find(&dir, inside.as_str(), path.origin)
    }

    /// What was fetched must not make `vendor` copy a repository of this machine.
    pub fn refuse_local_url(&self, dir: &Path, remote: &Remote, origin: Origin) -> Result<()> {
        let is_local = |key: &Key| key.url.starts_with("file://");
        match self.store().and_then(|store| store.key_at(dir)) {
            Some(outer) if is_local(&remote.key) && !is_local(&outer) => {
                Err(Diagnostic::error(origin, format!("{outer} names a `file://` URL"))
                    .hint("a remote input may read nothing of this machine; use a copy of it"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a `path` that lies outside the remote input that `dir` is in, if it is in one.
    pub fn keep_in_remote(&self, dir: &Path, path: &Path, origin: Origin) -> Result<()> {
        match self.store().and_then(|store| store.escape(dir, path)) {
            Some(error) => Err(error.or_at(origin)),
            None => Ok(()),
        }
    }

    /// Whether `path` is, or is in, something that `drench vendor` wrote.
    pub fn is_vendored(&self, path: &Path) -> bool {
        self.store().and_then(|store| hash_in_name(store.split(path)?.0)).is_some()
    }
}
