//! Lists the files below a directory, following links.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Files;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::Found;

/// Links that lead to each other's directories can give one file more names than a disk has files.
const MAX_REPEATED_ENTRIES: usize = 100_000;

/// Which files a walk gives.
pub struct Search<'a> {
    /// How many levels below the directory they may lie.
    pub depth: usize,
    /// Whether to give the file at this path from the directory. At the last level no other file is
    /// even looked at, so it does not matter where its link leads.
    pub is_wanted: &'a dyn Fn(&Path) -> bool,
    /// Whether to take this name, which starts with a dot.
    pub takes_hidden: &'a dyn Fn(&OsStr) -> bool,
    /// Enter a directory under each name that links give it, and not only under the first.
    pub under_every_name: bool,
}

impl Search<'_> {
    /// All that is not hidden, under every name.
    pub fn all(depth: usize) -> Self {
        Self { depth, is_wanted: &|_| true, takes_hidden: &|_| false, under_every_name: true }
    }
}

impl Files {
    /// The files at most `depth` levels below `dir`, sorted, each under its path from there. Hidden
    /// names are skipped, and links that form a loop are followed until it closes.
    pub fn walk(&self, dir: &Path, depth: usize, origin: Origin) -> Result<Vec<(PathBuf, Found)>> {
        self.search(dir, &Search::all(depth), origin)
    }

    /// Like `walk`, for some of the files.
    pub fn search(
        &self,
        top: &Path,
        search: &Search,
        origin: Origin,
    ) -> Result<Vec<(PathBuf, Found)>> {
        let (mut entered, mut repeated) = (HashSet::new(), 0);
        // Each directory comes last in the list of those that led to it.
        let mut pending = VecDeque::from([(PathBuf::new(), vec![top.to_owned()])]);
        let mut files = Vec::new();
        while let Some((way, trail)) = pending.pop_front() {
            let dir = &trail[trail.len() - 1];
            let is_repeat = !entered.insert(dir.clone());
            if is_repeat && !search.under_every_name {
                continue;
            }
            let names = self.list(dir, origin)?;
            repeated += if is_repeat { names.len() } else { 0 };
            if repeated > MAX_REPEATED_ENTRIES {
                let top = self.display(top);
                let message =
                    format!("links below `{top}` repeat more than {MAX_REPEATED_ENTRIES} names");
                return Err(Diagnostic::error(origin, message)
                    .hint("remove the links that lead to each other's directories"));
            }
            let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
            for name in names.iter().filter(|it| !is_hidden(it) || (search.takes_hidden)(it)) {
                let way = way.join(name);
                let (is_wanted, descends) = ((search.is_wanted)(&way), trail.len() < search.depth);
                if !is_wanted && !descends {
                    continue;
                }
                let found = self.find(dir, name, origin)?;
                // Where the depth is bounded, a link back up is one more name, and no loop.
                let loops = || search.depth == usize::MAX && trail.contains(&found.path);
                if !found.is_dir {
                    files.extend(is_wanted.then_some((way, found)));
                } else if descends && !loops() {
                    pending.push_back((way, [&trail[..], &[found.path]].concat()));
                }
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }
}
