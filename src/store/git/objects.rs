//! Reads the trees and blobs of a repository.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::Git;
use crate::diagnostic::Result;
use crate::inputs::MAX_FILE_BYTES;
use crate::yaml::Text;

pub struct TreeEntry {
    /// The path from the top of the repository, with `/` between its names.
    pub path: Text,
    pub kind: EntryKind,
    /// The id of the blob, the tree, or the submodule's commit.
    pub id: Text,
    /// A blob's size if `-l` asked for it, and otherwise zero.
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Link,
    Dir,
    Submodule,
}

/// Runs `git ls-tree` at every depth, with more `arguments`.
pub fn list_tree(git: &Git, arguments: &[&str]) -> Result<Vec<TreeEntry>> {
    let listing = git.output(&[&["ls-tree", "-r", "-z", "--full-tree"], arguments].concat())?;
    let entry = |row: &str| {
        let (about, path) = row.split_once('\t')?;
        let mut words = about.split_whitespace();
        let kind = match (words.next()?, words.next()?) {
            (_, "tree") => EntryKind::Dir,
            (_, "commit") => EntryKind::Submodule,
            ("120000", _) => EntryKind::Link,
            _ => EntryKind::File,
        };
        let (id, size) = (words.next()?.into(), words.next().and_then(|it| it.parse().ok()));
        Some(TreeEntry { path: path.into(), kind, id, size: size.unwrap_or(0) })
    };
    Ok(listing.split('\0').filter_map(entry).collect())
}

/// A running `git cat-file --batch`, which gives one blob after another.
pub struct Blobs {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn start(git: &Git) -> io::Result<Self> {
        let mut command = git.command(&["cat-file", "--batch"]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { process, output })
    }

    /// After a failure, an answer may be half read, so the process is of no more use.
    pub fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        let input = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{id}\n").as_bytes())?;
        // git answers `ID blob SIZE`, a newline, the bytes, and another newline.
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        match header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok()) {
            None => Err(io::Error::other("one of its files is missing from the repository")),
            Some(size) if size > MAX_FILE_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
            Some(size) => {
                let mut bytes = vec![0; size as usize + 1];
                self.output.read_exact(&mut bytes)?;
                bytes.pop();
                Ok(bytes)
            }
        }
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}
