//! Adds lines to a file that the user may have already, such as `.gitattributes`.

use std::fs;
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use crate::inputs::durable;

/// Puts them at the end, where they win, under a comment. False if all are there already.
pub fn append(path: &Path, reason: &str, lines: &[&str]) -> io::Result<bool> {
    let old = match path.symlink_metadata() {
        Ok(about) if about.is_file() => fs::read(path)?,
        Ok(_) => return Err(io::Error::other("it is not a regular file, so it has no effect")),
        Err(_) => Vec::new(),
    };
    if old.contains(&0) {
        return Err(io::Error::other("it is not UTF-8, so it has no effect"));
    }
    if lines.iter().all(|line| old.lines().any(|known| known.trim_ascii() == line.as_bytes())) {
        return Ok(false);
    }
    let end = if old.contains_str("\r\n") { "\r\n" } else { "\n" };
    let start = if old.is_empty() || old.ends_with(b"\n") { "" } else { end };
    let added = format!("{start}# {reason}{end}{}{end}", lines.join(end));
    durable::replace(path, &[&old, added.as_bytes()].concat()).map(|()| true)
}
