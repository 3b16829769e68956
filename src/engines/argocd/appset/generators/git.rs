//! The `git` generator: a set of parameters for each directory, or for each map in some files.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::super::functions::normalize;
use super::super::parameters::{Parameter, Parameters};
use super::checkout::Checkout;
use super::run::{Generators, Sink, Values};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::yaml::{At, Node, Text};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Git {
    #[serde(rename = "repoURL")]
    repo_url: At<Text>,
    #[serde(default)]
    revision: At<Text>,
    #[serde(default)]
    directories: Vec<Pattern>,
    #[serde(default)]
    files: Vec<Pattern>,
    #[serde(default)]
    path_param_prefix: Text,
    #[serde(default)]
    values: Values,
    #[serde(rename = "requeueAfterSeconds")]
    _requeue_after_seconds: Option<IgnoredAny>,
    #[serde(rename = "template")]
    _template: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Pattern {
    path: At<Text>,
    #[serde(default)]
    exclude: bool,
}

impl Generators<'_> {
    pub(super) fn git(&self, generator: &Node, sink: &mut Sink) -> Result<()> {
        let git: Git = self.findings.decode(generator)?;
        if git.directories.is_empty() && git.files.is_empty() {
            let message = "a `git` generator needs `directories` or `files`";
            return Err(Diagnostic::error(generator.origin, message)
                .hint("add one, as a list of `path` patterns"));
        }
        let checkout = self.checkout(&git)?;
        let is_flat = self.templates.is_flat();
        let mut give = |mut set: Parameters, dir: &str, file: Option<&str>, origin: Origin| {
            add_path(&mut set, &git.path_param_prefix, At::new(dir, origin), file, is_flat);
            sink.push(self.with_values(set, &git.values)?)
        };
        if !git.directories.is_empty() {
            let mut found = select(&git.directories, |it| checkout.directories(it))?;
            found.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
            return (found.iter())
                .try_for_each(|(dir, origin)| give(Parameters::new(*origin), dir, None, *origin));
        }
        let files = |pattern: &At<Text>| checkout.files(pattern, self.settings.new_globbing);
        for (path, origin) in select(&git.files, files)? {
            let (dir, name) = path.rsplit_once('/').unwrap_or((".", &path));
            for set in checkout.contents(&path, origin)? {
                give(if is_flat { set.flattened() } else { set }, dir, Some(name), origin)?;
            }
        }
        Ok(())
    }

    fn checkout(&self, git: &Git) -> Result<Rc<Checkout>> {
        let key = [git.repo_url.value.clone(), git.revision.value.clone()];
        if let Some(known) = self.checkouts.borrow().get(&key) {
            return Ok(known.clone());
        }
        let revision = At::new(key[1].clone(), git.revision.origin.or(git.repo_url.origin));
        let checkout = Rc::new(Checkout::new(self.world.repository(&git.repo_url, &revision)?));
        self.checkouts.borrow_mut().insert(key, checkout.clone());
        Ok(checkout)
    }
}

/// The paths that some pattern takes and none excludes, sorted, each with the first such pattern.
fn select(
    patterns: &[Pattern],
    matches: impl Fn(&At<Text>) -> Result<Vec<String>>,
) -> Result<Vec<(String, Origin)>> {
    let mut found = BTreeMap::new();
    for Pattern { path, .. } in patterns.iter().rev().filter(|it| !it.exclude) {
        found.extend(matches(path)?.into_iter().map(|it| (it, path.origin)));
    }
    for Pattern { path, .. } in patterns.iter().filter(|it| it.exclude) {
        matches(path)?.iter().for_each(|it| _ = found.remove(it));
    }
    Ok(found.into_iter().collect())
}

fn add_path(set: &mut Parameters, prefix: &str, dir: At<&str>, file: Option<&str>, is_flat: bool) {
    let string = |text: &str| Parameter::string(text, dir.origin);
    let mut path = Parameters::new(dir.origin);
    for (key, name) in [("basename", dir.rsplit('/').next()), ("filename", file)] {
        if let Some(name) = name {
            path.insert(key, string(name));
            path.insert(format!("{key}Normalized"), string(&normalize(name)));
        }
    }
    let mut own = Parameters::new(dir.origin);
    if is_flat {
        own.insert("path", string(dir.value));
        dir.split('/')
            .enumerate()
            .for_each(|(at, it)| own.insert(format!("path[{at}]"), string(it)));
    } else {
        path.insert("path", string(dir.value));
        path.insert("segments", Parameter::strings(dir.split('/').map(string), dir.origin));
    }
    own.nest("path", path, is_flat);
    match prefix {
        "" => own.iter().for_each(|(key, value)| set.insert(key.clone(), value.clone())),
        _ => set.nest(prefix, own, is_flat),
    }
}
