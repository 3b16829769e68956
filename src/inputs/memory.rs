//! Inputs held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileType, Inputs, MAX_FILE_BYTES};

/// Files under `/`. A directory exists if a file is below it.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<PathBuf, Arc<Vec<u8>>>);

impl Memory {
    pub fn insert(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) {
        self.0.insert(super::paths::clean(&Path::new("/").join(path)), Arc::new(content.into()));
    }
}

/// The paths at or below `dir`, from there.
pub(super) fn below<'a, V>(
    files: &'a BTreeMap<PathBuf, V>,
    dir: &Path,
) -> impl Iterator<Item = &'a Path> {
    files.range(dir.to_owned()..).map_while(move |(path, _)| path.strip_prefix(dir).ok())
}

/// The names in `dir`, sorted.
pub(super) fn names_in<V>(files: &BTreeMap<PathBuf, V>, dir: &Path) -> Vec<OsString> {
    let names: BTreeSet<_> = below(files, dir).filter_map(|rest| rest.iter().next()).collect();
    names.into_iter().map(OsString::from).collect()
}

impl Inputs for Memory {
    fn file_type(&self, path: &Path) -> io::Result<FileType> {
        match below(&self.0, path).next() {
            Some(rest) if rest.as_os_str().is_empty() => Ok(FileType::File),
            Some(_) => Ok(FileType::Dir),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.0.get(path) {
            Some(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => {
                Err(io::ErrorKind::FileTooLarge.into())
            }
            Some(bytes) => Ok(bytes.to_vec()),
            None if below(&self.0, path).next().is_some() => {
                Err(io::ErrorKind::IsADirectory.into())
            }
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        Ok(names_in(&self.0, dir))
    }
}
