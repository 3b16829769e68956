//! Hears from the operating system which paths may have changed.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Config, ErrorKind, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher};

use crate::diagnostic::{Diagnostic, Origin, Result};

/// One save is several events, a few microseconds apart.
const QUIET: Duration = Duration::from_micros(500);
/// So that a file that never stops changing holds nothing up.
const LONGEST_BURST: Duration = Duration::from_millis(100);

/// On Linux each directory costs a watch, so only those that were read get one. Elsewhere one watch
/// covers a whole tree, and many would be slow, or on Windows would stop renames.
const WATCHES_TREES: bool = !cfg!(target_os = "linux");

pub struct FileEvents {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// Whether or not they exist now.
    dirs: BTreeSet<PathBuf>,
    trees: Vec<PathBuf>,
}

impl FileEvents {
    pub fn new() -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(sender, config).map_err(failure)?;
        Ok(Self { watcher, events, dirs: BTreeSet::new(), trees: Vec::new() })
    }

    /// Says that most directories to come are below `dir`.
    pub fn expect_below(&mut self, dir: &Path) -> Result<()> {
        if WATCHES_TREES && !self.is_in_tree(dir) {
            self.trees.push(dir.to_owned());
            self.update(vec![PathOp::watch_recursive(dir)])?;
        }
        Ok(())
    }

    /// Gives those that had no watch yet, in which a change may have gone unheard.
    pub fn watch(&mut self, dirs: Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        // The parents tell when a directory is made or replaced.
        let with_parents = dirs.iter().flat_map(|dir| dir.ancestors());
        let new: BTreeSet<PathBuf> =
            with_parents.filter(|dir| !self.dirs.contains(*dir)).map(Path::to_owned).collect();
        self.dirs.extend(new.iter().cloned());
        self.renew(&new)?;
        Ok(new)
    }

    /// The paths of the next burst of events. Empty if none comes within `patience`.
    pub fn next(&mut self, patience: Duration) -> Result<BTreeSet<PathBuf>> {
        let mut paths = BTreeSet::new();
        let mut next = self.events.recv_timeout(patience).ok();
        let start = Instant::now();
        while let Some(event) = next {
            match event {
                Ok(event) if !event.need_rescan() => paths.extend(event.paths),
                // Events were lost.
                _ => paths.extend(self.dirs.iter().cloned()),
            }
            let is_over = start.elapsed() > LONGEST_BURST;
            next = if is_over { None } else { self.events.recv_timeout(QUIET).ok() };
        }
        // A watch ends with its directory, and another may now stand in its place.
        let at_or_below = |path: &PathBuf| {
            let from_here = self.dirs.range::<PathBuf, _>(path..);
            from_here.take_while(|dir| dir.starts_with(path)).cloned().collect::<Vec<_>>()
        };
        let affected = paths.iter().flat_map(at_or_below).collect();
        self.renew(&affected)?;
        Ok(paths)
    }

    fn is_in_tree(&self, dir: &Path) -> bool {
        self.trees.iter().any(|tree| dir.starts_with(tree))
    }

    fn renew(&mut self, dirs: &BTreeSet<PathBuf>) -> Result<()> {
        let mut unwatched: Vec<_> = dirs.iter().filter(|dir| !self.is_in_tree(dir)).collect();
        // A link is followed where it is read, and its target has a watch of its own.
        let is_dir = |dir: &&PathBuf| dir.symlink_metadata().is_ok_and(|it| it.is_dir());
        // One that is made just before its parent gets a watch gives no event, so look again.
        loop {
            let present: Vec<_>;
            (present, unwatched) = unwatched.into_iter().partition(is_dir);
            if present.is_empty() {
                return Ok(());
            }
            self.update(present.into_iter().map(PathOp::watch_non_recursive).collect())?;
        }
    }

    fn update(&mut self, mut watches: Vec<PathOp>) -> Result<()> {
        while !watches.is_empty() {
            let Err(stopped) = self.watcher.update_paths(watches) else { break };
            let is_out_of_reach = match &stopped.source.kind {
                ErrorKind::PathNotFound => true,
                ErrorKind::Io(error) => matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                ),
                _ => false,
            };
            // Such a directory gives no input, and its parent tells if that changes.
            if !is_out_of_reach {
                return Err(failure(stopped.source));
            }
            watches = stopped.remaining;
        }
        Ok(())
    }
}

fn failure(error: notify::Error) -> Diagnostic {
    let hint = match error.kind {
        ErrorKind::MaxFilesWatch => "raise `fs.inotify.max_user_watches`, or watch less with `-e`",
        _ => "close other programs that watch files, or render without `--watch`",
    };
    Diagnostic::error(Origin::UNKNOWN, format!("cannot watch for changes: {error}")).hint(hint)
}
