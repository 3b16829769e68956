//! The files of a chart that is a directory.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::entry::{Entry, MAX_ENTRIES, too_many};
use super::ignore::Ignore;
use crate::diagnostic::{Diagnostic, Origin, Result, in_order};
use crate::inputs::Files;
use crate::store::index;

/// Reads the files in Helm's order: by name, with each directory's content in its place. Links are
/// followed.
pub fn read(files: &Files, root: &Path, origin: Origin) -> Result<Vec<Entry>> {
    let ignore = match files.find_if_there(root, ".helmignore", origin)? {
        Some(found) => Ignore::parse(&*files.text(&found.path, origin)?)?,
        None => Ignore::default(),
    };
    let mut walk = Walk { files, origin, ignore, open: Vec::new(), seen: 0, found: Vec::new() };
    walk.directory(root.to_owned(), "")?;
    let read = |(name, path): (String, PathBuf)| {
        let mut content = files.bytes(&path, origin)?;
        // As `Files::template` does, though a chart's template need not be valid text.
        if is_template(&name) && content.contains(&b'\r') && files.is_projects_own(&path) {
            content = match encoding_rs::UTF_8.decode(&content) {
                (text, _, false) => text.replace("\r\n", "\n").into(),
                _ => content.replace("\r\n", "\n"),
            };
        }
        Entry::new(name, files.display(&path), content)
    };
    in_order(walk.found.into_par_iter().map(read).collect())
}

/// Whether the file is a template of the chart or of a subchart.
fn is_template(name: &str) -> bool {
    match name.strip_prefix("charts/").and_then(|name| name.split_once('/')) {
        Some((_, inside)) => is_template(inside),
        None => name.starts_with("templates/"),
    }
}

struct Walk<'a> {
    files: &'a Files,
    origin: Origin,
    ignore: Ignore,
    open: Vec<PathBuf>,
    seen: usize,
    found: Vec<(String, PathBuf)>,
}

impl Walk<'_> {
    fn directory(&mut self, dir: PathBuf, prefix: &str) -> Result<()> {
        if self.open.contains(&dir) {
            let message = format!("the chart's link `{prefix}` leads to a directory that holds it");
            return Err(Diagnostic::error(self.origin, message)
                .hint("remove it, or list it in `.helmignore`"));
        }
        let names = self.files.list(&dir, self.origin)?;
        // An environment's tree is no input, or each render would change the next.
        let marks_tree = |name: &OsString| name == index::FILE_NAME || name == index::JOURNAL_NAME;
        if !prefix.is_empty() && names.iter().any(marks_tree) && self.files.is_projects_own(&dir) {
            return Ok(());
        }
        self.open.push(dir.clone());
        for name in names {
            self.seen += 1;
            if self.seen > MAX_ENTRIES {
                return Err(too_many(&self.files.display(&self.open[0])));
            }
            let way = format!("{prefix}{}", name.to_string_lossy());
            match self.files.find(&dir, &name, self.origin) {
                Ok(found) if self.ignore.covers(&way, found.is_dir) => {}
                Ok(found) if found.is_dir => self.directory(found.path, &(way + "/"))?,
                Ok(found) => self.found.push((way, found.path)),
                Err(_) if self.ignore.covers(&way, false) => {}
                Err(error) => return Err(error),
            }
        }
        self.open.pop();
        Ok(())
    }
}
