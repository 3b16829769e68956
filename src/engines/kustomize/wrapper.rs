//! A kustomization that another tool would write around its input, built without any file.

use std::path::Path;
use std::sync::Arc;

use super::charts::{ChartSettings, HelmMode};
use super::objects::read_objects;
use super::patch::Patch;
use super::plugin::Plugins;
use super::reader::FileLoader;
use super::{Finish, Kustomizations, Overlay, OverlayFields, overlay};
use crate::diagnostic::{Result, Source};
use crate::engines::helm::Target;
use crate::kube::manifest::Resource;
use crate::yaml::Node;

/// What it lists under `resources`.
pub enum Wrapped<'a> {
    /// One of the roots, and in a project the cluster for its charts.
    Root(&'a Path, Option<&'a Arc<Target>>),
    Files(Vec<Arc<Source>>),
    /// Typed objects from another engine.
    Objects(Vec<Resource>),
}

impl Kustomizations<'_> {
    /// The typed objects, sorted. Unlike an overlay's, its patches follow kustomize's own rules on
    /// matching nothing. Paths in the `transformers` start at `dir`.
    pub fn wrap(
        &self,
        base: Wrapped,
        mut fields: OverlayFields,
        transformers: Vec<Node>,
        dir: &Path,
    ) -> Result<Vec<Resource>> {
        let mut bundle = self.0.bundle(ChartSettings::default());
        match base {
            Wrapped::Root(root, target) => {
                let mode = target
                    .cloned()
                    .map_or_else(|| HelmMode::StandIn(Arc::default()), HelmMode::Project);
                let namespace = Some(fields.namespace.clone()).filter(|name| !name.is_empty());
                bundle = self.0.unfinished_in(root, ChartSettings { namespace, mode })?.0;
            }
            Wrapped::Objects(objects) => {
                bundle.set.extend(objects.into_iter().map(overlay::settled).collect())
            }
            Wrapped::Files(sources) => {
                sources.iter().try_for_each(|source| {
                    read_objects(source).map(|objects| bundle.set.extend(objects))
                })?;
            }
        }
        for entry in std::mem::take(&mut fields.patches) {
            let patches = Patch::of_overlay(&entry, false)?;
            patches
                .iter()
                .try_for_each(|patch| patch.apply(&mut bundle.set, entry.origin))
                .map_err(|error| error.or_at(entry.origin))?;
        }
        Overlay::new(fields)?.apply(&mut bundle, &self.0)?;
        let configurations: Vec<_> = transformers.into_iter().map(Resource::new).collect();
        let plugins = Plugins::configure(
            FileLoader { context: &self.0.context, dir },
            &[],
            &configurations,
            &[],
        )?;
        plugins
            .transformers
            .iter()
            .try_for_each(|step| step.apply(&mut bundle, &self.0.context))?;
        Ok(Finish::default().apply(bundle, None)?.resources)
    }
}
