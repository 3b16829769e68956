//! helmfile 1.5.2, natively.
//!
//! `plan` reads the helmfiles and runs their own templates, in order, since each can see what those
//! before it did. The `Release`s that it gives stand alone, and can be rendered in parallel.

mod changes;
mod data;
mod engine;
mod environment;
mod functions;
mod glob;
mod hooks;
mod merge;
mod outside;
mod plan;
mod prepare;
mod release;
mod remote;
mod select;
mod session;
mod settings;
mod spec;
mod state;
mod state_values;
mod subset;
#[cfg(test)]
mod tests;
mod wrap;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

pub use engine::{Helmfile, HelmfileSpec, Preset};
pub use hooks::Hook;
pub use plan::{default_names, plan};
pub use settings::parse_settings;
pub use subset::Dialect;

use crate::diagnostic::{Diagnostic, Origin, Result, Source, in_order};
use crate::engines::helm::respelling::Suspect;
use crate::engines::helm::{self, Chart, Charts, Document, LocalArchives, SetForm, Typing};
use crate::engines::kustomize::Watch;
use crate::inputs::{Files, Found};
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
    /// If no helmfile declares `environment`, `default` takes its place.
    pub falls_back_to_default: bool,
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
    pub dialect: Dialect,
    /// The opposite of `--skip-deps`.
    pub builds_dependencies: bool,
    /// Paths from the helmfile's directory, which follow each release's `values`.
    pub extra_values: Vec<Node>,
    /// For the patches of releases.
    pub watch: Watch,
    /// The state values to take as they were typed.
    pub quoted: Vec<Suspect>,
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
    /// The state values that helmfile's templates print another way than they were typed.
    pub suspects: Vec<Suspect>,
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
    archives: LocalArchives,
    /// Asked for by `helmDefaults.args`.
    skips_hooks: bool,
    skips_tests: bool,
    values: Vec<Given>,
    sets: Vec<(SetForm, At<String>)>,
    changes: changes::Changes,
    watch: Watch,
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

impl Plan {
    /// What `render` makes of each release. They run in parallel, once their charts are loaded.
    pub fn render_all<T: Send>(
        &self,
        files: &Files,
        charts: &Charts,
        warnings: &mut Vec<Diagnostic>,
        render: impl Fn(&Release, &mut Vec<Diagnostic>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let used = self.releases.iter().filter_map(|release| match &*release.content {
            Content::Chart(found) => Some((&found.path, (release, found))),
            _ => None,
        });
        let used: BTreeMap<_, _> = used.collect();
        used.par_iter().for_each(|(_, (release, found))| drop(release.chart(files, charts, found)));
        let one = |release: &Release| {
            let mut warnings = Vec::new();
            let rendered = render(release, &mut warnings).map_err(|error| {
                error.or_at(release.origin).note(format!("in release `{}`", release.helm.name))
            })?;
            Ok((rendered, warnings))
        };
        let (rendered, said): (_, Vec<_>) =
            in_order(self.releases.par_iter().map(one).collect())?.into_iter().unzip();
        warnings.extend(said.concat());
        Ok(rendered)
    }
}

impl Release {
    /// `found` is its content.
    pub fn chart(&self, files: &Files, charts: &Charts, found: &Found) -> Result<Arc<Chart>> {
        charts.load_with(files, found, self.content.origin, self.archives)
    }

    pub fn namespace(&self) -> At<Text> {
        At::new(self.helm.namespace.as_str().into(), self.changes.namespace.origin.or(self.origin))
    }

    /// Whether `helmDefaults.args` let the document through.
    pub fn keeps(&self, document: &Document) -> bool {
        !(self.skips_hooks && document.is_hook() || self.skips_tests && document.is_test())
    }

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
