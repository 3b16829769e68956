//! A tree in a commit, read through git's plumbing, which touches neither work tree nor index.

use std::path::{Component, MAIN_SEPARATOR, Path};

use rustc_hash::FxHashMap;
use sha2::Digest;

use super::Store;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::paths;
use crate::store::git::Git;
use crate::yaml::Text;

const SYMLINK_MODE: &str = "120000";

pub struct Commit {
    git: Git,
    id: String,
    /// From the top of the repository to the tree: empty, or ending in a slash.
    prefix: String,
    /// The id of each file's blob.
    blobs: FxHashMap<Text, Text>,
}

impl Commit {
    /// Where `reference` and `HEAD` parted, so that what the ref has gained since is no difference.
    pub fn merge_base(reference: &str, project_dir: &Path, root: &Path) -> Result<Self> {
        let git = Git::at(project_dir);
        let error = |message: String| Diagnostic::error(Origin::UNKNOWN, message);
        let about = git.output(&["rev-parse", "--is-shallow-repository", "--show-prefix"]);
        let about = about.map_err(|failure| {
            error(format!("`{reference}` is not a directory, and git cannot look it up as a ref"))
                .note(failure.message())
                .hint("correct the path, or run this in a git repository, with git on PATH")
        })?;
        let (is_shallow, project_prefix) = about.split_once('\n').unwrap_or_default();
        let shallow_or = |hint| match is_shallow {
            "true" => {
                "this clone is shallow: run `git fetch --unshallow`, or check out with \
                 `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
            }
            _ => hint,
        };
        let tip = git.commit(reference)?.ok_or_else(|| {
            error(format!("`{reference}` is neither a directory nor a git ref")).hint(shallow_or(
                "correct the name, or fetch it; a remote's branch is written `origin/NAME`",
            ))
        })?;
        let id = git.answer(&["merge-base", &tip, "HEAD"])?.ok_or_else(|| {
            error(format!("`{reference}` and HEAD have no commit in common")).hint(shallow_or(
                "for a tree on a branch of its own, check that out with `git worktree add`, \
                 and name the directory",
            ))
        })?;

        let project_prefix = Path::new(project_prefix.trim_end_matches('\n'));
        let prefix = paths::clean(&project_prefix.join(paths::relative(root, project_dir)));
        if !prefix.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(error("the project's tree is outside its git repository".into()).hint(
                "name a directory with `--base`, or move `spec.output` into the repository",
            ));
        }
        let mut prefix = prefix.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        prefix.extend((!prefix.is_empty()).then_some('/'));
        let mut commit = Self { git, id, prefix, blobs: FxHashMap::default() };
        commit.blobs = commit.blobs()?;
        Ok(commit)
    }

    pub fn short(&self) -> &str {
        &self.id[..self.id.len().min(7)]
    }

    fn blobs(&self) -> Result<FxHashMap<Text, Text>> {
        let mut arguments = vec!["ls-tree", "-r", "-z", "--full-tree", &self.id];
        arguments.extend(["--", &self.prefix].into_iter().filter(|_| !self.prefix.is_empty()));
        let (mut blobs, mut links) = (FxHashMap::default(), Vec::new());
        let listing = self.git.output(&arguments)?;
        for (about, path) in listing.split('\0').filter_map(|row| row.split_once('\t')) {
            match (about.split(' ').collect::<Vec<_>>().as_slice(), path.strip_prefix(&self.prefix))
            {
                ([SYMLINK_MODE, ..], Some(path)) => links.push(path),
                ([_, "blob", id], Some(path)) => drop(blobs.insert(path.into(), Text::from(*id))),
                _ => {}
            }
        }
        let is_in_tree = |path: &&str| {
            let top = path.split('/').next().unwrap_or_default();
            blobs.contains_key(format!("{top}/{}", crate::store::index::FILE_NAME).as_str())
        };
        match links.into_iter().find(is_in_tree) {
            Some(link) => Err(super::symlink(&self.name(link))),
            None => Ok(blobs),
        }
    }
}

impl Store for Commit {
    fn list(&self) -> Result<Vec<Text>> {
        let mut paths: Vec<Text> = self.blobs.keys().cloned().collect();
        paths.sort_unstable();
        Ok(paths)
    }

    fn read(
        &self,
        wanted: &[(&Text, Option<&str>)],
        found: &(dyn Fn(usize, &[u8]) + Sync),
    ) -> Result<()> {
        let blobs = wanted.iter().map(|(path, text)| (&self.blobs[*path], text)).enumerate();
        let differing =
            blobs.filter(|(_, (id, text))| !text.is_some_and(|text| is_blob_of(id, text)));
        let (places, ids): (Vec<usize>, Vec<&str>) =
            differing.map(|(at, (id, _))| (at, id.as_str())).unzip();
        if ids.is_empty() {
            return Ok(());
        }
        self.git.blobs(&ids, |at, bytes| found(places[at], bytes)).map_err(|error| {
            let message = format!("cannot read the tree of commit {}: {error}", self.short());
            Diagnostic::error(Origin::UNKNOWN, message).hint("fetch again, or run `git fsck`")
        })
    }

    fn name(&self, path: &str) -> String {
        format!("{}:{}{path}", self.short(), self.prefix)
    }
}

/// A repository names its objects by SHA-1 or by SHA-256.
fn is_blob_of(id: &str, text: &str) -> bool {
    fn hash<D: Digest>(text: &str) -> String {
        let header = format!("blob {}\0", text.len());
        data_encoding::HEXLOWER.encode(&D::new().chain_update(header).chain_update(text).finalize())
    }
    id == if id.len() == 40 { hash::<sha1::Sha1>(text) } else { hash::<sha2::Sha256>(text) }
}
