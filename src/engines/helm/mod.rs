//! Helm charts, rendered as Helm 4.2.0 renders them.
//!
//! `Charts` loads each chart once. `Chart::render` takes `Values` and a `Release`, and gives the
//! `Document`s, which `stream` prints as `helm template` does.

mod audit;
mod chart;
mod cluster;
mod discovery;
mod document;
mod engine;
mod family;
mod fields;
pub mod functions;
mod glob;
mod head;
mod impurity;
mod layers;
mod name;
mod objects;
mod observer;
mod project;
mod render;
mod resources;
mod schema;
mod show_only;
mod sight;
#[cfg(test)]
mod tests;
mod value_trace;
pub mod values;
mod version;

use std::path::PathBuf;
use std::sync::Arc;

pub use audit::{Auditing, ignored_documents, respelling};
pub use chart::{Chart, LocalArchives, is_in_range};
pub use cluster::Lookup;
pub use discovery::{Lacks, installed_by, split_api};
pub use document::{Document, Role, stream};
#[cfg(any(test, fuzzing))]
pub use engine::function;
pub use glob::{Dialect, Glob};
pub use layers::Unread;
pub use name::name_from_template;
pub use objects::{DEFAULT_KUBE_VERSION, HELM_VERSION};
pub use observer::{Observer, Traces};
pub use project::{Hooks, Target};
pub use resources::{assume_namespace, namespaced_resources, resources, settle_namespaces};
pub use show_only::show_only;
pub use sight::{ApiView, Inquiry, Installed, Notebook, Notes, Renders, Sight};
pub use value_trace::ValueTrace;
pub use values::{SetForm, Typing, Values};
pub use version::HelmVersion;

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::gotemplate::Exponent;
use crate::inputs::{Files, Found, Memo};
use crate::yaml::Node;

/// The charts of one run, shared by all threads.
#[derive(Default)]
pub struct Charts(Memo<(PathBuf, LocalArchives), Result<Arc<Chart>>>);

impl Charts {
    /// A directory or a `.tgz`, named at `origin`. Threads that ask for a new chart at the same
    /// moment each load it, so ask for each once before rendering many releases in parallel.
    pub fn load(&self, files: &Files, found: &Found, origin: Origin) -> Result<Arc<Chart>> {
        self.load_with(files, found, origin, LocalArchives::Keep)
    }

    pub fn load_with(
        &self,
        files: &Files,
        found: &Found,
        origin: Origin,
        archives: LocalArchives,
    ) -> Result<Arc<Chart>> {
        let load = || Chart::load_with(files, found, Origin::UNKNOWN, archives).map(Arc::new);
        self.0
            .get_or_make(&(found.path.clone(), archives), load)
            .map_err(|error| error.or_at(origin))
    }
}

#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub kube_version: String,
    /// Those that the cluster has beyond the built-in ones.
    pub api_versions: Vec<String>,
    /// In a project, the cluster's own answers in the place of those built in.
    pub discovery: Option<Arc<discovery::Discovery>>,
    pub helm_version: HelmVersion,
    pub is_upgrade: bool,
    pub revision: i64,
    pub skip_schema: bool,
    pub include_crds: bool,
    pub lookup: Lookup,
    /// Documents to take in the place of the chart's own `values.yaml`.
    pub default_values: Option<Vec<Node>>,
    /// `.Chart.Version` of the top chart, in the place of its own.
    pub chart_version: Option<String>,
    /// Fixes the clock, seeds randomness from the release and the call site, fills in
    /// `impure_calls` and `exponents`, follows origins through `include`, and lets a disabled
    /// subchart be absent.
    pub pure: bool,
    /// Fills in `Rendered::values`, which costs time.
    pub traces_values: bool,
    pub auditing: Auditing,
}

/// As `helm template` with no flags.
impl Default for Release {
    fn default() -> Self {
        Self {
            name: "release-name".to_owned(),
            namespace: "default".to_owned(),
            kube_version: DEFAULT_KUBE_VERSION.to_owned(),
            api_versions: Vec::new(),
            discovery: None,
            helm_version: HelmVersion::OWN,
            is_upgrade: false,
            revision: 1,
            skip_schema: false,
            include_crds: false,
            lookup: Lookup::default(),
            default_values: None,
            chart_version: None,
            pure: false,
            traces_values: false,
            auditing: Auditing::Off,
        }
    }
}

pub struct Rendered {
    /// In Helm's order: CRDs, manifests, hooks.
    pub documents: Vec<Document>,
    pub warnings: Vec<Diagnostic>,
    /// Whole numbers that reached a document in the form `2e+06`.
    pub exponents: Vec<Exponent>,
    pub values: Option<ValueTrace>,
    /// Empty unless the release is audited.
    pub suspects: Vec<respelling::Suspect>,
    /// Whether a template asked if this is an install or an upgrade.
    pub asks_action: bool,
}
