//! Settles the namespaces of a manifest's objects, once its overlays have run.
//!
//! A default is only assumed: it is dropped if the object's kind turns out to have cluster scope.

use std::sync::Arc;

use crate::config::Source;
use crate::diagnostic::{Diagnostic, Rule};
use crate::kube::manifest::Resource;
use crate::kube::schema::{Scope, Scopes};
use crate::yaml::{At, Text};

/// Gives `defaultNamespace` to the objects that name no namespace.
pub fn assume_default(source: &Source, resources: &mut [Resource]) -> Vec<Diagnostic> {
    let (default, mut warnings) = (source.default_namespace.clone().map(Arc::new), Vec::new());
    let destination = default.as_ref().map_or("default", |namespace| namespace.as_str());
    for resource in resources {
        let ignored =
            resource.lineage.release_namespace.take_if(|_| source.ignores_release_namespace);
        if let Some(release) = ignored {
            let metadata = resource.root.get_mut("metadata");
            let lost = metadata.and_then(|metadata| metadata.remove("namespace"));
            if lost.is_some() && ![destination, "default"].contains(&release.as_str()) {
                warnings.push(misplaced(&release));
            }
        }
        if default.is_some() && resource.namespace().is_empty() {
            resource.lineage.release_namespace = default.clone();
        }
    }
    warnings.dedup();
    warnings
}

fn misplaced(release: &At<Text>) -> Diagnostic {
    let message =
        format!("objects of this release name no namespace, and do not go to `{}`", release.value);
    Diagnostic::warning(Rule::TAZUNA_RELEASE_NAMESPACE, release.origin, message)
        .note("as in Tazuna, a release's `namespace` only sets `.Release.Namespace`")
        .hint(format!("set `helmfile.defaultNamespace: {}` on the manifest", release.value))
}

/// kustomize gives a `targetNamespace` to every kind that it does not know. Here the kind's
/// definition has the last word, as it has over a release's namespace.
pub fn assume_target(namespace: &At<Text>, resources: &mut [Resource], scopes: &Scopes) {
    let namespace = Arc::new(namespace.clone());
    for resource in resources.iter_mut().filter(|it| namespace.value == it.namespace()) {
        if scopes.get(resource.group(), resource.kind()) != Some(Scope::Namespaced) {
            resource.lineage.release_namespace = Some(namespace.clone());
        }
    }
}
