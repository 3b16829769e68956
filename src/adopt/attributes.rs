//! The line of `.gitattributes` that keeps git from converting the tree's line endings.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use bstr::ByteSlice;

pub const FILE_NAME: &str = ".gitattributes";
const REASON: &str =
    "# drench's index holds the hash of each file, so git must not convert line endings.";

pub fn line(output: &str) -> String {
    format!("/{output}/** -text")
}

/// Adds the line at the end of the file in `dir`, where it wins. False if it is there already.
pub fn add(dir: &Path, output: &str) -> io::Result<bool> {
    let (path, line) = (dir.join(FILE_NAME), line(output));
    let old = match path.symlink_metadata() {
        Ok(about) if about.is_file() => fs::read(&path)?,
        Ok(_) => return Err(io::Error::other("it is not a regular file, so git ignores it")),
        Err(_) => Vec::new(),
    };
    if old.contains(&0) {
        return Err(io::Error::other("it is not UTF-8, so git cannot read it"));
    }
    if old.lines().any(|known| known.trim_ascii() == line.as_bytes()) {
        return Ok(false);
    }
    let end = if old.contains_str("\r\n") { "\r\n" } else { "\n" };
    let start = if old.is_empty() || old.ends_with(b"\n") { "" } else { end };
    let mut file = fs::File::options().create(true).append(true).open(&path)?;
    let written = file.write_all(format!("{start}{REASON}{end}{line}{end}").as_bytes());
    written.inspect_err(|_| drop(file.set_len(old.len() as u64))).map(|()| true)
}
