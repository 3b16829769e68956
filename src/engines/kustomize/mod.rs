//! kustomize 5.8.1, natively.
//!
//! Work has two phases. `graph` reads every kustomization that the roots lead to, each once and in
//! parallel, into `Layer`s. `build` then turns layers into objects, shared bases first, so that no
//! task ever waits for another.

mod amended;
mod build;
mod charts;
mod config;
mod crds;
mod defaults;
mod file;
mod finish;
mod generator;
mod graph;
mod hash;
mod images;
mod ksops;
mod layer;
mod namespace;
mod objects;
mod overlay;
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
mod watch;
mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

pub use amended::{Amended, Shelf, build_amended};
pub use file::PatchOptions;
pub use finish::{Finish, Output};
pub use layer::FILE_NAMES;
pub use overlay::{Miss, Overlay, OverlayFields, OverlayPatch};
pub use patch::mark_if_for_secret;
pub use watch::Watch;
pub use wrapper::Wrapped;

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::helm::{Release, Target};
use crate::inputs::Files;
use crate::kube::manifest::Resource;
use crate::yaml::At;

pub const VERSION: &str = "v5.8.1";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
pub enum LoadRestrictor {
    /// A kustomization reads files only in or below its own directory.
    #[default]
    #[serde(rename = "LoadRestrictionsRootOnly")]
    RootOnly,
    /// It may read any file.
    #[serde(rename = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Default)]
pub struct Options {
    pub restrictor: LoadRestrictor,
    /// Refuse a repeated key in a kustomization, where kustomize drops all but the last.
    pub strict: bool,
    pub watch: Watch,
}

/// What overlays start from.
pub enum Base<'a> {
    Root(&'a At<PathBuf>),
    /// Typed objects from another engine.
    Objects(Vec<Resource>),
}

/// For each patch and image rule of an overlay, `None` if it matched or need not.
pub type Misses = Vec<Option<Miss>>;

/// Kustomizations that have been read, with their shared bases built.
pub struct Kustomizations<'a>(build::Builder<'a>);

impl<'a> Kustomizations<'a> {
    /// `roots` are directories that `files` has found, one for each time that it will be built.
    pub fn load(files: &'a Files, options: Options, roots: &[PathBuf]) -> Self {
        Self(build::Builder::new(reader::Context::new(files, options), roots))
    }

    /// Lets `build` render charts as Helm would, each starting from this release.
    pub fn enable_helm(&mut self, release: Release) {
        self.0.mode = charts::Mode::StandIn(Arc::new(release));
    }

    /// Builds one of the roots, which the user named at `origin`.
    pub fn build(&self, root: &Path, origin: Origin, finish: Finish) -> Result<Output> {
        let finish = |(bundle, layer)| finish.apply(bundle, Some(layer));
        self.0.unfinished(root).and_then(finish).map_err(|error| error.or_at(origin))
    }

    /// The typed objects, and for each overlay what its rules matched. The overlays' components
    /// must be among the roots.
    pub fn overlaid(
        &self,
        base: Base,
        overlays: &[&Overlay],
        target: &Arc<Target>,
    ) -> Result<(Vec<Resource>, Vec<Misses>)> {
        let namespace = overlays.iter().rev().find_map(|overlay| overlay.namespace.clone());
        let charts = charts::Setting { namespace, mode: charts::Mode::Project(target.clone()) };
        let (mut bundle, layer) = match base {
            Base::Objects(objects) if overlays.iter().all(|overlay| overlay.is_empty()) => {
                return Ok((objects, vec![Vec::new(); overlays.len()]));
            }
            Base::Objects(objects) => {
                let mut bundle = self.0.bundle(charts);
                bundle.set.extend(objects.into_iter().map(overlay::settled).collect());
                (bundle, None)
            }
            Base::Root(root) => {
                let (bundle, layer) =
                    self.0.unfinished_in(root, charts).map_err(|error| error.or_at(root.origin))?;
                (bundle, Some(layer))
            }
        };
        let misses = overlays
            .iter()
            .map(|overlay| overlay.apply(&mut bundle, &self.0))
            .collect::<Result<_>>()?;
        if layer.is_none() && overlays.iter().any(|overlay| !overlay.is_own()) {
            references::check_subjects(&bundle.set)?;
        }
        let finish = Finish { unsorted: layer.is_none(), ..Finish::default() };
        Ok((finish.apply(bundle, layer)?.resources, misses))
    }

    /// In no fixed order.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.0.context.take_warnings()
    }
}
