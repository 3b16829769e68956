//! Which manifest comes after which.

use rustc_hash::FxHashMap;

use super::options::Mode;
use crate::diagnostic::{Result, error as refusal, listing};
use crate::store::index::ManifestEntry;
use crate::yaml::Text;

/// How far another manifest must have come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Ready,
    /// A Flux Kustomization may need what it emits in order to get ready, as a claim needs its
    /// release's Pod. So what it emits waits only for its writes.
    Written,
}

/// Manifests are known by their position in the index.
pub struct Graph {
    pub needs: Vec<Vec<(usize, Need)>>,
    /// Each manifest is deeper than all that it comes after. Writes go in this order.
    pub depths: Vec<usize>,
    /// The manifests, sorted by depth.
    pub order: Vec<usize>,
    /// For each manifest, whether a `dependsOn` names it.
    pub has_dependents: Vec<bool>,
    is_a_sequence: bool,
}

/// The manifest's name, and those of the groups that stand for it in a `dependsOn` or a `-m`.
pub fn names(manifest: &ManifestEntry) -> impl Iterator<Item = &Text> {
    [&manifest.name, &manifest.parallel, &manifest.part_of]
        .into_iter()
        .filter(|name| !name.is_empty())
}

impl Graph {
    /// With no `dependsOn` anywhere, manifests go one at a time as declared, except for the children
    /// of a `parallel`. A one-off run takes that as a dependency, and a reconciler only as an order.
    pub fn new(manifests: &[ManifestEntry], mode: Mode) -> Result<Self> {
        let is_a_sequence = manifests.iter().all(|manifest| manifest.depends_on.is_empty());
        let mut needs = if is_a_sequence { as_declared(manifests) } else { as_named(manifests) };
        let depths = depths(manifests, &needs)?;
        let mut order: Vec<usize> = (0..manifests.len()).collect();
        order.sort_by_key(|at| depths[*at]);
        let mut has_dependents = vec![false; manifests.len()];
        if !is_a_sequence {
            needs.iter().flatten().for_each(|(other, _)| has_dependents[*other] = true);
        } else if mode == Mode::Continuous {
            needs.iter_mut().for_each(Vec::clear);
        }
        Ok(Self { needs, depths, order, has_dependents, is_a_sequence })
    }

    /// All that the manifest comes after, however indirectly, each with whether a `dependsOn` says so.
    pub fn ancestors(&self, manifest: usize) -> Vec<(usize, bool)> {
        let mut is_reached = vec![false; self.depths.len()];
        is_reached[manifest] = true;
        for &at in self.order.iter().rev() {
            is_reached[at] |= self.is_a_sequence && self.depths[at] < self.depths[manifest];
            if is_reached[at] {
                self.needs[at].iter().for_each(|(other, _)| is_reached[*other] = true);
            }
        }
        let reached = (0..is_reached.len()).filter(|at| is_reached[*at] && *at != manifest);
        reached.map(|at| (at, !self.is_a_sequence)).collect()
    }
}

fn as_declared(manifests: &[ManifestEntry]) -> Vec<Vec<(usize, Need)>> {
    let (mut needs, mut last) = (Vec::new(), 0..0);
    for group in manifests.chunk_by(|a, b| !a.parallel.is_empty() && a.parallel == b.parallel) {
        needs.extend(group.iter().map(|_| last.clone().map(|at| (at, Need::Ready)).collect()));
        last = last.end..needs.len();
    }
    needs
}

fn as_named(manifests: &[ManifestEntry]) -> Vec<Vec<(usize, Need)>> {
    let mut named: FxHashMap<&Text, Vec<usize>> = FxHashMap::default();
    for (at, manifest) in manifests.iter().enumerate() {
        names(manifest).for_each(|name| named.entry(name).or_default().push(at));
    }
    let emitter = |at: &usize| named.get(&manifests[*at].emitted_by)?.first().copied();
    let needs = |at: usize| {
        let emitters: Vec<usize> =
            std::iter::successors(emitter(&at), emitter).take(manifests.len()).collect();
        let others = manifests[at].depends_on.iter().filter_map(|name| named.get(name)).flatten();
        let need = |other| if emitters.contains(other) { Need::Written } else { Need::Ready };
        others.filter(|other| **other != at).map(|other| (*other, need(other))).collect()
    };
    (0..manifests.len()).map(needs).collect()
}

fn depths(manifests: &[ManifestEntry], needs: &[Vec<(usize, Need)>]) -> Result<Vec<usize>> {
    let needs = |at: usize| needs[at].iter().map(|(other, _)| *other).collect();
    crate::graph::depths(manifests.len(), needs).map_err(|(mut cycle, _)| {
        cycle.sort_unstable();
        let names = listing(cycle.iter().map(|at| &manifests[*at].name), 10);
        refusal(format!("`dependsOn` forms a cycle among {names}")).hint("remove one of the links")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest(name: &str, parallel: &str, needs: &[&str]) -> ManifestEntry {
        let depends_on = needs.iter().map(|name| (*name).into()).collect();
        let (name, parallel) = (name.into(), parallel.into());
        ManifestEntry { name, parallel, depends_on, ..ManifestEntry::default() }
    }

    #[test]
    fn one_depends_on_ends_the_order_of_declaration() {
        let mut all =
            [("a", ""), ("b", "g"), ("c", "g"), ("d", "")].map(|(a, b)| manifest(a, b, &[]));
        let [once, continuous] =
            [Mode::Once, Mode::Continuous].map(|mode| Graph::new(&all, mode).unwrap());
        assert_eq!(once.needs[3], [(1, Need::Ready), (2, Need::Ready)]);
        assert_eq!((&continuous.depths[..], continuous.needs[3].len()), (&[0, 1, 1, 2][..], 0));
        assert_eq!(continuous.ancestors(2), [(0, false)]);

        all[0] = ManifestEntry { emitted_by: "c".into(), ..manifest("a", "", &["g"]) };
        let graph = Graph::new(&all, Mode::Continuous).unwrap();
        assert_eq!(graph.depths, [1, 0, 0, 0]);
        assert_eq!(graph.needs[0], [(1, Need::Ready), (2, Need::Written)]);
        all[1] = manifest("b", "g", &["a"]);
        let error = Graph::new(&all, Mode::Once).err().unwrap();
        assert_eq!(error.message(), "`dependsOn` forms a cycle among `a`, `b`");
    }
}
