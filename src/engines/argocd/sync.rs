//! What an Application says of syncing, as the settings of a manifest and its entry in the index.

use serde_json::{Value as Json, json};

use super::application::Application;
use super::appset::FINALIZER;
use super::member::Declared;
use crate::diagnostic::Result;
use crate::inputs::remote::without_credentials;
use crate::kube::manifest::Resource;
use crate::kube::transform::metadata;
use crate::sensitive::LAST_APPLIED;
use crate::store::index::{ApplySettings, DeletionPolicy};
use crate::yaml::{self, At, Node};

const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const WAVE: &str = "argocd.argoproj.io/sync-wave";
/// Every cluster has these.
const BUILT_IN: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// `parent` is the Application that emits it. A root has none, and nothing deletes it.
pub fn settings(declared: &Declared, parent: Option<&Application>) -> ApplySettings {
    let Declared { application, object, set, .. } = declared;
    let finalizers = object.metadata("finalizers").map_or(&[][..], Node::items);
    let has_option = |option: &str| {
        let own = object.annotation(SYNC_OPTIONS).map_or("", Node::text);
        own.split(',').any(|own| own.trim() == option)
    };
    let is_deleted = match set {
        Some(set) => {
            let policy = set.root.get("spec").and_then(|spec| spec.get("syncPolicy"));
            !matches!(
                policy.map(|it| it.text_of("applicationsSync")),
                Some("create-only" | "create-update")
            )
        }
        None => parent.is_some_and(Application::prunes) && !has_option("Prune=false"),
    };
    let cascades = is_deleted
        && finalizers.iter().any(|name| name.text().starts_with(FINALIZER))
        && application.sync_option("Delete=false").is_none();
    ApplySettings {
        prune: match application.sync_option("Prune=false") {
            Some(_) => Some(false),
            None => application.prunes().then_some(true),
        },
        deletion_policy: Some(if cascades {
            DeletionPolicy::Delete
        } else {
            DeletionPolicy::Orphan
        }),
        force: application.sync_option("Force=true").map(|_| true),
        force_conflicts: Some(true),
        ..ApplySettings::default()
    }
}

/// The wave in which its parent applies it.
pub fn wave(object: &Resource) -> Option<i64> {
    object.annotation(WAVE)?.text().trim().parse().ok()
}

/// The Namespace of `CreateNamespace=true`. Argo CD never deletes it, and its marks say so.
pub fn namespace(application: &Application, home: &str) -> Result<Option<Resource>> {
    let (name, managed) =
        (application.namespace(), &application.spec.sync_policy.managed_namespace_metadata);
    let is_there = name.value == home || BUILT_IN.contains(&name.as_str());
    let option = application.sync_option("CreateNamespace=true");
    let Some(option) = option.filter(|_| !name.is_empty() && (managed.is_some() || !is_there))
    else {
        return Ok(None);
    };
    let fields = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name.value}});
    let mut root = yaml::json::from_value(&fields, name.origin);
    let kept = At::new("Prune=false,Delete=false".into(), option.origin);
    for (field, pairs) in
        managed.iter().flat_map(|it| [("labels", &it.labels), ("annotations", &it.annotations)])
    {
        pairs.iter().try_for_each(|(key, value)| metadata::add(&mut root, field, key, value))?;
    }
    metadata::add(&mut root, "annotations", SYNC_OPTIONS, &kept)?;
    Ok(Some(Resource::new(root)))
}

/// The Application for the index. The options of its sources are left out, since the objects show
/// their effect, and values may be secret.
pub fn record(Declared { application, object, set, .. }: &Declared) -> Json {
    let plain = |node: &Node| -> Json {
        serde_json::from_str(&yaml::json::to_string(node, Default::default())).unwrap_or_default()
    };
    let fields = |holder: Option<&Node>, is_kept: &dyn Fn(&str) -> bool| -> Json {
        let all = holder.map_or(&[][..], Node::entries).iter();
        let kept = all.filter(|entry| is_kept(&entry.key.text) && !entry.value.is_null());
        Json::Object(kept.map(|entry| (entry.key.text.to_string(), plain(&entry.value))).collect())
    };
    let mut metadata = object.root.get("metadata").cloned();
    metadata
        .iter_mut()
        .flat_map(|it| it.get_mut("annotations"))
        .for_each(|it| drop(it.remove(LAST_APPLIED)));
    let source = |source: &yaml::Kept<super::spec::SourceSpec>| {
        let mut own = fields(Some(&source.node), &|key| {
            ["path", "chart", "targetRevision", "ref"].contains(&key)
        });
        own["repoURL"] = without_credentials(&source.url).as_str().into();
        own
    };
    let mut record = json!({
        "metadata": fields(metadata.as_ref(), &|key| ["labels", "annotations", "finalizers"].contains(&key)),
        "spec": fields(object.root.get("spec"), &|key| !key.starts_with("source")),
        "sources": Vec::from_iter(application.sources.iter().map(source)),
    });
    if let Some(hydrator) = object.root.get("spec").and_then(|spec| spec.get("sourceHydrator")) {
        record["hydrator"] = fields(Some(hydrator), &|key| key != "drySource");
        if let Some(Json::String(url)) = record.pointer_mut("/hydrator/syncSource/repoURL") {
            *url = without_credentials(url).to_string();
        }
    }
    if let Some(set) = set {
        let policies =
            ["syncPolicy", "strategy", "ignoreApplicationDifferences", "preservedFields"];
        record["set"] = fields(set.root.get("spec"), &|key| policies.contains(&key));
        record["set"]["name"] = set.name().into();
    }
    record
}
