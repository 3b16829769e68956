//! The shape of the crate, read from its source.

mod cycles;
mod imports;
mod layers;
mod profiles;
mod surface;

use std::fs;

use crate::harness::repository;

/// The path from `src/`, and the text, of each Rust file at or below `path`.
fn sources(path: &str) -> Vec<(String, String)> {
    let root = repository("src");
    let entries = walkdir::WalkDir::new(root.join(path)).sort_by_file_name().into_iter();
    let files = entries.map(|entry| entry.unwrap().into_path());
    let read = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        (path, fs::read_to_string(file).unwrap())
    };
    files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")).map(read).collect()
}
