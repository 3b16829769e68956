//! A source for each environment, and a Kustomization for each manifest.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::losses::{Loss, Losses};
use super::object::{self, at, keep_items, merged, node, text_at};
use super::unit::Unit;
use super::{Deliverer, Request, handover};
use crate::diagnostic::{Diagnostic, Result};
use crate::index::Index;
use crate::manifest::Resource;
use crate::project::Delivery;
use crate::schema::controllers::{self, Extent};
use crate::yaml::Node;

const NAMESPACE: &str = "flux-system";

/// A Job cannot be changed, so Flux must replace it; and it would create again, for ever, one that
/// a TTL has removed.
const HOOK_PATCH: &str = "\
apiVersion: batch/v1
kind: Job
metadata:
  name: hook
  annotations:
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  ttlSecondsAfterFinished: null
";
const NAMESPACE_PATCH: &str = "- {op: add, path: /metadata/namespace, value: default}\n";

/// The source, unless Flux has it or nothing reads it, and the Kustomizations.
pub fn objects<'a>(
    index: &Index,
    shared: &Delivery,
    units: &'a [Unit<'a>],
    request: &Request,
    losses: &mut Losses,
) -> Result<(Option<Node>, Vec<Deliverer<'a>>)> {
    let source = source(index, shared, request)?;
    let identities: Vec<Resource> = units.iter().map(identity).collect();
    let (mut deliverers, mut is_read) = (Vec::new(), false);
    for (unit, own) in units.iter().zip(&identities).filter(|(unit, _)| unit.is_printed()) {
        let mut spec = settings(unit, losses);
        let path = request.source.path(&index.environment, &unit.entry.name);
        spec["path"] = format!("./{path}").into();
        spec["sourceRef"] = reference(&source, own);
        spec["sourceRef"]["kind"] = source.kind().into();
        if !unit.needs.is_empty() {
            let needs = unit.needs.iter().map(|need| reference(&identities[*need], own));
            spec["dependsOn"] = needs.collect();
        }
        spec["patches"] = patches(unit, losses).into();

        let generated = merged(&own.root, &node(json!({"spec": spec})));
        let mut delivery = unit.delivery.flux.clone();
        for path in [["spec", "patches"], ["spec", "dependsOn"]] {
            keep_items(&mut delivery, &path, at(&generated, &path).map_or(&[], Node::items));
        }
        let mut object = merged(&generated, &delivery);
        if request.handover {
            object = handover::without_pruning(&object);
        }
        let within = |error: Diagnostic| error.within(&[&index.environment], &[&unit.entry.name]);
        check(&object).map_err(within)?;
        if unit.encrypted().next().is_some()
            && at(&object, &["spec", "decryption", "secretRef"]).is_none()
        {
            losses.note(Loss::NoKeys, unit);
        }
        is_read |= text_at(&object, &["spec", "sourceRef", "name"]) == source.name();
        let cluster = ["secretRef", "configMapRef"]
            .map(|holder| text_at(&object, &["spec", "kubeConfig", holder, "name"]))
            .concat();
        deliverers.push(Deliverer { object, units: vec![unit], cluster });
    }
    Ok(((is_read && request.source.existing().is_none()).then_some(source.root), deliverers))
}

fn source(index: &Index, shared: &Delivery, request: &Request) -> Result<Resource> {
    let home = [
        text_at(&shared.flux, &["metadata", "namespace"]),
        index.apply.namespace.as_deref().unwrap_or_default(),
    ];
    let home = home.into_iter().find(|namespace| !namespace.is_empty()).unwrap_or(NAMESPACE);
    let (kind, name) = (request.source.flux_kind(), [&*index.project, &index.environment]);
    let mut object = json!({
        "apiVersion": "source.toolkit.fluxcd.io/v1",
        "kind": kind,
        "metadata": {"name": object::name(&name), "namespace": home},
        "spec": request.source.flux_spec(&index.environment),
    });
    if let Some((name, namespace)) = request.source.existing() {
        object["metadata"] = json!({"name": name, "namespace": namespace.unwrap_or(home)});
        return Ok(Resource::new(node(object)));
    }
    // Flux ranks the fields of `ref`, so a default that stayed could win over the user's choice.
    if at(&shared.flux_source, &["spec", "ref"]).is_some() {
        object["spec"]["ref"] = Json::Null;
    }
    let object = merged(&node(object), &shared.flux_source);
    controllers::check(kind, &object, Extent::Whole)?;
    Ok(Resource::new(object))
}

/// The Kustomization without its `spec`. One that was expanded keeps its name.
fn identity(unit: &Unit) -> Resource {
    let settings = &unit.settings;
    let needs_home = settings.service_account_name.is_some() || settings.kube_config.is_some();
    let (namespace, name) = match unit.replaced() {
        Some(["Kustomization", namespace, name]) => (namespace, name.to_owned()),
        // A release's namespace is often made by the tree, so a new cluster does not have it.
        Some(_) if !needs_home => (NAMESPACE, unit.default_name()),
        _ => (settings.namespace.as_deref().unwrap_or(NAMESPACE), unit.default_name()),
    };
    let generated = node(json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": name, "namespace": namespace},
    }));
    let mut object = merged(&generated, &unit.delivery.flux);
    object.remove("spec");
    Resource::new(object)
}

fn reference(to: &Resource, from: &Resource) -> Json {
    let namespace = Some(to.namespace()).filter(|namespace| *namespace != from.namespace());
    json!({"name": to.name(), "namespace": namespace})
}

/// `apply` has Flux's names, so most of it is the `spec` as it stands.
fn settings(unit: &Unit, losses: &mut Losses) -> Json {
    let mut spec = json!(unit.settings);
    spec["namespace"] = Json::Null;
    spec["forceConflicts"] = Json::Null;
    let mut defaults = vec![
        ("interval", json!("10m")),
        ("prune", json!(false)),
        ("deletionPolicy", json!("MirrorPrune")),
    ];
    defaults.extend(unit.encrypted().next().map(|_| ("decryption", json!({"provider": "sops"}))));
    for (field, default) in defaults {
        if spec[field].is_null() {
            spec[field] = default;
        }
    }
    if unit.files.iter().any(|file| file.text.contains("helm.sh/hook: ")) {
        losses.note(Loss::HookOrder, unit);
    }
    spec
}

/// The hook patch is always there, so that a chart can gain a hook without a new export.
fn patches(unit: &Unit, losses: &mut Losses) -> Vec<Json> {
    let target = json!({"group": "batch", "kind": "Job", "annotationSelector": "helm.sh/hook"});
    let mut patches = vec![json!({"target": target, "patch": HOOK_PATCH})];
    // Flux fails on an object with no namespace, which a patch's target counts as in `default`.
    let kinds: BTreeSet<&str> = unit.homeless().map(|file| file.entry.kind.as_str()).collect();
    if !kinds.is_empty() && text_at(&unit.delivery.flux, &["spec", "targetNamespace"]).is_empty() {
        losses.note(Loss::NoNamespace, unit);
        let target = json!({"kind": Vec::from_iter(kinds).join("|"), "namespace": "default"});
        patches.push(json!({"target": target, "patch": NAMESPACE_PATCH}));
    }
    patches
}

fn check(object: &Node) -> Result<()> {
    controllers::check("Kustomization", object, Extent::Whole)?;
    match at(object, &["spec", "kubeConfig"]) {
        Some(config) if config.entries().len() != 1 => Err(Diagnostic::error(
            config.origin,
            "`kubeConfig` needs exactly one of `secretRef` and `configMapRef`",
        )
        .hint("give one of them")),
        _ => Ok(()),
    }
}
