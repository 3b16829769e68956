//! A tree in a commit, read through git's plumbing, which touches neither work tree nor index.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rustc_hash::FxHashMap;
use sha2::Digest;

use super::Store;
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::{MAX_FILE_BYTES, paths};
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
        let git = Git(project_dir.to_owned());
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
            blobs.contains_key(format!("{top}/{}", crate::index::FILE_NAME).as_str())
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

/// The `git` program, run in a directory.
struct Git(PathBuf);

impl Git {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--literal-pathspecs").args(arguments).current_dir(&self.0);
        command
    }

    /// What it printed, or `None` for exit code 1, by which these commands say "there is none".
    fn answer(&self, arguments: &[&str]) -> Result<Option<String>> {
        let error = |message: String| Diagnostic::error(Origin::UNKNOWN, message);
        let Output { status, stdout, stderr } = (self.command(arguments).output())
            .map_err(|failure| error(format!("cannot run git: {failure}")))?;
        match status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&stdout).trim_end_matches('\n').to_owned())),
            Some(1) => Ok(None),
            _ => Err(error(format!("git says: {}", String::from_utf8_lossy(&stderr).trim()))),
        }
    }

    fn output(&self, arguments: &[&str]) -> Result<String> {
        let failed =
            || Diagnostic::error(Origin::UNKNOWN, format!("`git {}` failed", arguments[0]));
        self.answer(arguments)?.map(|text| text + "\n").ok_or_else(failed)
    }

    /// Only this id, never the user's text, is passed on to other commands.
    fn commit(&self, reference: &str) -> Result<Option<String>> {
        let name = format!("{reference}^{{commit}}");
        let id = self.answer(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name])?;
        Ok(id.filter(|id| id.bytes().all(|b| b.is_ascii_hexdigit())))
    }

    fn blobs(&self, ids: &[&str], mut found: impl FnMut(usize, &[u8])) -> io::Result<()> {
        let mut command = self.command(&["cat-file", "--batch", "--buffer"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let outcome = std::thread::scope(|scope| {
            // git answers while it reads, so one thread doing both would fill the pipes.
            scope.spawn(move || input.write_all((ids.join("\n") + "\n").as_bytes()));
            let mut output = BufReader::new(output);
            (0..ids.len()).try_for_each(|at| next_blob(&mut output).map(|bytes| found(at, &bytes)))
        });
        child.wait()?;
        outcome
    }
}

/// `ID blob SIZE`, a newline, the bytes, and another newline.
fn next_blob(output: &mut BufReader<impl Read>) -> io::Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
    match size {
        None => Err(io::Error::other("one of its files is missing from the repository")),
        Some(size) if size > MAX_FILE_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
        Some(size) => {
            let mut bytes = vec![0; size as usize + 1];
            output.read_exact(&mut bytes)?;
            bytes.pop();
            Ok(bytes)
        }
    }
}
