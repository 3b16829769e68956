//! A manifest that stands for an Application is delivered by that same Application.

use serde_json::{Value as Json, json};

use super::object::node;
use crate::store::index::ManifestEntry;
use crate::yaml::Node;

const IMAGE_UPDATER: &str = "argocd-image-updater.argoproj.io/";
/// These annotations are about the old sources, or the old parent.
const STALE: [&str; 3] =
    [IMAGE_UPDATER, "argocd.argoproj.io/manifest-generate-paths", "argocd.argoproj.io/tracking-id"];

/// The Application less its sources, as a `delivery` that undoes each default of `export`.
pub fn delivery(entry: &ManifestEntry) -> Option<Node> {
    let application = entry.application.as_ref()?;
    let (namespace, name) = entry.replaces.strip_prefix("Application/")?.split_once('/')?;
    let (mut metadata, mut spec) = (application["metadata"].clone(), application["spec"].clone());
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Json::as_object_mut) {
        annotations.retain(|key, _| !STALE.iter().any(|start| key.starts_with(start)));
        if annotations.is_empty() {
            metadata["annotations"] = Json::Null;
        }
    }
    (metadata["name"], metadata["namespace"]) = (json!(name), json!(namespace));
    // Indexing adds a null, which removes the default.
    let _ = &mut metadata["finalizers"];
    if let Some(automated) = spec["syncPolicy"]["automated"].as_object_mut() {
        automated.entry("selfHeal").or_insert(Json::Null);
    }
    Some(node(json!({"metadata": metadata, "spec": spec})))
}

pub fn has_image_updater(entry: &ManifestEntry) -> bool {
    let annotations =
        entry.application.as_ref().and_then(|it| it["metadata"]["annotations"].as_object());
    annotations.is_some_and(|all| all.keys().any(|key| key.starts_with(IMAGE_UPDATER)))
}
