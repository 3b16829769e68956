//! The `git` program.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::MAX_FILE_BYTES;

/// In a hook, these lead to parts of the user's own repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

pub struct Git {
    dir: PathBuf,
    is_scratch: bool,
}

impl Git {
    /// The repository that `dir` is in.
    pub fn at(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), is_scratch: false }
    }

    /// A new, bare repository in `dir`, to fetch into. It asks for no password, since several may
    /// fetch at once, and runs no remote helper that a URL names.
    pub fn scratch(dir: &Path) -> Result<Self> {
        let git = Self { dir: dir.to_owned(), is_scratch: true };
        git.output(&["init", "--quiet", "--bare", "--template="]).map(|_| git)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--literal-pathspecs").args(arguments).current_dir(&self.dir);
        if self.is_scratch {
            REPOSITORY_VARIABLES.iter().fold(&mut command, Command::env_remove);
            command.env("GIT_DIR", &self.dir).env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
            command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        }
        command
    }

    /// What it printed, or `None` for exit code 1, by which these commands say "there is none".
    pub fn answer(&self, arguments: &[&str]) -> Result<Option<String>> {
        self.run(arguments, true)
    }

    fn run(&self, arguments: &[&str], may_find_none: bool) -> Result<Option<String>> {
        let error = |message: String| Diagnostic::error(Origin::UNKNOWN, message);
        let Output { status, stdout, stderr } = (self.command(arguments).output())
            .map_err(|failure| error(format!("cannot run git: {failure}")))?;
        match status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&stdout).trim_end_matches('\n').to_owned())),
            Some(1) if may_find_none => Ok(None),
            _ => Err(error(format!("git says: {}", String::from_utf8_lossy(&stderr).trim()))),
        }
    }

    pub fn output(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, false).map(|text| text.unwrap_or_default() + "\n")
    }

    /// Only this id, never the user's text, is passed on to other commands.
    pub fn commit(&self, reference: &str) -> Result<Option<String>> {
        let name = format!("{reference}^{{commit}}");
        let id = self.answer(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name])?;
        Ok(id.filter(|id| id.bytes().all(|b| b.is_ascii_hexdigit())))
    }

    pub fn blobs(&self, ids: &[&str], mut found: impl FnMut(usize, &[u8])) -> io::Result<()> {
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
