//! Fields that change together.
//!
//! When kustomize adds one label or annotation to several maps of an object, they all hold the same
//! node, so a later write to one of them changes every one. Repositories depend on it without
//! knowing: an overlay's plain label rewrites the selector that a base's `commonLabels` added.

use crate::kube::manifest::Resource;
use crate::yaml::{Node, Scalar};

/// Gives each group of twins the value last written to one of them.
pub fn sync(resource: &mut Resource) {
    if resource.lineage.twins == 0 {
        return;
    }
    let mut written: Vec<(u16, Node)> = Vec::new();
    resource.root.map_scalars(|scalar, origin| {
        if scalar.twin_written {
            written
                .push((scalar.twin, Scalar { twin_written: false, ..scalar.clone() }.at(origin)));
        }
        None
    });
    if !written.is_empty() {
        let latest = |scalar: &Scalar, _| {
            written.iter().rfind(|(twin, _)| *twin == scalar.twin).map(|(_, node)| node.clone())
        };
        resource.root = resource.root.map_scalars(latest);
    }
}

/// From now on, each field of the object changes alone.
pub fn separate(resource: &mut Resource) {
    if std::mem::take(&mut resource.lineage.twins) > 0 {
        resource.root = separated(&resource.root);
    }
}

/// A copy that no longer changes with anything.
pub fn separated(node: &Node) -> Node {
    node.map_scalars(|scalar, origin| {
        (scalar.twin != 0)
            .then(|| Scalar::new(scalar.text.clone(), scalar.tag, scalar.style).at(origin))
    })
}
