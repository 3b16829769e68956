//! What is written before what.

use rustc_hash::FxHashSet;

use super::refusal;
use crate::cluster::ApiResource;
use crate::diagnostic::{Result, listing};
use crate::index::ManifestEntry;
use crate::schema::Scopes;
use crate::yaml::Text;

/// A place in a layer. The manifests of a layer pass through these together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Namespaces and CustomResourceDefinitions.
    Foundations,
    /// The nth hook of each manifest.
    HookBefore(usize),
    /// What admission looks up: accounts, roles, classes and quotas.
    Prerequisites,
    /// What a Pod needs in order to start.
    Configuration,
    Workloads,
    ApiServices,
    CustomResources,
    /// Last, since a webhook that has not started would refuse the rest.
    Admission,
    HookAfter(usize),
}

pub fn is_namespace(resource: &ApiResource) -> bool {
    (resource.group(), resource.kind()) == ("", "Namespace")
}

pub fn is_crd(resource: &ApiResource) -> bool {
    (resource.group(), resource.kind()) == ("apiextensions.k8s.io", "CustomResourceDefinition")
}

/// Whether deleting one destroys what no source can bring back.
pub fn holds_data(resource: &ApiResource) -> bool {
    let is_claim = (resource.group(), resource.kind()) == ("", "PersistentVolumeClaim");
    is_claim || is_namespace(resource) || is_crd(resource)
}

pub fn stage(resource: &ApiResource) -> Stage {
    let (group, kind) = (resource.group(), resource.kind());
    match kind {
        _ if is_namespace(resource) || is_crd(resource) => Stage::Foundations,
        _ if group == "admissionregistration.k8s.io" => Stage::Admission,
        _ if kind.ends_with("Class") => Stage::Prerequisites,
        _ if Scopes::default().get(group, kind).is_none() => Stage::CustomResources,
        "APIService" => Stage::ApiServices,
        "ServiceAccount" | "Role" | "ClusterRole" | "ResourceQuota" | "LimitRange" => {
            Stage::Prerequisites
        }
        "RoleBinding"
        | "ClusterRoleBinding"
        | "ConfigMap"
        | "Secret"
        | "Service"
        | "NetworkPolicy"
        | "PersistentVolume"
        | "PersistentVolumeClaim" => Stage::Configuration,
        _ => Stage::Workloads,
    }
}

/// Its own name, and those of the groups that stand for it in a `dependsOn` or a `-m`.
pub fn names(manifest: &ManifestEntry) -> impl Iterator<Item = &Text> {
    [&manifest.name, &manifest.parallel, &manifest.part_of]
        .into_iter()
        .filter(|name| !name.is_empty())
}

pub fn depends_on(manifest: &ManifestEntry, other: &ManifestEntry) -> bool {
    manifest.name != other.name && names(other).any(|name| manifest.depends_on.contains(name))
}

/// The layer of each manifest. With no `dependsOn` anywhere, they go one at a time as declared,
/// except for the children of a `parallel`. With any, each goes as early as it can.
pub fn layers(manifests: &[ManifestEntry]) -> Result<Vec<usize>> {
    if is_a_sequence(manifests) {
        let groups = manifests.chunk_by(|a, b| !a.parallel.is_empty() && a.parallel == b.parallel);
        return Ok(groups.enumerate().flat_map(|(at, group)| vec![at; group.len()]).collect());
    }
    let needs = |manifest: &ManifestEntry| -> Vec<usize> {
        (0..manifests.len()).filter(|at| depends_on(manifest, &manifests[*at])).collect()
    };
    let needs: Vec<Vec<usize>> = manifests.iter().map(needs).collect();
    let mut layers = vec![None; manifests.len()];
    let mut left: Vec<usize> = (0..manifests.len()).collect();
    for layer in 0.. {
        let (free, blocked): (Vec<_>, Vec<_>) =
            left.iter().partition(|at| needs[**at].iter().all(|need| layers[*need].is_some()));
        if free.is_empty() {
            break;
        }
        free.into_iter().for_each(|at: usize| layers[at] = Some(layer));
        left = blocked;
    }
    layers.into_iter().collect::<Option<_>>().ok_or_else(|| {
        let names = listing(left.iter().map(|at| &manifests[*at].name), 10);
        refusal(format!("`dependsOn` forms a cycle among {names}")).hint("remove one of the links")
    })
}

fn is_a_sequence(manifests: &[ManifestEntry]) -> bool {
    manifests.iter().all(|manifest| manifest.depends_on.is_empty())
}

/// For each manifest, whether it is one of `leaders` or must come after one, however indirectly.
pub fn followers(manifests: &[ManifestEntry], layers: &[usize], leaders: &[usize]) -> Vec<bool> {
    let is_a_sequence = is_a_sequence(manifests);
    let mut follows: Vec<_> = (0..manifests.len()).map(|at| leaders.contains(&at)).collect();
    let mut pending = leaders.to_vec();
    while let Some(leader) = pending.pop() {
        for (at, manifest) in manifests.iter().enumerate() {
            let is_next = || match is_a_sequence {
                true => layers[at] > layers[leader],
                false => depends_on(manifest, &manifests[leader]),
            };
            if !follows[at] && is_next() {
                follows[at] = true;
                pending.push(at);
            }
        }
    }
    follows
}

/// The layer at whose end a manifest must be healthy. A Flux Kustomization may need what it emits for
/// that, as a claim needs its release's pod, so it has until another manifest depends on it. `all`
/// have their layers, and are in that order.
pub fn healthy_by(
    (manifest, own): (&ManifestEntry, usize),
    all: &[(&ManifestEntry, usize)],
) -> usize {
    let (mut family, mut layers) = (FxHashSet::from_iter([&manifest.name]), vec![own]);
    for (other, layer) in all.iter().filter(|(_, layer)| *layer > own) {
        if family.contains(&other.emitted_by) {
            family.insert(&other.name);
            layers.push(*layer);
        } else if depends_on(other, manifest) {
            layers.retain(|earlier| earlier < layer);
            break;
        }
    }
    layers.pop().unwrap_or(own)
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
    fn one_depends_on_turns_a_sequence_into_layers() {
        let mut all =
            [("a", ""), ("b", "g"), ("c", "g"), ("d", "")].map(|(a, b)| manifest(a, b, &[]));
        assert_eq!(layers(&all).unwrap(), [0, 1, 1, 2]);
        assert_eq!(followers(&all, &[0, 1, 1, 2], &[1]), [false, true, false, true]);
        all[0] = manifest("a", "", &["g"]);
        assert_eq!(layers(&all).unwrap(), [1, 0, 0, 0]);
        assert_eq!(followers(&all, &[1, 0, 0, 0], &[1]), [true, true, false, false]);
        all[1] = manifest("b", "g", &["a"]);
        assert_eq!(layers(&all).unwrap_err().message(), "`dependsOn` forms a cycle among `a`, `b`");
    }
}
