//! A manifest, with all that is needed to deliver it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::object;
use crate::index::{ApplySettings, DeletionPolicy, Index, ManifestEntry};
use crate::project::{Deliveries, Delivery};
use crate::tree::{Environment, File};
use crate::yaml::Text;

pub struct Unit<'a> {
    pub index: &'a Index,
    pub entry: &'a ManifestEntry,
    pub settings: ApplySettings,
    pub delivery: &'a Delivery,
    /// With none it has no directory, and so nothing can deliver it.
    pub files: Vec<&'a File>,
    /// The positions of those that it waits for. An empty one passes on its own.
    pub needs: BTreeSet<usize>,
    pub is_chosen: bool,
}

impl<'a> Unit<'a> {
    /// `chosen` are names that the project declares.
    pub fn all(
        Environment { index, files, .. }: &'a Environment,
        deliveries: &'a Deliveries,
        chosen: &[Text],
    ) -> Vec<Self> {
        let chosen: BTreeSet<&Text> = chosen.iter().collect();
        let unit = |entry: &'a ManifestEntry| {
            let declared = if entry.part_of.is_empty() { &entry.name } else { &entry.part_of };
            Self {
                index,
                entry,
                settings: index.apply_settings(entry),
                delivery: deliveries.of(declared),
                files: Vec::new(),
                needs: BTreeSet::new(),
                is_chosen: chosen.contains(declared),
            }
        };
        let mut units: Vec<Self> = index.manifests.iter().map(unit).collect();
        let positions: FxHashMap<&Text, usize> =
            index.manifests.iter().enumerate().map(|(at, entry)| (&entry.name, at)).collect();
        files.iter().for_each(|file| units[positions[&file.entry.manifest]].files.push(file));
        for at in 0..units.len() {
            let (mut pending, mut seen) = (vec![at], BTreeSet::new());
            while let Some(next) = pending.pop() {
                let named = index.manifests[next].depends_on.iter();
                let needs = named.filter_map(|name| positions.get(name).copied());
                pending.extend(needs.filter(|at| seen.insert(*at) && units[*at].files.is_empty()));
            }
            seen.retain(|need| !units[*need].files.is_empty());
            units[at].needs = seen;
        }
        units
    }

    pub fn is_printed(&self) -> bool {
        self.is_chosen && !self.files.is_empty()
    }

    /// The kind, namespace and name of the Flux object that it was expanded from.
    pub fn replaced(&self) -> Option<[&'a str; 3]> {
        self.entry.replaces.splitn(3, '/').collect::<Vec<_>>().try_into().ok()
    }

    pub fn default_name(&self) -> String {
        object::name(&[&self.index.project, &self.index.environment, &self.entry.name])
    }

    pub fn encrypted(&self) -> impl Iterator<Item = &'a File> {
        self.files.iter().copied().filter(|file| file.mac.is_some())
    }

    /// Its objects of namespaced kinds that name no namespace.
    pub fn homeless(&self) -> impl Iterator<Item = &'a File> {
        let is_homeless = |file: &&File| file.entry.path.split('/').nth(1) == Some("_default");
        self.files.iter().copied().filter(is_homeless)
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
