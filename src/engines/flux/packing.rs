//! The files of a directory that source-controller would pack.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::ignore::{self, Rule};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::{FileType, Files, Inputs, Memo, means_absence, paths};
use crate::yaml::Text;

/// What a source leaves out, besides what `.sourceignore` names.
#[derive(Debug, Default)]
pub struct Packing {
    pub ignore: Text,
    /// If there are any, each file's path must start with one.
    pub prefixes: Vec<String>,
    /// These are not listed, but can be read.
    pub hidden: Vec<PathBuf>,
    /// Flux has no exclusions of its own for a Bucket, and reads only the rules at its top.
    pub is_bucket: bool,
}

#[derive(Clone)]
pub struct Packed {
    files: Files,
    root: PathBuf,
    rules: Arc<Rules>,
}

struct Rules {
    packing: Packing,
    always: Vec<Rule>,
    by_default: Vec<Rule>,
    of_source: Vec<Rule>,
    of_directories: Memo<PathBuf, Result<Arc<Vec<Rule>>>>,
    uses_defaults: OnceLock<Result<bool>>,
}

impl Packed {
    pub fn new(files: Files, root: PathBuf, packing: Packing) -> Self {
        let built_in = |list: &str| ignore::rules(list.split(' ').filter(|_| !packing.is_bucket));
        let rules = Rules {
            always: built_in(ignore::ALWAYS),
            by_default: built_in(ignore::BY_DEFAULT),
            of_source: ignore::rules(packing.ignore.lines()),
            packing,
            of_directories: Memo::default(),
            uses_defaults: OnceLock::new(),
        };
        Self { files, root, rules: Arc::new(rules) }
    }

    /// `way` is from the top of the source.
    pub fn is_ignored(&self, way: &Path, is_dir: bool) -> Result<bool> {
        if !self.is_checked_out(way, is_dir) {
            return Ok(true);
        }
        let names: Vec<_> = way.iter().map(|name| name.to_str().unwrap_or_default()).collect();
        let mut dir = self.root.clone();
        let enter = |name: &&str| {
            let rules = self.rules_in(&dir);
            dir.push(name);
            rules
        };
        let depth = if self.rules.packing.is_bucket { 1 } else { names.len() };
        let of_directories = names.iter().take(depth).map(enter).collect::<Result<Vec<_>>>()?;
        let Rules { always, by_default, of_source, .. } = &*self.rules;
        if by_default.iter().any(|rule| rule.covers(&names, is_dir)) && self.uses_defaults()? {
            return Ok(true);
        }
        let layers = [(0, always)]
            .into_iter()
            .chain(of_directories.iter().map(Arc::as_ref).enumerate())
            .chain([(0, of_source)]);
        let rules = layers.flat_map(|(depth, rules)| rules.iter().map(move |rule| (depth, rule)));
        // Unlike git, Flux lets a rule take back a file in a directory that is left out.
        Ok(rules.fold(false, |is_ignored, (depth, rule)| {
            match rule.covers(&names[depth..], is_dir) {
                true => !rule.takes_back,
                false => is_ignored && !(is_dir && rule.takes_back),
            }
        }))
    }

    fn is_checked_out(&self, way: &Path, is_dir: bool) -> bool {
        let slashed = paths::slashed(way.to_owned());
        let (text, prefixes) = (slashed.to_string_lossy(), &self.rules.packing.prefixes);
        let fits =
            |prefix: &String| text.starts_with(prefix) || (is_dir && prefix.starts_with(&*text));
        prefixes.is_empty() || prefixes.iter().any(fits)
    }

    /// One rule anywhere in the source turns Flux's own list off for all of it.
    pub fn uses_defaults(&self) -> Result<bool> {
        let search = || {
            let Rules { packing, of_source, .. } = &*self.rules;
            Ok(!packing.is_bucket && of_source.is_empty() && !self.has_rules()?)
        };
        self.rules.uses_defaults.get_or_init(search).clone()
    }

    fn has_rules(&self) -> Result<bool> {
        let mut pending = vec![PathBuf::new()];
        while let Some(way) = pending.pop() {
            let dir = self.root.join(&way);
            if !self.rules_in(&dir)?.is_empty() {
                return Ok(true);
            }
            for name in self.files.list(&dir, Origin::UNKNOWN)? {
                let (path, way) = (dir.join(&name), way.join(&name));
                if name == ".git" || self.rules.packing.hidden.contains(&path) {
                    continue;
                }
                match self.files.inputs().file_type(&path) {
                    Ok(FileType::Dir) if self.is_checked_out(&way, true) => pending.push(way),
                    Ok(_) => {}
                    Err(_) => {
                        self.files.find_if_there(&dir, &name, Origin::UNKNOWN)?;
                    }
                }
            }
        }
        Ok(false)
    }

    fn rules_in(&self, dir: &Path) -> Result<Arc<Vec<Rule>>> {
        self.rules.of_directories.get_or_make(dir, || {
            let found = self.files.find_if_there(dir, ignore::FILE_NAME, Origin::UNKNOWN)?;
            let source = found.map(|it| self.files.text(&it.path, Origin::UNKNOWN)).transpose()?;
            Ok(Arc::new(source.map(|it| ignore::rules(it.text.lines())).unwrap_or_default()))
        })
    }

    /// A remote base is fetched beside the source, so none of the source's rules apply to it.
    fn is_fetched(&self, path: &Path) -> bool {
        self.files.is_vendored(path)
            && !(self.files.is_vendored(&self.root) && path.starts_with(&self.root))
    }
}

impl Inputs for Packed {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        if self.root.starts_with(path) || self.is_fetched(path) {
            return self.files.inputs().file_type(path);
        }
        let way = path.strip_prefix(&self.root);
        let refuse = |problem: &str, hint: &str| {
            io::Error::other(Diagnostic::error(Origin::UNKNOWN, problem).hint(hint))
        };
        let way = way.map_err(|_| {
            refuse(
                "this path leads out of the Flux source",
                "move the file into the source, or correct `flux.root`",
            )
        })?;
        match self.files.inputs().file_type(path)? {
            FileType::Link(_) => Err(refuse(
                "this path leads through a symlink, which Flux leaves out of a source",
                "name what it points to",
            )),
            kind if self.is_ignored(way, kind == FileType::Dir).map_err(io::Error::other)? => {
                Err(refuse(
                    "the Flux source leaves this file out",
                    "take it back with a `!` line in `.sourceignore`, or in the source's `ignore`",
                ))
            }
            kind => Ok(kind),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.inputs().read(path)
    }

    /// A name that cannot be looked at stays, so that whoever looks at it next reports that.
    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        let mut names = self.files.inputs().list(dir)?;
        names.retain(|name| {
            let path = dir.join(name);
            name != ".git"
                && !self.rules.packing.hidden.contains(&path)
                && !self.file_type(&path).is_err_and(|error| means_absence(&error))
        });
        Ok(names)
    }
}
