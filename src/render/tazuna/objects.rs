//! What Tazuna does to objects between rendering and applying them.

use std::sync::Arc;

use super::Extras;
use crate::diagnostic::{Diagnostic, Rule};
use crate::kube::manifest::Resource;
use crate::yaml::{At, Text};

impl Extras {
    pub fn has_secret_vars(&self) -> bool {
        self.helmfile.as_ref().is_some_and(|helmfile| helmfile.has_secret_vars())
    }

    /// An object without a namespace gets `defaultNamespace`, and never its release's. Like a
    /// release's, that one is only assumed: it is dropped if the kind has cluster scope.
    pub fn place(
        &self,
        manifest: &At<Text>,
        resources: &mut [Resource],
        warnings: &mut Vec<Diagnostic>,
    ) {
        if resources.is_empty() {
            let message = format!("the manifest `{}` has no objects", manifest.value);
            warnings.push(
                Diagnostic::warning(Rule::TAZUNA_EMPTY_MANIFEST, manifest.origin, message)
                    .hint("check its `path`, or remove it"),
            );
        }
        let default = self.default_namespace.clone().map(Arc::new);
        let destination = default.as_ref().map_or("default", |namespace| namespace.as_str());
        for resource in resources {
            if let Some(release) = resource.lineage.release_namespace.take() {
                let lost = resource
                    .root
                    .get_mut("metadata")
                    .and_then(|metadata| metadata.remove("namespace"));
                if lost.is_some() && ![destination, "default"].contains(&release.as_str()) {
                    let warning = misplaced(&release);
                    warnings.extend((warnings.last() != Some(&warning)).then_some(warning));
                }
            }
            if resource.namespace().is_empty() {
                resource.lineage.release_namespace = default.clone();
            }
        }
    }
}

fn misplaced(release: &At<Text>) -> Diagnostic {
    let message =
        format!("objects of this release name no namespace, and do not go to `{}`", release.value);
    Diagnostic::warning(Rule::TAZUNA_RELEASE_NAMESPACE, release.origin, message)
        .note("as in Tazuna, a release's `namespace` only sets `.Release.Namespace`")
        .hint(format!("set `helmfile.defaultNamespace: {}` on the manifest", release.value))
}
