//! What `export argocd` needs in order to give an Application its name and its policies again.

use super::application::Application;
use super::{flag, given};
use crate::diagnostic::Origin;
use crate::edit::init::project_file::{map, text};
use crate::publish::export::{FINALIZER, IN_CLUSTER};
use crate::sensitive::LAST_APPLIED;
use crate::yaml::Node;

/// `apply` and `delivery`, without what `export` would print anyway.
pub fn fields(application: &Application) -> Vec<(&'static str, Node)> {
    let none = || Node::null(Origin::UNKNOWN);
    let field = |holder: Option<&Node>, key: &str| {
        holder.and_then(|holder| holder.get(key)).cloned().unwrap_or_else(none)
    };
    let unless = |value: Node, default: &str| if value.text() == default { none() } else { value };
    let (metadata, spec) = (application.root.get("metadata"), application.root.get("spec"));

    let mut policy = application.spec("syncPolicy").cloned().unwrap_or_else(|| map([]));
    let automated = policy.remove("automated").filter(|automated| !automated.is_null());
    let is_on = |key: &str| automated.as_ref().is_some_and(|all| all.text_of(key) == "true");
    let (prunes, heals) = (is_on("prune"), is_on("selfHeal"));
    let automated = automated.as_ref().map(|all| {
        let heals = if heals { none() } else { flag(false) };
        let kept = ["allowEmpty", "enabled"].map(|key| (key, field(Some(all), key)));
        given(kept.into_iter().chain([("selfHeal", heals)]))
    });
    if let Some(fields) = policy.as_map_mut() {
        fields.retain(|entry| !entry.value.is_void());
        match automated {
            // A null keeps it manual.
            None => fields.insert("automated", none()),
            Some(automated) if automated.is_void() => {}
            Some(automated) => fields.insert("automated", automated),
        }
    }

    let finalizers = field(metadata, "finalizers");
    let cascades = finalizers.items().iter().any(|name| name.text().starts_with(FINALIZER));
    let is_usual = finalizers.items().iter().all(|name| name.text() == FINALIZER);
    let deletion = match (cascades, prunes) {
        (true, false) => "Delete",
        (false, true) => "Orphan",
        _ => "",
    };
    let apply = given([
        ("prune", if prunes { flag(true) } else { none() }),
        ("deletionPolicy", text(deletion)),
    ]);

    let mut annotations = field(metadata, "annotations");
    if let Some(all) = annotations.as_map_mut() {
        // A tree has no sources for the Image Updater to edit, or for these paths to name.
        let stale = [
            LAST_APPLIED,
            "argocd-image-updater.argoproj.io/",
            "argocd.argoproj.io/manifest-generate-paths",
            "argocd.argoproj.io/tracking-id",
        ];
        all.retain(|entry| !stale.iter().any(|start| entry.key.text.starts_with(start)));
    }
    let metadata = given([
        ("name", text(&application.name)),
        ("namespace", unless(field(metadata, "namespace"), "argocd")),
        ("labels", field(metadata, "labels")),
        ("annotations", annotations),
        ("finalizers", if is_usual { none() } else { finalizers }),
    ]);
    let destination = application.spec("destination");
    let destination = given([
        ("name", field(destination, "name")),
        ("server", unless(field(destination, "server"), IN_CLUSTER)),
        ("namespace", field(destination, "namespace")),
    ]);
    let kept =
        ["ignoreDifferences", "info", "revisionHistoryLimit"].map(|key| (key, field(spec, key)));
    let own = [
        ("project", unless(field(spec, "project"), "default")),
        ("destination", destination),
        ("syncPolicy", policy),
    ];
    let parts = given([("metadata", metadata), ("spec", given(own.into_iter().chain(kept)))]);
    let apply = (!apply.is_void()).then_some(("apply", apply));
    apply.into_iter().chain([("delivery", map([("argocd", parts)]))]).collect()
}
