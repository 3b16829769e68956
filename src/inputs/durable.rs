//! Writes that outlast a power cut: the file is synced, and so is the directory that names it.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The name that new content has until it takes its place. Writers hold a lock, so one will do, and
/// what a killed run has left is gone after the next.
pub const STAGED: &str = ".drench-new";

/// Makes `path` hold `bytes`. Whatever happens, it is as it was or complete.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Staged::write(path.with_file_name(STAGED), path, bytes)?.commit()
}

/// A file that is on the disk in full, and not yet in its place. Dropping it removes it.
pub struct Staged {
    staged: PathBuf,
    path: PathBuf,
}

impl Staged {
    /// `staged` must be on the file system of `path`, whose owner and mode it takes.
    pub fn write(staged: PathBuf, path: &Path, bytes: &[u8]) -> io::Result<Self> {
        drop(fs::remove_file(&staged));
        let staged = Self { staged, path: path.to_owned() };
        create(&staged.staged, path.symlink_metadata().ok(), bytes)?;
        Ok(staged)
    }

    pub fn commit(self) -> io::Result<()> {
        fs::rename(&self.staged, &self.path)?;
        sync_name(&self.path)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.staged));
    }
}

/// Makes a new file that holds `bytes`, with the owner and mode of `old` if that is a file.
pub fn create(path: &Path, old: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    old.filter(Metadata::is_file).map_or(Ok(()), |old| copy_access(&old, path))?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Gives `path` the owner and mode of `old`.
pub fn copy_access(old: &Metadata, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // Only some users may give a file away; the others come to own it, as with any editor.
        drop(
            chown(path, Some(old.uid()), Some(old.gid()))
                .or_else(|_| chown(path, None, Some(old.gid()))),
        );
    }
    fs::set_permissions(path, old.permissions())
}

/// Like `fs::create_dir_all`.
pub fn create_dirs(dir: &Path) -> io::Result<()> {
    let is_missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
    let missing: Vec<&Path> = dir.ancestors().take_while(is_missing).collect();
    fs::create_dir_all(dir)?;
    missing.into_iter().try_for_each(sync_name)
}

/// Syncs the directory in which `path` has just been made, renamed or removed.
pub fn sync_name(path: &Path) -> io::Result<()> {
    sync_dir(path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new(".")))
}

pub fn sync_dir(dir: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(dir).and_then(|dir| dir.sync_all()) {
        // Windows opens no directory, and some network file systems sync none.
        Err(cause) if matches!(cause.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_is_old_until_the_commit_and_keeps_its_mode() {
        let dir = tempfile::tempdir().unwrap();
        let (path, staged) = (dir.path().join("vars.yaml"), dir.path().join(STAGED));
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
        drop(Staged::write(staged.clone(), &path, b"dropped").unwrap());
        assert_eq!((fs::read(&path).unwrap(), staged.exists()), (b"old".into(), false));

        fs::write(&staged, "left by a run that was killed").unwrap();
        replace(&path, b"new").unwrap();
        assert_eq!((fs::read(&path).unwrap(), staged.exists()), (b"new".into(), false));
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
