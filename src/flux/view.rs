//! The files of one Flux source, and no others.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Flux;
use super::ignore::{self, Rule};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::index::sha256;
use crate::inputs::{FileType, Files, Found, Inputs, Memo, Memory, paths};
use crate::kustomize::Shelf;
use crate::yaml::{At, Text};

/// Where artifacts appear, which is on no disk.
const MOUNTS: &str = "/@artifact";

pub struct View {
    pub files: Files,
    pub root: PathBuf,
    pub shelf: Shelf,
}

/// A file of an artifact. A copy stays a link to its original, so that origins lead there.
#[derive(Clone)]
pub enum Content {
    Copy(Arc<View>, PathBuf),
    Made(Arc<[u8]>),
}

pub type Tree = BTreeMap<PathBuf, Content>;

impl Content {
    pub fn bytes(&self, origin: Origin) -> Result<Vec<u8>> {
        match self {
            Self::Copy(view, path) => view.files.bytes(path, origin),
            Self::Made(bytes) => Ok(bytes.to_vec()),
        }
    }
}

/// What a source leaves out, besides what `.sourceignore` names.
#[derive(Debug, Default)]
pub struct Packing {
    pub ignore: Text,
    /// If there are any, each file's path must start with one.
    pub prefixes: Vec<String>,
    /// These are not listed, but can be read.
    pub hidden: Vec<PathBuf>,
}

impl Flux<'_> {
    /// What source-controller would pack of a directory.
    pub(super) fn view_of(&self, root: &Path, packing: Packing) -> Arc<View> {
        self.views.get_or_make(&sha256(format!("{root:?} {packing:?}")), || {
            let packed = Packed {
                files: self.files.clone(),
                root: root.to_owned(),
                always: ignore::rules(ignore::ALWAYS.split(' ')),
                by_default: ignore::rules(ignore::BY_DEFAULT.split(' ')),
                of_source: ignore::rules(packing.ignore.lines()),
                packing,
                of_directories: Memo::default(),
            };
            View::new(self.files.through(packed), root.to_owned())
        })
    }

    pub(super) fn mount(&self, name: &str, tree: &Tree) -> Arc<View> {
        let line = |(path, content): (&PathBuf, &Content)| match content {
            Content::Copy(_, original) => format!("{path:?} {:?}\n", self.files.display(original)),
            Content::Made(bytes) => format!("{path:?} {}\n", sha256(bytes)),
        };
        let digest = sha256(name.to_owned() + &tree.iter().map(line).collect::<String>());
        self.views.get_or_make(&digest, || {
            let root = Path::new(MOUNTS).join(format!("{name}-{}", &digest[..12]));
            let (memory, links, originals) = Default::default();
            let mut mount = Mount { files: self.files.clone(), memory, links, originals };
            for (path, content) in tree {
                match content {
                    Content::Made(bytes) => mount.memory.insert(root.join(path), &bytes[..]),
                    Content::Copy(view, original) => {
                        mount.memory.insert(root.join(path), "");
                        mount.memory.insert(original, "");
                        mount.links.insert(root.join(path), original.clone());
                        mount.originals.insert(original.clone(), view.clone());
                    }
                }
            }
            View::new(self.files.through(mount), root)
        })
    }
}

/// A path from the top of a source, where `/` is that top. `None` if it leaves the source.
pub fn inside(path: &str) -> Option<PathBuf> {
    Some(paths::clean(Path::new(path.trim_start_matches('/')))).filter(|way| !way.starts_with(".."))
}

pub fn within(path: &At<Text>) -> Result<PathBuf> {
    inside(path).ok_or_else(|| {
        Diagnostic::error(path.origin, format!("`{}` leads out of the source", path.value))
            .hint("write it from the top of the source")
    })
}

impl View {
    fn new(files: Files, root: PathBuf) -> Arc<Self> {
        Arc::new(Self { files, root, shelf: Shelf::default() })
    }

    pub fn find(&self, path: &At<Text>) -> Result<Found> {
        self.files.find(&self.root, within(path)?, path.origin)
    }

    /// Each file at or below `found`, hidden ones too, under its path from there.
    pub fn contents(self: &Arc<Self>, found: Found, origin: Origin) -> Result<Tree> {
        let (mut tree, mut pending) = (Tree::new(), vec![(PathBuf::new(), found)]);
        while let Some((way, found)) = pending.pop() {
            if !found.is_dir {
                tree.insert(way, Content::Copy(self.clone(), found.path));
                continue;
            }
            for name in self.files.list(&found.path, origin)? {
                pending.push((way.join(&name), self.files.find(&found.path, &name, origin)?));
            }
        }
        Ok(tree)
    }
}

struct Packed {
    files: Files,
    root: PathBuf,
    packing: Packing,
    always: Vec<Rule>,
    by_default: Vec<Rule>,
    of_source: Vec<Rule>,
    of_directories: Memo<PathBuf, Arc<Vec<Rule>>>,
}

impl Packed {
    fn is_ignored(&self, way: &Path, is_dir: bool) -> bool {
        let slashed = paths::slashed(way.to_owned());
        let (text, prefixes) = (slashed.to_string_lossy(), &self.packing.prefixes);
        let fits =
            |prefix: &String| text.starts_with(prefix) || (is_dir && prefix.starts_with(&*text));
        if !prefixes.is_empty() && !prefixes.iter().any(fits) {
            return true;
        }
        let names: Vec<_> = way.iter().map(|name| name.to_str().unwrap_or_default()).collect();
        let mut dir = self.root.clone();
        let enter = |name: &&str| {
            let rules = self.of_directories.get_or_make(&dir, || self.read_rules(&dir));
            dir.push(name);
            rules
        };
        let of_directories: Vec<_> = names.iter().map(enter).collect();
        let is_silent = self.of_source.is_empty() && of_directories.iter().all(|it| it.is_empty());
        let built_in = [&self.always].into_iter().chain(is_silent.then_some(&self.by_default));
        let layers = built_in
            .map(|rules| (0, rules))
            .chain(of_directories.iter().map(Arc::as_ref).enumerate())
            .chain([(0, &self.of_source)]);
        let rules = layers.flat_map(|(depth, rules)| rules.iter().map(move |rule| (depth, rule)));
        // Unlike git, Flux lets a rule take back a file in a directory that is left out.
        rules.fold(false, |is_ignored, (depth, rule)| match rule.covers(&names[depth..], is_dir) {
            true => !rule.takes_back,
            false => is_ignored && !(is_dir && rule.takes_back),
        })
    }

    fn read_rules(&self, dir: &Path) -> Arc<Vec<Rule>> {
        let found = self.files.try_find(dir, Path::new(ignore::FILE_NAME)).ok();
        let source = found.and_then(|found| self.files.text(&found.path, Origin::UNKNOWN).ok());
        Arc::new(source.map(|source| ignore::rules(source.text.lines())).unwrap_or_default())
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
            return self.files.door().file_type(path);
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
        match self.files.door().file_type(path)? {
            FileType::Link(_) => Err(refuse(
                "this path leads through a symlink, which Flux leaves out of a source",
                "name what it points to",
            )),
            kind if self.is_ignored(way, kind == FileType::Dir) => Err(refuse(
                "the Flux source leaves this file out",
                "take it back with a `!` line in `.sourceignore`, or in the source's `ignore`",
            )),
            kind => Ok(kind),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.door().read(path)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        let mut names = self.files.door().list(dir)?;
        names.retain(|name| {
            let path = dir.join(name);
            !self.packing.hidden.contains(&path) && self.file_type(&path).is_ok()
        });
        Ok(names)
    }
}

struct Mount {
    /// For remote bases.
    files: Files,
    /// Every file, though only those that were made have their content here.
    memory: Memory,
    links: FxHashMap<PathBuf, PathBuf>,
    originals: FxHashMap<PathBuf, Arc<View>>,
}

impl Mount {
    fn holder(&self, path: &Path) -> &dyn Inputs {
        if self.files.is_vendored(path) { self.files.door() } else { &self.memory }
    }
}

impl Inputs for Mount {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        match self.links.get(path) {
            Some(original) => Ok(FileType::Link(original.clone())),
            None => self.holder(path).file_type(path),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.originals.get(path).map_or(self.holder(path), |view| view.files.door()).read(path)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        self.holder(dir).list(dir)
    }
}
