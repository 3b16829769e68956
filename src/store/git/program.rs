//! The `git` program.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::diagnostic::{Diagnostic, Result, error};

/// In a hook, these lead to parts of the user's own repository, as seen from where the hook started.
const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Clone)]
pub struct Git {
    dir: PathBuf,
    is_scratch: bool,
    variables: Vec<(&'static str, OsString)>,
}

/// The hash that names a repository's objects. git fetches only between two of the same.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

impl Git {
    /// The repository that `dir` is in.
    pub fn at(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), is_scratch: false, variables: Vec::new() }
    }

    /// A new, bare repository in `dir`, to fetch into. It asks for no password, since several may
    /// fetch at once, and runs no remote helper that a URL names.
    pub fn scratch(dir: &Path, format: ObjectFormat) -> Result<Self> {
        let hash = if format == ObjectFormat::Sha1 { "sha1" } else { "sha256" };
        let git = Self { is_scratch: true, ..Self::at(dir) }.with("GIT_DEFAULT_HASH", hash);
        git.output(&["init", "--quiet", "--bare", "--template="]).map(|_| git)
    }

    /// Sets an environment variable for each command.
    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // Anyone can commit a directory that looks like a repository, with settings that run programs.
        command.args(["-c", "safe.bareRepository=explicit"]);
        command.arg("--literal-pathspecs").args(arguments).current_dir(&self.dir);
        // With `GIT_DIR`, git would take `dir` for the top of the work tree.
        if self.is_scratch || self.dir.ancestors().any(|dir| dir.join(".git").exists()) {
            REPOSITORY_VARIABLES.iter().fold(&mut command, Command::env_remove);
        } else if let Some(git_dir) = std::env::var_os("GIT_DIR") {
            let work_tree = std::env::var_os("GIT_WORK_TREE").unwrap_or_else(|| ".".into());
            for (name, path) in [("GIT_DIR", git_dir), ("GIT_WORK_TREE", work_tree)] {
                command.envs(std::path::absolute(path).map(|path| (name, path)));
            }
        }
        command.envs(self.variables.iter().cloned());
        if self.is_scratch {
            command.env("GIT_DIR", &self.dir).env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
            command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        }
        command
    }

    /// What git printed, or `None` for exit code 1, by which these commands say "there is none".
    pub fn answer(&self, arguments: &[&str]) -> Result<Option<String>> {
        self.run(arguments, true)
    }

    fn run(&self, arguments: &[&str], may_find_none: bool) -> Result<Option<String>> {
        let output = self.command(arguments).output().map_err(cannot_run)?;
        match output.status.code() {
            Some(1) if may_find_none => Ok(None),
            _ => printed(&output).map(Some),
        }
    }

    /// Like `output`, for a command that reaches a server and reports its progress. git has no
    /// time-out of its own for a TLS handshake or for SSH.
    pub fn output_unless_silent(&self, arguments: &[&str], patience: Duration) -> Result<String> {
        let mut command = self.command(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(cannot_run)?;
        let (sender, chunks) = mpsc::channel();
        forward(child.stdout.take(), 0, sender.clone());
        forward(child.stderr.take(), 1, sender);
        let mut streams = [Vec::new(), Vec::new()];
        loop {
            match chunks.recv_timeout(patience) {
                Ok((stream, chunk)) => streams[stream].extend(chunk),
                Err(RecvTimeoutError::Timeout) if matches!(child.try_wait(), Ok(None)) => {
                    drop(child.kill().and_then(|()| child.wait()));
                    return Err(error(format!("git heard nothing for {} s", patience.as_secs())));
                }
                Err(_) => break,
            }
        }
        let [stdout, stderr] = streams;
        printed(&Output { status: child.wait().map_err(cannot_run)?, stdout, stderr })
    }

    pub fn output(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, false).map(|text| text.unwrap_or_default() + "\n")
    }

    /// The id of the commit that `reference` names. Other commands get this id, never the user's text.
    pub fn commit(&self, reference: &str) -> Result<Option<String>> {
        let name = format!("{reference}^{{commit}}");
        let id = self.answer(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name])?;
        Ok(id.filter(|id| id.bytes().all(|b| b.is_ascii_hexdigit())))
    }
}

/// The thread is not joined, since a program that git has started may keep the pipe open.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: usize,
    sender: mpsc::Sender<(usize, Vec<u8>)>,
) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            drop(sender.send((stream, buffer[..length].to_vec())));
        }
    });
}

fn printed(Output { status, stdout, stderr }: &Output) -> Result<String> {
    if status.success() {
        return Ok(String::from_utf8_lossy(stdout).trim_end_matches('\n').to_owned());
    }
    let is_progress =
        |line: &str| ["% (", ", done.", "remote: Total "].iter().any(|it| line.contains(it));
    let said = String::from_utf8_lossy(stderr);
    let lines =
        said.split(['\r', '\n']).filter(|line| !line.trim().is_empty() && !is_progress(line));
    Err(error(format!("git says: {}", lines.collect::<Vec<_>>().join("\n").trim())))
}

fn cannot_run(failure: io::Error) -> Diagnostic {
    error(format!("cannot run git: {failure}"))
}
