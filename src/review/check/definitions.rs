//! The custom kinds that each environment has.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::config::{Config, Selection};
use crate::inputs::Files;
use crate::kube::schema::{CustomKind, Scopes};
use crate::render::{Cluster, Progress, Request, render};
use crate::store::index::ObjectEntry;
use crate::store::tree::{Environment, File};
use crate::yaml::Text;

/// The custom kinds, by group and kind.
#[derive(Default)]
pub struct Definitions(FxHashMap<(Text, Text), Arc<CustomKind>>);

/// Compiled CRDs by the digest of their file, so that environments which share one compile it once.
type CompiledCrds = FxHashMap<Text, Option<Arc<CustomKind>>>;

impl Definitions {
    pub fn get(&self, entry: &ObjectEntry) -> Option<&CustomKind> {
        let [group, kind, ..] = entry.identity();
        (!self.0.is_empty()).then(|| self.0.get(&(group.into(), kind.into())))?.map(Arc::as_ref)
    }

    fn add(&mut self, kind: Arc<CustomKind>) {
        self.0.insert((kind.group.clone(), kind.kind.clone()), kind);
    }

    fn learn(&mut self, files: &[File], known: &mut CompiledCrds) {
        for file in files.iter().filter(|file| file.entry.kind == "CustomResourceDefinition") {
            let read = || file.object.as_ref().and_then(CustomKind::of).map(Arc::new);
            if let Some(kind) = known.entry(file.entry.sha256.clone()).or_insert_with(read) {
                self.add(kind.clone());
            }
        }
    }
}

/// A rendered CRD wins over one in `crds`, since it is about to replace that one.
pub fn of_each(
    environments: &[(&Environment, &Cluster)],
    (config, files): (&Config, &Files),
    selection: &Selection,
    progress: &dyn Progress,
) -> Vec<Definitions> {
    let built_in = Scopes::default();
    let is_custom =
        |file: &File| built_in.get(file.entry.identity()[0], &file.entry.kind).is_none();
    // A verdict must not depend on what else is selected, and any manifest may hold a CRD.
    let with_custom_kinds =
        environments.iter().map(|(one, _)| one).filter(|one| one.files.iter().any(is_custom));
    let names: Vec<String> =
        with_custom_kinds.map(|one| one.index.environment.to_string()).collect();
    let wholes = match selection.has_all_manifests() || names.is_empty() {
        true => Vec::new(),
        false => {
            let wider = Selection { environments: names, ..Selection::default() };
            render(config, files, Request::review(&wider, progress, Default::default()))
                .environments
        }
    };

    let mut known = CompiledCrds::default();
    let definitions = |(environment, cluster): &(&Environment, &Cluster)| {
        let mut definitions = Definitions::default();
        cluster.kinds.iter().for_each(|kind| definitions.add(kind.clone()));
        let whole =
            wholes.iter().find(|one| one.index.environment == environment.index.environment);
        definitions.learn(&whole.unwrap_or(environment).files, &mut known);
        definitions
    };
    environments.iter().map(definitions).collect()
}
