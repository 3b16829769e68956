//! `delivery`: what `export` merges into the objects that it prints.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::findings::Findings;
use super::stage::{Stage, stages};
use crate::config::file::DeliverySpec;
use crate::config::{Config, Selection, vars};
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::template::Scope;
use crate::inputs::Files;
use crate::kube::schema::controllers::{self, Extent};
use crate::yaml::{Kept, Node, Tag, Text, decode};

/// Maps with `metadata` and `spec`, in which nulls still stand.
#[derive(Clone)]
pub struct Delivery {
    pub flux: Node,
    pub flux_source: Node,
    pub argocd: Node,
}

/// The `delivery` settings of one environment.
pub struct Deliveries {
    pub shared: Delivery,
    /// The settings of the manifests that have their own.
    manifests: FxHashMap<Text, Delivery>,
}

impl Deliveries {
    /// `manifest` is one that the project declares.
    pub fn of(&self, manifest: &str) -> &Delivery {
        self.manifests.get(manifest).unwrap_or(&self.shared)
    }
}

impl Delivery {
    /// It as the index has it, unless it is empty. The index keeps no nulls, so they become text.
    pub fn record(&self) -> Option<serde_json::Value> {
        let parts =
            [("argocd", &self.argocd), ("flux", &self.flux), ("fluxSource", &self.flux_source)];
        let spelled = |(name, part): (&str, &Node)| {
            let removed = |origin| Node::string("(removed)", origin);
            let part =
                part.map_scalars(|it, origin| (it.tag == Tag::Null).then(|| removed(origin)));
            (name.to_owned(), vars::to_json(&part))
        };
        let all: serde_json::Map<_, _> =
            parts.into_iter().filter(|(_, part)| !part.is_void()).map(spelled).collect();
        (!all.is_empty()).then(|| all.into())
    }

    fn add(&mut self, block: &Node, scope: &Scope, is_of_manifest: bool) -> Result<()> {
        let block = scope.expand(block)?.unwrap_or_else(|| block.clone());
        block.refuse_repeats()?;
        let DeliverySpec { flux, argocd } = decode(&block)?;
        if let Some(Kept { value, mut node }) = flux {
            if let Some(source) = value.source {
                if is_of_manifest {
                    let message = "a manifest takes no `delivery.flux.source`";
                    return Err(Diagnostic::error(source.node.origin, message).hint(
                        "move it to `spec` or an environment: its manifests share a source",
                    ));
                }
                self.flux_source = vars::merge(&self.flux_source, &source.node);
            }
            node.remove("source");
            controllers::check("Kustomization", &node, Extent::Part)?;
            self.flux = vars::merge(&self.flux, &node);
        }
        if let Some(Kept { node, .. }) = argocd {
            controllers::check("Application", &node, Extent::Part)?;
            self.argocd = vars::merge(&self.argocd, &node);
        }
        Ok(())
    }
}

/// Gives those of each selected environment under its name. A render reports what is wrong with the others.
pub fn deliveries(
    config: &Config,
    files: &Files,
    selection: &Selection,
) -> Result<FxHashMap<Text, Deliveries>> {
    let of = |stage: &Stage| Ok((stage.environment.name.value.clone(), of_stage(config, stage)?));
    stages(&Context::untraced(config, files), selection, &mut Findings::default())?
        .iter()
        .map(of)
        .collect()
}

pub fn of_stage(config: &Config, stage: &Stage) -> Result<Deliveries> {
    let [flux, flux_source, argocd] = std::array::from_fn(|_| vars::none());
    let mut shared = Delivery { flux, flux_source, argocd };
    let inherited = stage.environment.lineage.iter().flat_map(|one| &one.spec.delivery);
    for block in config.delivery.iter().chain(inherited) {
        shared.add(block, &stage.scope, false)?;
    }
    let mut manifests = FxHashMap::default();
    for (manifest, scope) in config.manifests.iter().zip(&stage.manifests) {
        let Ok(Some(scope)) = scope else { continue };
        for block in manifest.levels.iter().flat_map(|level| &level.delivery) {
            let own = manifests.entry(manifest.name.value.clone());
            own.or_insert_with(|| shared.clone()).add(block, scope, true)?;
        }
    }
    Ok(Deliveries { shared, manifests })
}
