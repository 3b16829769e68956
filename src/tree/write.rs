//! Carries plans out.
//!
//! Everything that can fail for want of space is written to a staging directory first, so such a
//! failure leaves the old tree. A new environment then arrives by one rename. In an old one each
//! file does, under the journal.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{File, Plan, Tree, journal};
use crate::diagnostic::{Result, in_order};
use crate::index;

const STAGE: &str = ".drench-stage";
/// Files of one directory are written by one thread, in runs of at most this many.
const RUN: usize = 256;

/// Held for as long as a tree is being read or written. The system drops it if the process dies.
pub struct Lock {
    _directory: Option<fs::File>,
}

impl Tree<'_> {
    /// The lock is on the directory itself, so it leaves no file. Calls `waiting` if another run has it.
    pub fn lock(&self, to_write: bool, waiting: impl FnOnce()) -> Result<Lock> {
        if to_write {
            self.attempt("create", &self.root, fs::create_dir_all)?;
        } else if !self.root.exists() {
            return Ok(Lock { _directory: None });
        }
        let directory = self.attempt("open", &self.root, fs::File::open)?;
        let at_once = if to_write { directory.try_lock() } else { directory.try_lock_shared() };
        match at_once {
            Ok(()) => {}
            Err(fs::TryLockError::Error(error)) => {
                return Err(self.failure("lock", &self.root, &error));
            }
            Err(fs::TryLockError::WouldBlock) => {
                waiting();
                self.attempt("lock", &self.root, |_| {
                    if to_write { directory.lock() } else { directory.lock_shared() }
                })?;
            }
        }
        Ok(Lock { _directory: Some(directory) })
    }

    /// Calls `written` with each count of files staged.
    pub fn write(&self, _: &Lock, plans: &[Plan], written: &(dyn Fn(usize) + Sync)) -> Result<()> {
        let stage = self.root.join(STAGE);
        self.clear(&stage)?;
        let busy: Vec<&Plan> = plans.iter().filter(|plan| plan.has_work()).collect();
        if busy.is_empty() {
            return Ok(());
        }
        let outcome = self.attempt("create", &stage, fs::create_dir).and_then(|()| {
            let staged = |plan: &Plan| stage.join(plan.environment.as_str());
            in_order(
                busy.par_iter().map(|plan| self.stage(plan, &staged(plan), written)).collect(),
            )?;
            in_order(busy.par_iter().map(|plan| self.commit(plan, &staged(plan))).collect())
        });
        let cleared = self.clear(&stage);
        outcome.and(cleared)
    }

    fn clear(&self, stage: &Path) -> Result<()> {
        self.attempt("remove", stage, |path| absent_is_fine(fs::remove_dir_all(path)))
    }

    fn stage(&self, plan: &Plan, staged: &Path, written: &(dyn Fn(usize) + Sync)) -> Result<()> {
        self.attempt("create", staged, fs::create_dir)?;
        let runs: Vec<&[&File]> = plan
            .writes
            .chunk_by(|a, b| directory(a) == directory(b))
            .flat_map(|files| files.chunks(RUN))
            .collect();
        let write_run = |files: &&[&File]| {
            self.attempt("create", &staged.join(directory(files[0])), make_directory)?;
            for file in *files {
                self.attempt("write", &staged.join(file.entry.path.as_str()), |path| {
                    fs::write(path, &file.text)
                })?;
            }
            written(files.len());
            Ok(())
        };
        in_order(runs.par_iter().map(write_run).collect())?;
        if let Some(text) = &plan.index {
            self.attempt("write", &staged.join(index::FILE_NAME), |path| fs::write(path, text))?;
        }
        if !plan.is_new {
            let mut journal = plan.journal.clone();
            plan.writes.iter().for_each(|file| journal.add(&file.entry.path, &file.entry.sha256));
            self.attempt("write", &staged.join(journal::FILE_NAME), |path| {
                fs::write(path, journal.to_text())
            })?;
        }
        Ok(())
    }

    fn commit(&self, plan: &Plan, staged: &Path) -> Result<()> {
        if plan.is_new {
            return self.attempt("create", &plan.dir, |path| fs::rename(staged, path));
        }
        let put = |name: &str| {
            self.attempt("write", &plan.dir.join(name), |path| fs::rename(staged.join(name), path))
        };
        put(journal::FILE_NAME)?;
        // Removals go first: where case is ignored, a new path may be an old one.
        for path in &plan.dropped {
            let file = plan.dir.join(path.as_str());
            if file.is_file() {
                self.attempt("remove", &file, fs::remove_file)?;
            }
            // These stay unless they are empty.
            file.ancestors().skip(1).take(2).for_each(|dir| drop(fs::remove_dir(dir)));
        }
        for files in plan.writes.chunk_by(|a, b| directory(a) == directory(b)) {
            self.attempt("create", &plan.dir.join(directory(files[0])), make_directory)?;
            files.iter().try_for_each(|file| put(&file.entry.path))?;
        }
        if plan.index.is_some() {
            put(index::FILE_NAME)?;
        }
        if !plan.keeps_journal {
            self.attempt("remove", &plan.dir.join(journal::FILE_NAME), fs::remove_file)?;
        }
        Ok(())
    }

    fn attempt<'p, T>(
        &self,
        verb: &str,
        path: &'p Path,
        action: impl FnOnce(&'p Path) -> io::Result<T>,
    ) -> Result<T> {
        action(path).map_err(|error| self.failure(verb, &self.unstaged(path), &error))
    }

    /// Messages name the file that the user knows.
    fn unstaged(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(self.root.join(STAGE)) {
            Ok(rest) if rest.parent().is_some() => self.root.join(rest),
            _ => path.to_owned(),
        }
    }
}

impl Plan<'_> {
    fn has_work(&self) -> bool {
        !self.changes.is_empty()
            || self.index.is_some()
            || (self.was_interrupted && !self.keeps_journal)
    }
}

fn directory(file: &File) -> &str {
    file.entry.path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// Parents first: most directories here are the first below theirs.
fn make_directory(path: &Path) -> io::Result<()> {
    path.parent().into_iter().chain([path]).try_for_each(|dir| match fs::create_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        result => result,
    })
}

fn absent_is_fine(result: io::Result<()>) -> io::Result<()> {
    result
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
