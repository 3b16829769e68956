//! The files of a chart that is a `.tgz`. Nothing is written to disk.

use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering};

use super::entry::{Entry, MAX_ENTRIES, MAX_FILE_BYTES, too_large, too_many};
use crate::diagnostic::{self, Result};

/// Helm's limit for one archive. Here all the archives in a chart share it, so that nesting them
/// gains nothing.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;

/// `unpacked` counts the bytes taken from this chart's archives so far.
pub fn read(bytes: &[u8], shown: &str, unpacked: &AtomicU64) -> Result<Vec<Entry>> {
    let refuse = |problem: String| {
        diagnostic::error(format!("`{shown}` {problem}"))
            .hint("name a chart's directory, or an archive made by `helm package`")
    };
    let damaged = |error: std::io::Error| match unpacked.load(Ordering::Relaxed) {
        0..=MAX_UNPACKED_BYTES => refuse(format!("is not a gzipped tar archive: {error}")),
        _ => diagnostic::error(format!("`{shown}` unpacks past the limit"))
            .hint(format!("a chart's archives may hold {} MiB in all", MAX_UNPACKED_BYTES >> 20)),
    };
    let mut archive =
        tar::Archive::new(Counted(flate2::bufread::MultiGzDecoder::new(bytes), unpacked));
    let mut entries = Vec::new();
    for member in archive.entries().map_err(damaged)? {
        let mut member = member.map_err(damaged)?;
        let path = String::from_utf8_lossy(&member.path_bytes()).replace('\\', "/");
        let kind = member.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with('/') {
            continue;
        }
        let name = inside_chart(&path).ok_or_else(|| {
            refuse(format!("holds `{}`, outside the chart's directory", path.escape_debug()))
        })?;
        let shown_member = format!("{shown}/{name}");
        if member.size() > MAX_FILE_BYTES as u64 {
            return Err(too_large(&shown_member));
        }
        if entries.len() == MAX_ENTRIES {
            return Err(too_many(shown));
        }
        let mut content = Vec::with_capacity(member.size() as usize);
        member.read_to_end(&mut content).map_err(damaged)?;
        if content.len() as u64 != member.size() {
            return Err(refuse("is cut short".to_owned()));
        }
        entries.push(Entry::new(name, shown_member, content)?);
    }
    Ok(entries)
}

/// The path below the archive's one directory, if it stays there.
fn inside_chart(path: &str) -> Option<String> {
    let (_, below) = path.split_once('/').filter(|(_, below)| !below.starts_with('/'))?;
    let mut names = Vec::new();
    for name in below.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    let is_drive = matches!(names.first()?.as_bytes(), [_, b':']);
    (!is_drive).then(|| names.join("/"))
}

struct Counted<'a, R>(R, &'a AtomicU64);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let size = self.0.read(buffer)?;
        if self.1.fetch_add(size as u64, Ordering::Relaxed) + size as u64 > MAX_UNPACKED_BYTES {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        Ok(size)
    }
}
