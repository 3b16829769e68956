//! The reader of `tazuna.yaml`.
//!
//! The file is a template over the environment, so it is read once for each, and each gets
//! manifests of its own. They are rewritten as the entries of a `drench.yaml`, with the origins that
//! they had. The little that has no field there is then set on the result.

mod entries;
mod file;
mod guard;
mod helmfile;
mod hints;
mod reader;
mod template;
mod templated_files;
mod variant;

pub use reader::{FILE_NAMES, is_project, read};
