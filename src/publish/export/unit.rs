//! A manifest, with all that is needed to deliver it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{applications, object};
use crate::config::vars::merge;
use crate::kube::manifest::Resource;
use crate::render::{Deliveries, Delivery};
use crate::store::index::{ApplySettings, DeletionPolicy, Index, ManifestEntry};
use crate::store::secrets::{self, Enclosed};
use crate::store::tree::{Environment, File};
use crate::yaml::{Node, Text};

pub const HELM_HOOK: &str = "helm.sh/hook";
/// Flux's default is the whole `interval`, which is often hours.
const EARLY_RETRY: &str = "1m";

pub struct Unit<'a> {
    pub index: &'a Index,
    pub entry: &'a ManifestEntry,
    pub settings: ApplySettings,
    pub delivery: Delivery,
    /// A unit with no files has no directory, so nothing can deliver it.
    pub files: Vec<&'a File>,
    /// The positions of those that it waits for. An empty one passes on its own.
    pub needs: BTreeSet<usize>,
    pub is_chosen: bool,
}

impl<'a> Unit<'a> {
    /// The units of an environment. Without `chosen`, all of them are chosen.
    pub fn all(
        Environment { index, files, .. }: &'a Environment,
        deliveries: &'a Deliveries,
        chosen: Option<&FxHashSet<Text>>,
    ) -> Vec<Self> {
        let unit = |entry: &'a ManifestEntry| {
            let declared = if entry.part_of.is_empty() { &entry.name } else { &entry.part_of };
            let mut delivery = deliveries.of(declared).clone();
            if let Some(own) = applications::delivery(entry) {
                delivery.argocd = merge(&own, &delivery.argocd);
            }
            Self {
                index,
                entry,
                settings: index.apply_settings(entry),
                delivery,
                files: Vec::new(),
                needs: BTreeSet::new(),
                is_chosen: chosen.is_none_or(|chosen| chosen.contains(&entry.name)),
            }
        };
        let mut units: Vec<Self> = index.manifests.iter().map(unit).collect();
        let positions: FxHashMap<&Text, usize> =
            index.manifests.iter().enumerate().map(|(at, entry)| (&entry.name, at)).collect();
        files.iter().for_each(|file| units[positions[&file.entry.manifest]].files.push(file));

        // In a `dependsOn`, the name of a `flux` manifest stands for all its parts.
        let mut named: FxHashMap<&Text, Vec<usize>> = FxHashMap::default();
        for (at, entry) in index.manifests.iter().enumerate() {
            for name in [&entry.name, &entry.part_of] {
                named.entry(name).or_default().push(at);
            }
        }
        let listed = |entry: &ManifestEntry| {
            entry.depends_on.iter().filter_map(|name| named.get(name)).flatten().copied().collect()
        };
        let mut direct: Vec<Vec<usize>> = index.manifests.iter().map(listed).collect();
        // A Kustomization's health may hang on what it emits, as a volume's does on a release's
        // pod. Neither would ever be ready if that waited for it, so the two start together.
        for (at, entry) in index.manifests.iter().enumerate() {
            let Some(&emitter) = positions.get(&entry.emitted_by) else { continue };
            if units[emitter].awaits_health() {
                let inherited = direct[emitter].clone();
                direct[at].retain(|need| *need != emitter);
                direct[at].extend(inherited);
                let retry = &mut units[at].settings.retry_interval;
                *retry = retry.take().or(Text::from(EARLY_RETRY).try_into().ok());
            }
        }
        for at in 0..units.len() {
            let (mut pending, mut seen) = (vec![at], BTreeSet::new());
            while let Some(next) = pending.pop() {
                let needs = direct[next].iter().copied();
                pending.extend(needs.filter(|at| seen.insert(*at) && units[*at].files.is_empty()));
            }
            seen.retain(|need| !units[*need].files.is_empty());
            units[at].needs = seen;
        }
        units
    }

    fn awaits_health(&self) -> bool {
        let ApplySettings { wait, health_checks, .. } = &self.settings;
        !self.files.is_empty() && (*wait == Some(true) || health_checks.is_some())
    }

    pub fn objects(&self) -> impl Iterator<Item = &'a Resource> {
        self.files.iter().copied().filter_map(|file| file.object.as_ref())
    }

    /// Whether one of its objects has this label or annotation.
    pub fn has_mark(&self, key: &str) -> bool {
        let fields = |object: &'a Resource| ["labels", "annotations"].map(|it| object.metadata(it));
        self.objects().flat_map(fields).flatten().any(|marks| marks.get(key).is_some())
    }

    pub fn is_printed(&self) -> bool {
        self.is_chosen && !self.files.is_empty()
    }

    /// The kind, namespace and name of the Flux object that it was expanded from.
    pub fn replaced(&self) -> Option<[&'a str; 3]> {
        self.entry.replaces.splitn(3, '/').collect::<Vec<_>>().try_into().ok()
    }

    pub fn is_application(&self) -> bool {
        self.entry.application.is_some()
    }

    pub fn default_name(&self) -> String {
        object::name(&[&self.index.project, &self.index.environment, &self.entry.name])
    }

    pub fn encrypted(&self) -> impl Iterator<Item = &'a File> {
        self.files.iter().copied().filter(|file| file.mac.is_some() || enclosed(file).is_some())
    }

    /// The Secrets that hold encrypted files, as a `secretGenerator` makes them.
    pub fn with_encrypted_files(&self) -> impl Iterator<Item = (&'a File, Enclosed)> {
        self.files.iter().filter_map(|file| Some((*file, enclosed(file)?)))
    }

    /// The objects of namespaced kinds that name no namespace.
    pub fn without_namespace(&self) -> impl Iterator<Item = &'a File> {
        let has_none = |file: &&File| file.entry.path.split('/').nth(1) == Some("_default");
        self.files.iter().copied().filter(has_none)
    }

    /// Whether its objects go when the object that delivers them does.
    pub fn cascades(&self) -> bool {
        match self.settings.deletion_policy.unwrap_or_default() {
            DeletionPolicy::MirrorPrune => self.settings.prune == Some(true),
            DeletionPolicy::Delete | DeletionPolicy::WaitForTermination => true,
            DeletionPolicy::Orphan => false,
        }
    }
}

fn enclosed(file: &File) -> Option<Enclosed> {
    secrets::enclosed(&file.object.as_ref().filter(|object| object.is_secret())?.root)
}

/// An object that delivers some of an environment.
pub struct Deliverer<'a> {
    pub object: Node,
    pub units: Vec<&'a Unit<'a>>,
    /// This is equal for two objects that deliver to the same cluster.
    pub cluster: String,
}
