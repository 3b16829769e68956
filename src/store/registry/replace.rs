//! Puts an environment in the place of a directory, and keeps what is the user's there.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::contents::parse_index;
use super::directory::files_below;
use super::{Contents, error, io_error};
use crate::diagnostic::{Result, listing};
use crate::inputs::sha256;
use crate::inputs::{Disk, durable};
use crate::store::index::{self, JOURNAL_NAME, is_appliable};
use crate::yaml::Text;

const STAGE: &str = ".drench-pull-";
/// In the stage: where the old directory goes, if it cannot be exchanged.
const SPARE: &str = "old";

impl Contents {
    /// Makes `dir` this environment, in one step or not at all. Files that its old index does not
    /// list are kept, and without `force` so are hand edits, by refusing.
    pub fn write_dir(&self, dir: &Path, force: bool) -> Result<()> {
        let failed = |verb: &'static str| move |cause: io::Error| io_error(verb, dir, &cause);
        let target =
            dir.canonicalize().or_else(|_| std::path::absolute(dir)).map_err(failed("find"))?;
        let holds_shell = std::env::current_dir().is_ok_and(|here| here.starts_with(&target));
        let Some(parent) = target.parent().filter(|_| !holds_shell) else {
            return Err(error(
                "the output is replaced whole, so it cannot hold the working directory",
            )
            .hint("name a directory below it, or beside it"));
        };
        durable::create_dirs(parent).map_err(failed("create"))?;
        // `render` takes this lock too.
        let lock = Disk::lock(parent);
        let _lock = lock.map_err(failed("lock"))?;
        clear_stages(parent);
        let exists = target.exists();
        let is_current = |path: &str| fs::read(dir.join(path)).ok().as_deref() == self.file(path);
        let kept = if exists { kept_files(dir, force)? } else { BTreeSet::new() };
        if exists && self.paths().all(is_current) {
            return Ok(());
        }
        let mut builder = tempfile::Builder::new();
        // The user's private files pass through it.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let stage = builder.prefix(STAGE).tempdir_in(parent).map_err(failed("write beside"))?;
        let staged = stage.path().join("new");
        let write = || -> io::Result<()> {
            self.stage(&staged, &target)?;
            if exists {
                carry_over(&target, &staged, &kept)?;
            }
            settle_dirs(&target, &staged)?;
            match exists {
                true => swap(&staged, &target, &stage.path().join(SPARE))?,
                false => fs::rename(&staged, &target)?,
            }
            durable::sync_name(&target)
        };
        let outcome = write().map_err(failed("write"));
        // If the old directory could not be put back, the stage has the only copy of it.
        let stage = stage.keep();
        if target.exists() || !exists {
            remove_stage(&stage);
        }
        outcome
    }

    /// Writes the files into `staged`, each with the access of the one that it will replace.
    fn stage(&self, staged: &Path, target: &Path) -> io::Result<()> {
        for path in self.paths() {
            let place = staged.join(path);
            fs::create_dir_all(place.parent().unwrap_or(staged))?;
            // Where case is ignored, two paths could be one file.
            let bytes = self.file(path).unwrap_or_default();
            durable::create(&place, target.join(path).metadata().ok(), bytes)?;
        }
        Ok(())
    }
}

/// Gives `staged` the `kept` files of `target`, and its empty directories, without which a `.git`
/// is no repository.
fn carry_over(target: &Path, staged: &Path, kept: &BTreeSet<Text>) -> io::Result<()> {
    for path in kept {
        let (old, new) = (target.join(path.as_str()), staged.join(path.as_str()));
        fs::create_dir_all(new.parent().unwrap_or(staged))?;
        // A link is the same file, with its owner, times and attributes.
        if fs::hard_link(&old, &new).is_err() {
            let (mut copy, about) = (File::create_new(&new)?, old.metadata()?);
            io::copy(&mut File::open(&old)?, &mut copy)?;
            copy.set_modified(about.modified()?)?;
            durable::copy_access(&about, &new)?;
            copy.sync_all()?;
        }
    }
    for entry in WalkDir::new(target).min_depth(1) {
        let path = entry?.into_path();
        if path.is_dir() && path.read_dir()?.next().is_none() {
            fs::create_dir_all(staged.join(path.strip_prefix(target).unwrap_or(&path)))?;
        }
    }
    Ok(())
}

/// Syncs each directory of `staged`, and gives it the access of the one that it will replace.
fn settle_dirs(target: &Path, staged: &Path) -> io::Result<()> {
    for entry in WalkDir::new(staged).contents_first(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            let old = target.join(entry.path().strip_prefix(staged).unwrap_or(entry.path()));
            if let Some(old) = old.metadata().ok().filter(|old| old.is_dir()) {
                durable::copy_access(&old, entry.path())?;
            }
            durable::sync_dir(entry.path())?;
        }
    }
    Ok(())
}

/// The stage may be another user's, so a failure is no error.
fn remove_stage(stage: &Path) {
    // Nothing can be removed from a directory that the user has made read-only.
    #[cfg(unix)]
    for entry in WalkDir::new(stage).into_iter().flatten().filter(|it| it.file_type().is_dir()) {
        drop(fs::set_permissions(
            entry.path(),
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        ));
    }
    drop(fs::remove_dir_all(stage));
}

/// What a killed pull has left, which `kubectl apply -R` would find. One that holds the old
/// directory may have the only copy of a user's file.
fn clear_stages(parent: &Path) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let is_stage = entry.file_name().to_string_lossy().starts_with(STAGE)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_stage && !entry.path().join(SPARE).exists() {
            remove_stage(&entry.path());
        }
    }
}

/// Where the file system cannot exchange two names, `target` is absent for a moment.
fn swap(new: &Path, target: &Path, spare: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, target, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    fs::rename(target, spare)?;
    fs::rename(new, target).inspect_err(|_| drop(fs::rename(spare, target)))
}

/// The files of `dir` that are not drench's. Refuses if replacing the others would lose anything.
fn kept_files(dir: &Path, force: bool) -> Result<BTreeSet<Text>> {
    let shown = dir.display().to_string();
    let read = |path: &str| {
        fs::read(dir.join(path)).map_err(|cause| io_error("read", &dir.join(path), &cause))
    };
    if dir.read_dir().map_err(|cause| io_error("read", dir, &cause))?.next().is_none() {
        return Ok(BTreeSet::new());
    }
    let hint = "name a new or an empty directory, or one that holds an environment";
    if !dir.join(index::FILE_NAME).exists() {
        return Err(error(format!("`{shown}` has files, and no `{}`", index::FILE_NAME)).hint(hint));
    }
    let (mut paths, _) = files_below(dir)?;
    let (index, _) = parse_index(&read(index::FILE_NAME)?, &shown, hint)?;
    let mut edited = Vec::new();
    for entry in &index.objects {
        if paths.remove(&entry.path) && !force && sha256(read(&entry.path)?) != entry.sha256 {
            edited.push(&entry.path);
        }
    }
    if !edited.is_empty() {
        return Err(error(format!(
            "pulling would lose hand edits in `{shown}`: {}",
            listing(edited, 5)
        ))
        .hint("pass `--force` to discard them"));
    }
    paths.remove(index::FILE_NAME);
    let strays: Vec<_> =
        paths.iter().filter(|path| is_appliable(path) || *path == JOURNAL_NAME).collect();
    if !strays.is_empty() {
        return Err(error(format!("the index of `{shown}` does not list {}", listing(strays, 5)))
            .hint("delete or move what is not listed; it would be applied with the environment"));
    }
    Ok(paths)
}
