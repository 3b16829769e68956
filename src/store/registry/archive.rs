//! Tar archives in memory: written the same way every time, and read without trust.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use bytes::Bytes;
use tar::{EntryType, Header};

use super::{error, mebibytes};
use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::Text;

/// Deflate, with no name, no time and an unknown system.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// Part of every digest, like the version of the compressor.
const LEVEL: u8 = 1;
const LONGEST_PATH: usize = 1024;
const MOST_LINKS_IN_A_ROW: usize = 16;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Of the tar itself, and of its files with each link counted as a copy.
    pub bytes: u64,
    /// Files, directories and links.
    pub entries: usize,
}

/// A tar of `files`, in their order, with an entry for each directory before its first file.
pub(super) fn tar<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    let mut append = |kind, mode, path: &str, data: &[u8]| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_size(data.len() as u64);
        builder.append_data(&mut header, path, data).expect("the index's paths are relative");
    };
    let mut dirs = BTreeSet::new();
    for (path, data) in files {
        for dir in path.match_indices('/').map(|(at, _)| &path[..=at]) {
            if dirs.insert(dir) {
                append(EntryType::Directory, 0o755, dir, &[]);
            }
        }
        append(EntryType::Regular, 0o644, path, data);
    }
    builder.into_inner().expect("memory takes every write")
}

/// Not through flate2, whose compressor any other crate in a build can replace.
pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    let deflated = miniz_oxide::deflate::compress_to_vec(bytes, LEVEL);
    [&GZIP_HEADER[..], &deflated, &crc.sum().to_le_bytes(), &crc.amount().to_le_bytes()].concat()
}

/// The files of a tar, gzipped or not, by paths that stay below any directory they are joined to.
/// A link to a file of the archive becomes a copy of it.
pub fn unpack(bytes: &[u8], shown: &str, limits: &Limits) -> Result<BTreeMap<Text, Bytes>> {
    let reader: Box<dyn Read + '_> = match bytes.starts_with(&GZIP_HEADER[..2]) {
        true => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
        false => Box::new(bytes),
    };
    let mut reader = reader.take(limits.bytes.saturating_add(1));
    let mut unpacker = Unpacker { shown, limits, files: BTreeMap::new(), links: BTreeMap::new() };
    let outcome = unpacker.read(&mut reader);
    if reader.limit() == 0 {
        return Err(unpacker.too_large());
    }
    outcome?;
    unpacker.finish()
}

struct Unpacker<'a> {
    shown: &'a str,
    limits: &'a Limits,
    files: BTreeMap<Text, Bytes>,
    /// Each link's target, from the archive's root.
    links: BTreeMap<Text, Text>,
}

impl Unpacker<'_> {
    fn read(&mut self, reader: &mut impl Read) -> Result<()> {
        let shown = self.shown;
        let damaged = |cause: io::Error| {
            // The tar crate's own messages quote the bytes that it could not read.
            let is_cut = cause.kind() == io::ErrorKind::UnexpectedEof;
            let problem =
                if is_cut { "is cut short" } else { "is damaged, or is not a tar archive" };
            error(format!("`{shown}` {problem}")).hint("make or copy the archive again")
        };
        let mut archive = tar::Archive::new(reader);
        for (count, entry) in archive.entries().map_err(damaged)?.enumerate() {
            let mut entry = entry.map_err(damaged)?;
            if count >= self.limits.entries {
                let most = self.limits.entries;
                return Err(error(format!("`{shown}` has more than the limit of {most} entries"))
                    .hint("split it, or leave out what is not needed"));
            }
            if entry.size() > self.limits.bytes {
                return Err(self.too_large());
            }
            let (kind, written) = (entry.header().entry_type(), entry.path_bytes().into_owned());
            if kind.is_pax_global_extensions() {
                continue;
            }
            let Some(path) = inside("", &written, false) else {
                return Err(self.refuse(&written, "which is not a path inside the archive"));
            };
            if kind.is_dir() {
                continue;
            }
            if path.is_empty() || self.files.contains_key(&path) || self.links.contains_key(&path) {
                return Err(self.refuse(&written, "more than once"));
            }
            if kind.is_file() {
                let mut data = Vec::with_capacity(entry.size().min(1 << 20) as usize);
                if entry.read_to_end(&mut data).map_err(damaged)? as u64 != entry.size() {
                    return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
                }
                self.files.insert(path, data.into());
            } else if kind.is_symlink() || kind.is_hard_link() {
                let dir = path.rsplit_once('/').filter(|_| kind.is_symlink()).unwrap_or_default().0;
                let target = inside(dir, &entry.link_name_bytes().unwrap_or_default(), true);
                let target =
                    target.ok_or_else(|| self.refuse(&written, "a link that leads outside"))?;
                self.links.insert(path, target);
            } else {
                return Err(
                    self.refuse(&written, "which is neither a file, a directory nor a link")
                );
            }
        }
        // gzip's checksum comes last.
        io::copy(archive.into_inner(), &mut io::sink()).map(drop).map_err(damaged)
    }

    fn finish(mut self) -> Result<BTreeMap<Text, Bytes>> {
        for (path, target) in &self.links {
            let hops = std::iter::successors(Some(target), |at| self.links.get(*at));
            let data = hops.take(MOST_LINKS_IN_A_ROW).find_map(|at| self.files.get(at)).cloned();
            let refusal = || self.refuse(path.as_bytes(), "a link to no file of the archive");
            self.files.insert(path.clone(), data.ok_or_else(refusal)?);
        }
        if self.files.values().map(|data| data.len() as u64).sum::<u64>() > self.limits.bytes {
            return Err(self.too_large());
        }
        let mut dirs =
            self.files.keys().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]));
        if let Some(both) = dirs.find(|dir| self.files.contains_key(*dir)) {
            return Err(self.refuse(both.as_bytes(), "as both a file and a directory"));
        }
        Ok(self.files)
    }

    fn refuse(&self, path: &[u8], why: &str) -> Diagnostic {
        let path = path[..path.len().min(200)].escape_ascii();
        error(format!("`{}` holds `{path}`, {why}", self.shown))
            .hint("drench does not unpack such an archive; check where it came from")
    }

    fn too_large(&self) -> Diagnostic {
        let limit = mebibytes(self.limits.bytes);
        error(format!("`{}` unpacks to more than the limit of {limit}", self.shown))
            .hint("split it, or leave out what is not needed")
    }
}

/// `path` from `dir`, tidied, if it stays inside on every system. Only a link may use `..`.
fn inside(dir: &str, path: &[u8], may_climb: bool) -> Option<Text> {
    let path = str::from_utf8(path).ok()?;
    let is_absolute = matches!(path.as_bytes(), [b'/', ..] | [_, b':', ..]);
    if is_absolute || path.len() > LONGEST_PATH || path.contains(['\\', '\0']) {
        return None;
    }
    let mut names = Vec::new();
    for name in dir.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop().filter(|_| may_climb)?),
            _ => names.push(name),
        }
    }
    Some(names.join("/").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The real limit is too large to reach in a test.
    #[test]
    fn every_unpacked_byte_counts_towards_the_limit() {
        let unpack = |tar: &[u8], bytes| unpack(&gzip(tar), "it", &Limits { bytes, entries: 9 });
        let half = vec![0; 1 << 19];
        let two = tar([("a", &half[..]), ("b", &half[..])].into_iter());
        assert_eq!(unpack(&two, two.len() as u64).map(|files| files.len()), Ok(2));
        let long_name = tar([(&*"a".repeat(1 << 20), &[][..])].into_iter());
        for tar in [two, long_name, vec![0; 2 << 20]] {
            let error = unpack(&tar, 1 << 20).unwrap_err();
            assert_eq!(error.message(), "`it` unpacks to more than the limit of 1 MiB");
        }
    }
}
