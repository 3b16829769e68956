//! Caches what the file system said, and who read it, to tell which jobs an edit makes stale.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::Bound;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{FileType, Inputs};

/// Every reader gets the same answer to a question until `refresh` finds another. "Not found" is an
/// answer too, so a file that appears is noticed. A clone is another handle on the same answers.
#[derive(Clone)]
pub struct Snapshot {
    inner: Arc<dyn Inputs>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// By the path's bytes, which compare much faster than its parts.
    paths: BTreeMap<OsString, Questions>,
    new_dirs: BTreeSet<OsString>,
}

#[derive(Default)]
struct Questions {
    file_type: Option<Asked<FileType>>,
    content: Option<Asked<Arc<Vec<u8>>>>,
    names: Option<Asked<Arc<Vec<OsString>>>>,
}

struct Asked<T> {
    answer: Answer<T>,
    readers: Vec<Weak<AtomicBool>>,
}

type Answer<T> = Result<T, (io::ErrorKind, String)>;

/// Whether all that one reader was told still holds.
#[derive(Clone)]
pub struct Freshness(Arc<AtomicBool>);

impl Freshness {
    pub fn holds(&self) -> bool {
        self.0.load(Relaxed)
    }
}

struct TrackedReader {
    snapshot: Snapshot,
    freshness: Weak<AtomicBool>,
}

impl Snapshot {
    pub fn new(inner: impl Inputs + 'static) -> Self {
        Self { inner: Arc::new(inner), state: Arc::default() }
    }

    pub fn reader(&self) -> (impl Inputs + 'static, Freshness) {
        let freshness = Freshness(Arc::new(AtomicBool::new(true)));
        (
            TrackedReader { snapshot: self.clone(), freshness: Arc::downgrade(&freshness.0) },
            freshness,
        )
    }

    /// The directories whose entries were first asked about since the last call.
    pub fn take_new_dirs(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.state().new_dirs).into_iter().map(PathBuf::from).collect()
    }

    /// Asks again about `paths`, all below them, and the directories that list them. Says whether
    /// that has made any reader stale.
    pub fn refresh(&self, paths: &BTreeSet<PathBuf>) -> bool {
        let (inner, mut state) = (&*self.inner, self.state());
        let mut is_any_stale = false;
        let mut covered: Option<&Path> = None;
        let mut parents = BTreeSet::new();
        for path in paths {
            if covered.is_some_and(|outer| path.starts_with(outer)) {
                continue;
            }
            covered = Some(path);
            parents.extend(path.parent());
            if let Some(questions) = state.paths.get_mut(path.as_os_str()) {
                is_any_stale |= questions.repeat(inner, path);
            }
            let mut start = path.as_os_str().to_owned();
            start.push(path.parent().map_or("", |_| MAIN_SEPARATOR_STR));
            let after = (Bound::Excluded(start.as_os_str()), Bound::Unbounded);
            let is_below =
                |key: &OsStr| key.as_encoded_bytes().starts_with(start.as_encoded_bytes());
            let after = state.paths.range_mut::<OsStr, _>(after);
            for (path, questions) in after.take_while(|(key, _)| is_below(key)) {
                is_any_stale |= questions.repeat(inner, Path::new(path));
            }
        }
        for dir in parents {
            if let Some(questions) = state.paths.get_mut(dir.as_os_str()) {
                is_any_stale |= repeat(&mut questions.names, || inner.list(dir).map(Arc::new));
            }
        }
        is_any_stale
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Questions {
    fn repeat(&mut self, inner: &dyn Inputs, path: &Path) -> bool {
        let kind = inner.file_type(path);
        // A file may have become a pipe, which would block a read.
        let is_special = matches!(kind, Ok(FileType::Special));
        let read = || match is_special {
            true => Err(io::ErrorKind::InvalidInput.into()),
            false => inner.read(path).map(Arc::new),
        };
        repeat(&mut self.content, read)
            | repeat(&mut self.names, || inner.list(path).map(Arc::new))
            | repeat(&mut self.file_type, || kind)
    }
}

/// Forgets an answer that no longer holds, and says whether anyone had relied on it.
fn repeat<T: PartialEq>(slot: &mut Option<Asked<T>>, ask: impl FnOnce() -> io::Result<T>) -> bool {
    let Some(outdated) = slot.take_if(|asked| asked.answer != kept(ask())) else { return false };
    let readers = outdated.readers.iter().filter_map(Weak::upgrade);
    readers.inspect(|is_fresh| is_fresh.store(false, Relaxed)).count() > 0
}

fn kept<T>(result: io::Result<T>) -> Answer<T> {
    result.map_err(|error| (error.kind(), error.to_string()))
}

impl TrackedReader {
    /// `dir` is the directory in which a change to the answer would show.
    fn ask<T: Clone>(
        &self,
        (path, dir): (&Path, Option<&Path>),
        slot: fn(&mut Questions) -> &mut Option<Asked<T>>,
        ask: impl FnOnce(&dyn Inputs) -> io::Result<T>,
    ) -> io::Result<T> {
        // One spelling for each path: no doubled or final separator.
        let key = path.components().collect::<PathBuf>().into_os_string();
        let mut state = self.snapshot.state();
        let State { paths, new_dirs } = &mut *state;
        let Asked { answer, readers } =
            slot(paths.entry(key).or_default()).get_or_insert_with(|| {
                new_dirs.extend(dir.map(|dir| dir.as_os_str().to_owned()));
                Asked { answer: kept(ask(&*self.snapshot.inner)), readers: Vec::new() }
            });
        if readers.last().is_none_or(|last| !last.ptr_eq(&self.freshness)) {
            if readers.len() == readers.capacity() {
                readers.retain(|reader| reader.strong_count() > 0);
                readers.reserve(readers.len());
            }
            readers.push(self.freshness.clone());
        }
        answer.clone().map_err(|(kind, message)| io::Error::new(kind, message))
    }
}

impl Inputs for TrackedReader {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        self.ask((path, path.parent()), |all| &mut all.file_type, |inner| inner.file_type(path))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = |inner: &dyn Inputs| inner.read(path).map(Arc::new);
        self.ask((path, path.parent()), |all| &mut all.content, read).map(Arc::unwrap_or_clone)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        let list = |inner: &dyn Inputs| inner.list(dir).map(Arc::new);
        self.ask((dir, Some(dir)), |all| &mut all.names, list).map(Arc::unwrap_or_clone)
    }
}
