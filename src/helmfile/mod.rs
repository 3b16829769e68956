//! helmfile 1.5.2, natively.
//!
//! `plan` reads the helmfiles and runs their own templates, in order, since each can see what those
//! before it did. The `Release`s that it gives stand alone, and can be rendered in parallel.

mod changes;
mod data;
mod environment;
mod functions;
mod glob;
mod hooks;
mod merge;
mod outside;
mod plan;
mod prepare;
mod release;
mod select;
mod session;
mod settings;
mod spec;
mod state;
#[cfg(test)]
mod tests;
mod wrap;

use std::path::PathBuf;
use std::sync::Arc;

pub use hooks::Hook;
pub use plan::plan;
pub use settings::parse_settings;

use crate::diagnostic::{Diagnostic, Origin, Result, Source};
use crate::helm::{self, SetForm, Typing};
use crate::inputs::Found;
use crate::yaml::{At, Node, Text};

pub const VERSION: &str = "1.5.2";
pub const DEFAULT_ENVIRONMENT: &str = "default";

#[derive(Default)]
pub struct Options {
    /// An absolute path: a helmfile, or a directory of them.
    pub path: At<PathBuf>,
    /// `path` is a directory to look in for `helmfile.yaml` or `helmfile.d`.
    pub looks_for_default: bool,
    pub environment: At<Text>,
    pub selectors: Vec<At<Text>>,
    pub includes_needs: bool,
    /// Maps, and paths from the helmfile's directory. They beat the environment's values.
    pub state_values: Vec<Node>,
    /// From `parse_settings`. They beat all other state values.
    pub settings: Option<Node>,
    /// These three beat each release's own, unless empty.
    pub namespace: At<Text>,
    pub kube_context: At<Text>,
    pub kube_version: String,
    /// What each release starts from. If it is `pure`, environment variables, programs and
    /// randomness are refused.
    pub helm: helm::Release,
}

#[derive(Default)]
pub struct Plan {
    /// In the order in which helmfile prints them.
    pub releases: Vec<Release>,
    /// Whether the selectors matched any release, installed or not.
    pub has_match: bool,
    /// Why each helmfile that lacks the environment was passed over.
    pub skipped: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// What the `prepare` hooks with `showlogs` printed.
    pub logs: Vec<String>,
    /// To be run when the releases are rendered.
    pub cleanup: Vec<Hook>,
}

pub struct Release {
    pub origin: Origin,
    /// The file that declares it.
    pub helmfile: PathBuf,
    /// Whether that file was one of several in a directory.
    pub has_sibling_files: bool,
    pub helm: helm::Release,
    pub content: At<Content>,
    /// Asked for by `helmDefaults.args`.
    pub skips_hooks: bool,
    pub skips_tests: bool,
    values: Vec<Given>,
    sets: Vec<(SetForm, At<String>)>,
    changes: changes::Changes,
}

pub enum Content {
    Chart(Found),
    /// A directory with a `kustomization.yaml`.
    Kustomization(PathBuf),
    /// Any other directory, and its YAML files by their paths from it.
    Manifests(PathBuf, Vec<(String, Arc<Source>)>),
}

/// An entry of a list of files and inline maps.
enum Given {
    File(Arc<Source>),
    /// Typed already.
    Inline(Node),
}

impl Release {
    /// The values for its chart.
    pub fn values(&self) -> Result<helm::Values> {
        let mut values = helm::Values::default();
        for given in &self.values {
            match given {
                Given::File(source) => values.add_file(source)?,
                Given::Inline(root) => values.add_tree(root.clone(), Typing::Typed)?,
            }
        }
        for (form, text) in &self.sets {
            values.add_set(*form, text.value.clone(), text.origin);
        }
        Ok(values)
    }
}
