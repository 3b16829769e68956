//! An Application for each manifest, or for several that `delivery` gives one name.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::losses::{Loss, Losses};
use super::object::{at, at_mut, merged, node, text_at};
use super::patches::RESOURCE_POLICY;
use super::unit::{HELM_HOOK, Unit};
use super::{Deliverer, Request, applications};
use crate::diagnostic::{Diagnostic, Origin, Result, counted};
use crate::engines::argocd::appset::IN_CLUSTER_SERVER as IN_CLUSTER;
use crate::engines::argocd::{FINALIZER, SKIP_MARKER};
use crate::kube::manifest::Resource;
use crate::kube::schema::controllers::{self, Extent};
use crate::store::tree::Mac;
use crate::yaml::{Entry, Node};

const WAVE: &str = "argocd.argoproj.io/sync-wave";
const FLUX_MARKS: [&str; 3] = [
    "kustomize.toolkit.fluxcd.io/prune",
    "kustomize.toolkit.fluxcd.io/reconcile",
    "kustomize.toolkit.fluxcd.io/ssa",
];
/// The default of `reposerver.max.combined.directory.manifests.size`.
const MAX_DIRECTORY_BYTES: usize = 10_000_000;

pub fn applications<'a>(
    units: &'a [Unit<'a>],
    request: &Request,
    plugin: Option<&str>,
    losses: &mut Losses,
) -> Result<Vec<Deliverer<'a>>> {
    let waves = waves(units);
    let mut groups: Vec<(Deliverer, Vec<Node>, usize)> = Vec::new();
    let mut positions = FxHashMap::default();
    // An Application that lacked one of its sources would prune that one's objects.
    let wanted: FxHashSet<_> = units.iter().filter(|unit| unit.is_printed()).map(address).collect();
    let is_source = |unit: &Unit| !unit.files.is_empty() && wanted.contains(&address(unit));
    for (unit, wave) in units.iter().zip(waves).filter(|(unit, _)| is_source(unit)) {
        let within =
            |error: Diagnostic| error.within(&[&unit.index.environment], &[&unit.entry.name]);
        let mut object = application(unit, request, plugin).map_err(within)?;
        note_losses(unit, &object, losses);
        if request.handover && changes_way_of_applying(unit) {
            losses.note(Loss::ServerSide, unit);
        }
        let source = object.get_mut("spec").and_then(|spec| spec.remove("source"));
        let named = Resource::new(object.clone());
        let position = *positions.entry(address(unit)).or_insert(groups.len());
        if position == groups.len() {
            let cluster = cluster(&object);
            groups.push((Deliverer { object, units: Vec::new(), cluster }, Vec::new(), 0));
        }
        let (group, sources, last_wave) = &mut groups[position];
        if group.object != named.root {
            let message = format!(
                "`{}` and `{}` share {}, and differ in its settings",
                group.units[0].entry.name,
                unit.entry.name,
                named.describe()
            );
            return Err(Diagnostic::error(named.name_origin(), message)
                .hint("give them the same `apply` and `delivery`, or each a name of its own"));
        }
        group.units.push(unit);
        sources.extend(source);
        *last_wave = if unit.is_application() { 0 } else { wave.max(*last_wave) };
    }
    let finish = |(mut group, sources, wave): (Deliverer<'a>, Vec<Node>, usize)| {
        if let Some(spec) = group.object.get_mut("spec").and_then(Node::as_map_mut) {
            spec.push(match sources.as_slice() {
                [only] => Entry::new("source", only.clone()),
                _ => Entry::new("sources", Node::seq(sources.into(), Origin::UNKNOWN)),
            });
        }
        spare_what_helm_keeps(&mut group, losses);
        if wave > 0 {
            let ordered = node(json!({"metadata": {"annotations": {WAVE: wave.to_string()}}}));
            group.object = merged(&ordered, &group.object);
        }
        group
    };
    Ok(groups.into_iter().map(finish).collect())
}

/// Whether it takes over an Application by its name, without knowing how that one applies.
fn changes_way_of_applying(unit: &Unit) -> bool {
    let options = at(&unit.delivery.argocd, &["spec", "syncPolicy", "syncOptions"]);
    let mut options = options.map_or(&[][..], Node::items).iter();
    !matches!(unit.replaced(), Some(["Application", ..]))
        && at(&unit.delivery.argocd, &["metadata", "name"]).is_some()
        && !options.any(|option| option.text().starts_with("ServerSideApply="))
}

/// The namespace and the name of its Application.
fn address(unit: &Unit) -> [String; 2] {
    [("namespace", "argocd".to_owned()), ("name", unit.default_name())].map(|(field, default)| {
        match text_at(&unit.delivery.argocd, &["metadata", field]) {
            "" => default,
            given => given.to_owned(),
        }
    })
}

fn application(unit: &Unit, request: &Request, plugin: Option<&str>) -> Result<Node> {
    let (settings, environment) = (&unit.settings, &unit.index.environment);
    let given = |path: &[&str]| at(&unit.delivery.argocd, path).filter(|value| !value.is_null());
    let [url, revision] = request.source.argocd(environment)?;
    let has_own_plugin = given(&["spec", "source", "plugin"]).is_some();
    let plugin = match unit.encrypted().next().filter(|_| !has_own_plugin) {
        Some(first) if plugin.is_none() => {
            let count = counted(unit.encrypted().count(), "SOPS object");
            return Err(Diagnostic::error(first.origin, format!("Argo CD cannot decrypt {count}"))
                .note(format!("such as {}", first.entry.describe()))
                .hint("name with `--plugin` a config management plugin that does"));
        }
        encrypted => encrypted.and(plugin),
    };
    let is_named = given(&["spec", "destination", "name"]).is_some();
    if settings.kube_config.is_some()
        && !is_named
        && given(&["spec", "destination", "server"]).is_none()
    {
        let message = "`apply.kubeConfig` names another cluster, and Argo CD cannot read it";
        return Err(Diagnostic::error(Origin::UNKNOWN, message)
            .hint("give that cluster's `name` or `server` as `delivery.argocd.spec.destination`"));
    }
    let automated = json!({"prune": settings.prune == Some(true), "selfHeal": true});
    let retry = settings.retry_interval.as_ref().map(|pause| {
        let backoff = json!({"duration": pause, "factor": 1, "maxDuration": pause});
        json!({"limit": -1, "refresh": true, "backoff": backoff})
    });
    let [namespace, name] = address(unit);
    let generated = node(json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "finalizers": unit.cascades().then_some([FINALIZER]),
        },
        "spec": {
            "project": "default",
            "source": {
                "repoURL": url,
                "targetRevision": revision,
                "path": request.source.path(environment, &unit.entry.name),
                // Argo CD refuses a source that has both.
                "directory": (plugin.is_none() && !has_own_plugin).then(|| json!({"recurse": true})),
                "plugin": plugin.map(|name| json!({"name": name})),
            },
            "destination": {
                "server": (!is_named).then_some(IN_CLUSTER),
                "namespace": unit.without_namespace().next().map(|_| "default"),
            },
            "syncPolicy": {"automated": automated, "retry": retry},
        },
    }));
    let mut object = merged(&generated, &unit.delivery.argocd);
    if settings.suspend == Some(true) {
        object = merged(&object, &node(json!({"spec": {"syncPolicy": {"automated": null}}})));
    }
    let forbids_pruning = (settings.prune == Some(false)).then_some("Prune=false");
    let server_side = (!unit.is_application()).then_some("ServerSideApply=true");
    let options: Vec<_> = server_side.into_iter().chain(forbids_pruning).collect();
    object = with_options(&object, &options, &[]);
    if request.handover {
        object = without_deletion(object);
    }
    check(&object).map(|()| object)
}

/// The Application with sync options under its own, and others over them.
fn with_options(object: &Node, weaker: &[&str], stronger: &[&str]) -> Node {
    let own = at(object, &["spec", "syncPolicy", "syncOptions"]).map_or(&[][..], Node::items);
    let mut options: Vec<&str> = Vec::new();
    for option in weaker.iter().copied().chain(own.iter().map(Node::text)).chain(stronger.to_vec())
    {
        options.retain(|known| known.split('=').next() != option.split('=').next());
        options.push(option);
    }
    let options = Some(options).filter(|options| !options.is_empty());
    merged(object, &node(json!({"spec": {"syncPolicy": {"syncOptions": options}}})))
}

/// The Application without the finalizers that make its deletion cascade.
fn without_finalizer(mut object: Node) -> Node {
    if let Some(list) = at_mut(&mut object, &["metadata", "finalizers"]) {
        let others = list.items().iter().filter(|name| !name.text().starts_with(FINALIZER));
        let others = Node::seq(others.cloned().collect(), list.origin);
        *list = if others.is_void() { Node::null(list.origin) } else { others };
    }
    merged(&object, &node(json!({})))
}

fn check(object: &Node) -> Result<()> {
    controllers::check("Application", object, Extent::Whole)?;
    for (field, pair) in [("destination", ["name", "server"]), ("source", ["directory", "plugin"])]
    {
        let given: Vec<_> =
            pair.iter().filter_map(|key| at(object, &["spec", field, key])).collect();
        if given.len() != 1 {
            let [a, b] = pair;
            let origin = at(object, &["spec", field]).map_or(Origin::UNKNOWN, |map| map.origin);
            let message = format!("an Application's `{field}` needs one of `{a}` and `{b}`");
            return Err(Diagnostic::error(origin, message).hint("give exactly one of them"));
        }
    }
    Ok(())
}

fn cluster(object: &Node) -> String {
    let given = ["name", "server"].map(|key| text_at(object, &["spec", "destination", key]));
    given.concat().replace(IN_CLUSTER, "in-cluster")
}

/// For each unit, the length of the longest chain that it waits for.
fn waves(units: &[Unit]) -> Vec<usize> {
    let depths = crate::graph::depths(units.len(), |at| units[at].needs.iter().copied().collect());
    depths.expect("a render refuses a cycle")
}

/// Argo CD prunes an object despite Helm's `keep`, and no Application can mark single objects. So
/// one that has such an object prunes nothing by itself.
fn spare_what_helm_keeps(group: &mut Deliverer, losses: &mut Losses) {
    let Some(prune) = at_mut(&mut group.object, &["spec", "syncPolicy", "automated", "prune"])
    else {
        return;
    };
    if prune.text() == "true" {
        for unit in group.units.iter().filter(|unit| unit.objects().any(is_kept_by_helm_alone)) {
            *prune = Node::bool(false, prune.origin);
            losses.note(Loss::KeepPolicy, unit);
        }
    }
}

fn is_kept_by_helm_alone(object: &Resource) -> bool {
    let text = |key| object.annotation(key).map_or("", Node::text);
    let mut options = text("argocd.argoproj.io/sync-options").split(',').map(str::trim);
    text(RESOURCE_POLICY).trim().eq_ignore_ascii_case("keep")
        && !options.any(|option| matches!(option, "Prune=false" | "Prune=confirm"))
}

fn note_losses(unit: &Unit, object: &Node, losses: &mut Losses) {
    let settings = &unit.settings;
    let unmatched = [
        ("force", settings.force == Some(true) && !unit.is_application()),
        ("healthChecks", settings.health_checks.is_some()),
        ("healthCheckExprs", settings.health_check_exprs.is_some()),
        ("timeout", settings.timeout.is_some()),
        ("interval", settings.interval.is_some()),
        ("serviceAccountName", settings.service_account_name.is_some()),
        ("decryption", settings.decryption.is_some()),
    ];
    let is_directory = at(object, &["spec", "source", "directory"]).is_some();
    let bytes: usize = unit.files.iter().map(|file| file.text.len()).sum();
    let namespace = text_at(&unit.delivery.argocd, &["spec", "destination", "namespace"]);
    let others = [
        (Loss::HookEvents, !unit.is_application() && unit.has_mark(HELM_HOOK)),
        (Loss::ImageUpdater, applications::has_image_updater(unit.entry)),
        (Loss::FluxMarks, FLUX_MARKS.iter().any(|key| unit.has_mark(key))),
        (Loss::Order, !unit.needs.is_empty() && !unit.is_application()),
        (Loss::NoNamespace, unit.without_namespace().next().is_some() && namespace.is_empty()),
        (
            Loss::BrokenMac,
            unit.encrypted().any(|file| file.mac.is_some_and(|it| it != Mac::Intact)),
        ),
        (Loss::EncryptedFiles, unit.with_encrypted_files().next().is_some()),
        (Loss::TooLarge, is_directory && bytes > MAX_DIRECTORY_BYTES),
        (
            Loss::Skipped,
            is_directory && unit.files.iter().any(|one| one.text.contains(SKIP_MARKER)),
        ),
    ];
    let all =
        unmatched.map(|(field, is_set)| (Loss::Setting(field), is_set)).into_iter().chain(others);
    all.filter(|(_, applies)| *applies).for_each(|(loss, _)| losses.note(loss, unit));
}

/// An Application that deletes nothing. The options also hold for a manual sync or deletion.
fn without_deletion(mut application: Node) -> Node {
    if at(&application, &["spec", "syncPolicy", "automated"]).is_some() {
        let off = json!({"spec": {"syncPolicy": {"automated": {"prune": false}}}});
        application = merged(&application, &node(off));
    }
    let options = ["Prune=false", "Delete=false"];
    without_finalizer(with_options(&application, &[], &options))
}
