//! kustomize 5.8.1, natively.
//!
//! Work has two phases. `graph` reads every kustomization that the roots lead to, each once and in
//! parallel, into `Layer`s. `build` then turns layers into objects, shared bases first, so that no
//! task ever waits for another.

mod build;
mod config;
mod crds;
mod defaults;
mod file;
mod finish;
mod generator;
mod graph;
mod hash;
mod layer;
mod namespace;
mod objects;
mod patch;
mod plugin;
mod provenance;
mod reader;
mod references;
mod replacement;
mod set;
mod sort;
mod step;
#[cfg(test)]
mod tests;
mod value_add;
mod vars;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use finish::{Finish, Output};
pub use layer::FILE_NAMES;
pub use sort::compare_types;

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::inputs::Files;

pub const VERSION: &str = "v5.8.1";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum LoadRestrictor {
    /// A kustomization reads files only in or below its own directory.
    #[default]
    #[serde(rename = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// It may read any file.
    #[serde(rename = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub restrictor: LoadRestrictor,
    /// Refuse a repeated key in a kustomization, where kustomize drops all but the last.
    pub strict: bool,
}

/// Kustomizations that have been read, with their shared bases built.
pub struct Kustomizations<'a>(build::Builder<'a>);

impl<'a> Kustomizations<'a> {
    /// `roots` are directories that `files` has found, one for each time that it will be built.
    pub fn load(files: &'a Files, options: Options, roots: &[PathBuf]) -> Self {
        Self(build::Builder::new(reader::Context::new(files, options), roots))
    }

    /// Builds one of the roots, which the user named at `origin`.
    pub fn build(&self, root: &Path, origin: Origin, finish: Finish) -> Result<Output> {
        self.0.build_root(root, finish).map_err(|error| error.or_at(origin))
    }

    /// In no fixed order.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.0.context.take_warnings()
    }
}
