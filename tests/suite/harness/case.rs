//! The fixture format: a description, `args:` lines, then files, each from its header to the next.
//!
//! ```text
//! -- path --             text
//! -- path (base64) --    any bytes
//! -- path -> target --   a symlink
//! -- path/ --            an empty directory
//! ```

use std::fs;
use std::path::PathBuf;

use base64::Engine;

use super::{Sandbox, repository};

/// A fixture: `NAME.txt`, or a directory `NAME`.
pub struct Case {
    pub name: String,
    pub path: PathBuf,
}

impl Case {
    /// Every case in `fixtures/GROUP`, by name.
    pub fn all(group: &str) -> Vec<Self> {
        let paths = fs::read_dir(repository("fixtures").join(group)).unwrap();
        let mut cases: Vec<Self> = paths
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir() || path.extension().is_some_and(|ending| ending == "txt"))
            .map(|path| Self { name: path.file_stem().unwrap().to_str().unwrap().into(), path })
            .collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(!cases.is_empty(), "there are no cases in fixtures/{group}");
        cases
    }

    /// The case `fixtures/GROUP/NAME`.
    pub fn named(group: &str, name: &str) -> Self {
        Self::all(group).into_iter().find(|case| case.name == name).expect("no such case")
    }

    /// Its `args:` lines, or `default` if it has none.
    pub fn commands(&self, default: &str) -> Vec<String> {
        let text = if self.path.is_dir() { String::new() } else { self.text() };
        let preamble = text.lines().take_while(|line| header(line).is_none());
        let commands: Vec<String> =
            preamble.filter_map(|line| line.strip_prefix("args: ")).map(str::to_owned).collect();
        if commands.is_empty() { vec![default.to_owned()] } else { commands }
    }

    /// A new sandbox with its files. A tree that someone rendered in a directory case is left out.
    pub fn sandbox(&self) -> Sandbox {
        if self.path.is_file() {
            return Sandbox::with(&self.text());
        }
        let sandbox = Sandbox::new();
        let entries = walkdir::WalkDir::new(&self.path)
            .into_iter()
            .filter_entry(|entry| entry.depth() != 1 || entry.file_name() != "rendered");
        for entry in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let path = entry.path().strip_prefix(&self.path).unwrap();
            sandbox.write(path.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
        sandbox
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }
}

fn header(line: &str) -> Option<&str> {
    line.strip_prefix("-- ")?.strip_suffix(" --")
}

/// Writes the files of `archive`.
pub fn unpack(archive: &str, sandbox: &Sandbox) {
    let mut files: Vec<(&str, String)> = Vec::new();
    // Not `lines`, which would drop the carriage returns that some cases are about.
    for line in archive.split_terminator('\n') {
        match (header(line), files.last_mut()) {
            (Some(header), _) => files.push((header, String::new())),
            (None, Some((_, text))) => text.extend([line, "\n"]),
            (None, None) => {}
        }
    }
    for (header, text) in files {
        if let Some((path, target)) = header.split_once(" -> ") {
            sandbox.symlink(path, target);
        } else if let Some(path) = header.strip_suffix(" (base64)") {
            let encoded: String = text.split_whitespace().collect();
            sandbox.write(path, base64::prelude::BASE64_STANDARD.decode(encoded).unwrap());
        } else if header.ends_with('/') {
            fs::create_dir_all(sandbox.path(header)).unwrap();
        } else {
            sandbox.write(header, text);
        }
    }
}

/// Splits at spaces, except between single quotes.
pub fn split_arguments(line: &str) -> Vec<String> {
    let (mut arguments, mut current, mut is_quoted) = (Vec::new(), None::<String>, false);
    for c in line.chars() {
        match c {
            '\'' => {
                is_quoted = !is_quoted;
                current.get_or_insert_default();
            }
            ' ' if !is_quoted => arguments.extend(current.take()),
            _ => current.get_or_insert_default().push(c),
        }
    }
    assert!(!is_quoted, "a quote is not closed in: {line}");
    arguments.extend(current);
    arguments
}
