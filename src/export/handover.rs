//! The first step of a cut-over, after which no controller can delete anything.

use rustc_hash::FxHashSet;
use serde_json::json;

use super::object::{at, merged, node};
use super::unit::Unit;
use super::{Deliverer, argocd};
use crate::diagnostic::{Diagnostic, Result};
use crate::manifest::Resource;
use crate::tree::Environment;
use crate::yaml::Node;

/// A Kustomization that deletes neither what leaves its source nor, when it goes, what it applied.
/// `force` deletes too, as soon as an object that it takes over differs in an immutable field.
pub fn without_pruning(kustomization: &Node) -> Node {
    let spec = json!({"prune": false, "deletionPolicy": "Orphan", "force": null});
    merged(kustomization, &node(json!({"spec": spec})))
}

/// The same for an Application. The options also hold for a manual sync or deletion.
pub fn without_deletion(mut application: Node) -> Node {
    if at(&application, &["spec", "syncPolicy", "automated"]).is_some() {
        let off = json!({"spec": {"syncPolicy": {"automated": {"prune": false}}}});
        application = merged(&application, &node(off));
    }
    let own = at(&application, &["spec", "syncPolicy", "syncOptions"]).map_or(&[][..], Node::items);
    let unforced = own.iter().any(|option| option.text() == "Force=true").then_some("Force=false");
    let options: Vec<_> = ["Prune=false", "Delete=false"].into_iter().chain(unforced).collect();
    argocd::without_finalizer(argocd::with_options(&application, &[], &options))
}

/// The expanded Flux objects that no deliverer replaces, suspended: Flux uninstalls or prunes
/// nothing when such an object is deleted. Each is whole, so that resuming it is a way back.
pub fn retired(
    environment: &Environment,
    units: &[Unit],
    deliverers: &[Deliverer],
) -> Result<Vec<Node>> {
    let replaced: FxHashSet<String> =
        deliverers.iter().map(|one| Resource::new(one.object.clone()).describe()).collect();
    let chosen: FxHashSet<_> =
        units.iter().filter(|unit| unit.is_chosen).map(|unit| &unit.entry.name).collect();
    let suspend = |old: &Resource| {
        if old.is_encrypted() || !old.lineage.placeholders.is_empty() {
            let message =
                format!("{} has encrypted values, and so cannot be printed", old.describe());
            return Err(Diagnostic::error(old.name_origin(), message)
                .hint("give its variables plain values, or keep it as it is with `flux.keep`"));
        }
        let mut object = old.root.clone();
        if let Some(spec) = object.get_mut("spec").and_then(Node::as_map_mut) {
            // Not `merged`: a null among a release's values means something.
            spec.insert("suspend", node(json!(true)));
        }
        Ok(if old.kind() == "Kustomization" { without_pruning(&object) } else { object })
    };
    (environment.expanded.iter())
        .filter(|old| chosen.contains(&old.manifest) && !replaced.contains(&old.object.describe()))
        .map(|old| suspend(&old.object))
        .collect()
}
