//! Which `repoURL` is the checkout, and where its paths lead.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::application::Application;
use crate::diagnostic::Origin;
use crate::edit::init::scan::{Scan, listed};
use crate::inputs::paths;

pub struct Repository {
    root: PathBuf,
    remotes: BTreeSet<String>,
    /// As `address` spells them.
    own: BTreeSet<String>,
}

/// A URL without its scheme, login, port and ending, so that HTTPS and SSH give the same.
pub fn address(url: &str) -> String {
    let (rest, has_scheme) = url.split_once("://").map_or((url, false), |(_, rest)| (rest, true));
    let rest = rest.split('?').next().unwrap_or_default();
    let (host, path) = rest.split_once(if has_scheme { '/' } else { ':' }).unwrap_or((rest, ""));
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_ascii_lowercase()
}

impl Repository {
    pub fn new(scan: &Scan) -> Self {
        let root = scan.files.checkout_of(scan.root).unwrap_or(scan.root);
        let config = scan.files.unconfined().text(&root.join(".git/config"), Origin::UNKNOWN).ok();
        let settings = config.iter().flat_map(|config| config.text.lines());
        let remotes = (settings.filter_map(|line| line.split_once('=')))
            .filter(|(key, _)| key.trim() == "url")
            .map(|(_, url)| address(url.trim()))
            .collect();
        Self { root: root.to_owned(), remotes, own: BTreeSet::new() }
    }

    /// A git remote if one is named. In a fork or a copy, the URL with most paths that are here.
    pub fn recognise<'a>(&mut self, scan: &mut Scan, all: impl Iterator<Item = &'a Application>) {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for (url, path) in all.flat_map(mentions) {
            // Every repository has a root, so that is no sign.
            let is_here = self.find(scan, path).is_some_and(|path| !path.is_empty());
            *counts.entry(address(url)).or_default() += usize::from(is_here);
        }
        self.own.extend(counts.keys().filter(|url| self.remotes.contains(*url)).cloned());
        let likeliest =
            counts.into_iter().filter(|(_, count)| *count > 0).max_by_key(|(_, count)| *count);
        if let Some((url, _)) = likeliest.filter(|_| self.own.is_empty()) {
            scan.notes.push(format!("Took `{url}` for this repository, since its paths are here"));
            self.own.insert(url);
        }
    }

    pub fn is_own(&self, url: &str) -> bool {
        self.own.contains(&address(url))
    }

    /// Where a path from the root of the repository is, from the project. It need not exist.
    pub fn locate(&self, scan: &Scan, path: &str) -> Option<String> {
        let path = paths::clean(&self.root.join(path.trim_start_matches('/')));
        scan.relative(&path)
    }

    pub fn find(&self, scan: &Scan, path: &str) -> Option<String> {
        self.locate(scan, path).filter(|path| scan.find(path).is_some())
    }
}

/// Each git URL of an Application, with a path that it should have.
fn mentions(application: &Application) -> Vec<(&str, &str)> {
    let sources = application.sources();
    let of_git = sources.iter().filter(|source| source.text_of("chart").is_empty());
    let mut all: Vec<_> =
        of_git.map(|source| (source.text_of("repoURL"), source.text_of("path"))).collect();
    for file in sources
        .iter()
        .filter_map(|source| source.get("helm"))
        .flat_map(|helm| listed(helm, "valueFiles"))
    {
        all.extend(application.referenced(file.text()));
    }
    all
}
