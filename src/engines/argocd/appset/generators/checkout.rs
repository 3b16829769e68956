//! Finds what a `git` generator's patterns match, looking only where they can.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use globset::GlobBuilder;
use rustc_hash::FxHashMap;

use super::super::parameters::{Parameters, maps, parse};
use super::super::world::Repository;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::helm::glob::{Dialect, Glob};
use crate::inputs::{FileType, is_git_dir, means_absence, paths};
use crate::yaml::{At, Kind, Text};

/// A repository, as git has it. Paths start at its root, which is `""`.
pub struct Checkout {
    repository: Repository,
    listings: RefCell<FxHashMap<String, Rc<[Item]>>>,
    contents: RefCell<FxHashMap<String, Vec<Parameters>>>,
}

struct Item {
    path: String,
    /// To git, a link to a directory is a file.
    is_dir: bool,
}

impl Item {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

impl Checkout {
    pub fn new(repository: Repository) -> Self {
        Self { repository, listings: RefCell::default(), contents: RefCell::default() }
    }

    /// A file holds one map, which may be empty, or a list of them.
    pub fn contents(&self, path: &str, pattern: Origin) -> Result<Vec<Parameters>> {
        if let Some(known) = self.contents.borrow().get(path) {
            return Ok(known.clone());
        }
        let Repository { files, root, .. } = &self.repository;
        let source = files.text(&files.find(root, path, pattern)?.path, pattern)?;
        let sets = parse(&source).and_then(|root| match root {
            None => Ok(vec![Parameters::new(source.origin(0))]),
            Some(root) if root.kind() == Kind::Map => Ok(vec![Parameters::from_json(&root)]),
            Some(root) if root.kind() == Kind::Seq => maps(&root),
            // A stray line of text may be anything, a password too.
            Some(root) => Err(Diagnostic::error(root.origin, "this file holds no parameters")
                .masked_if(true)
                .hint("write a map or a list of maps, or narrow the pattern: its `*` crosses `/`")),
        });
        let sets = sets.map_err(|error| error.related(pattern, "this pattern takes the file"))?;
        self.contents.borrow_mut().insert(path.to_owned(), sets.clone());
        Ok(sets)
    }

    /// By Go's `path.Match`, to which `**` is only `*`. Hidden directories never match.
    pub fn directories(&self, pattern: &At<Text>) -> Result<Vec<String>> {
        let mut found = vec![String::new()];
        for part in pattern.split('/') {
            // Argo CD goes on as if a malformed pattern matched nothing.
            let Some(glob) = Glob::new(part, Dialect::Path) else { return Ok(Vec::new()) };
            let fits =
                |it: &&Item| it.is_dir && !it.name().starts_with('.') && glob.matches(it.name());
            for dir in std::mem::take(&mut found) {
                let items = self.list(&dir, pattern.origin)?;
                found.extend(items.iter().filter(fits).map(|it| it.path.clone()));
            }
        }
        for dir in std::mem::take(&mut found) {
            found.extend(self.holds_a_file(&dir, pattern.origin)?.then_some(dir));
        }
        Ok(found)
    }

    /// By git's pathspecs, whose `*` crosses `/`; or with `new_globbing` by shell patterns.
    pub fn files(&self, pattern: &At<Text>, new_globbing: bool) -> Result<Vec<String>> {
        let origin = pattern.origin;
        let (text, has_shell_stars) = match pattern.strip_prefix(":(glob)") {
            _ if new_globbing => (pattern.trim_start_matches('/'), true),
            Some(rest) => (rest, true),
            None if pattern.starts_with(':') => {
                return Err(Diagnostic::error(
                    origin,
                    "of git's pathspec magic, only `:(glob)` is read",
                )
                .hint("write a plain pattern; `exclude: true` leaves files out"));
            }
            None => (pattern.as_str(), false),
        };
        let cleaned = paths::clean(Path::new(text));
        if cleaned.has_root() || cleaned.starts_with("..") {
            return Err(Diagnostic::error(origin, "this pattern leads out of the repository")
                .hint("start it at the repository's root, with no `/`"));
        }
        let cleaned = cleaned.to_string_lossy();
        let mut spelled = cleaned.to_string();
        if !new_globbing {
            spelled = spelled.replace('{', "[{]").replace('}', "[}]");
        }
        while !has_shell_stars && spelled.contains("**") {
            spelled = spelled.replace("**", "*");
        }
        let glob = GlobBuilder::new(&spelled)
            .literal_separator(has_shell_stars)
            .backslash_escape(true)
            .build();
        let wants_dir = text.ends_with('/');
        let glob = glob.ok().filter(|_| !wants_dir).map(|glob| glob.compile_matcher());
        let is_taken = |path: &str| {
            (path == cleaned && !wants_dir)
                || (!new_globbing && path != cleaned && Path::new(path).starts_with(&*cleaned))
                || glob.as_ref().is_some_and(|glob| glob.is_match(path))
        };

        let fixed = cleaned.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
        let (mut found, mut pending) = (Vec::new(), vec![String::new()]);
        while let Some(dir) = pending.pop() {
            for Item { path, is_dir } in self.list(&dir, origin)?.iter() {
                let leads_there = || fixed.strip_prefix(path).is_some_and(|it| it.starts_with('/'));
                match is_dir {
                    true if path.starts_with(fixed) || leads_there() => pending.push(path.clone()),
                    false if is_taken(path) => found.push(path.clone()),
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    /// git keeps no directory without one, although a work tree may have such leftovers.
    fn holds_a_file(&self, dir: &str, origin: Origin) -> Result<bool> {
        let mut pending = vec![dir.to_owned()];
        while let Some(dir) = pending.pop() {
            let items = self.list(&dir, origin)?;
            if items.iter().any(|item| !item.is_dir) {
                return Ok(true);
            }
            pending.extend(items.iter().map(|item| item.path.clone()));
        }
        Ok(false)
    }

    fn list(&self, dir: &str, origin: Origin) -> Result<Rc<[Item]>> {
        if let Some(known) = self.listings.borrow().get(dir) {
            return Ok(known.clone());
        }
        let Repository { files, root, hidden } = &self.repository;
        let whole = if dir.is_empty() { root.clone() } else { root.join(dir) };
        let mut items = Vec::new();
        for name in files.list(&whole, origin)?.iter().filter(|name| !is_git_dir(name)) {
            let (Some(name), place) = (name.to_str(), whole.join(name)) else { continue };
            let is_dir = match files.inputs().file_type(&place) {
                _ if hidden.contains(&place) => continue,
                Ok(FileType::Special) => continue,
                Ok(found) => found == FileType::Dir,
                Err(error) if means_absence(&error) => continue,
                // This gives the reason in full.
                Err(_) => files.find(&whole, name, origin)?.is_dir,
            };
            let path = if dir.is_empty() { name.to_owned() } else { format!("{dir}/{name}") };
            items.push(Item { path, is_dir });
        }
        let items: Rc<[Item]> = items.into();
        self.listings.borrow_mut().insert(dir.to_owned(), items.clone());
        Ok(items)
    }
}
