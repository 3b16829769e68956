//! One Application, from a template and a set of parameters.

use serde::Deserialize;

use super::findings::Findings;
use super::parameters::Parameters;
use super::patch;
use super::spec::Spec;
use super::template::Templates;
use crate::diagnostic::{Diagnostic, Result, Rule, choices};
use crate::kube::manifest::Resource;
use crate::kube::transform::write::expect;
use crate::yaml::{Entry, Kind, Map, Node, Tag};

pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
/// All that a template's `metadata` can have.
const METADATA: [&str; 5] = ["name", "namespace", "labels", "annotations", "finalizers"];

#[derive(Deserialize)]
struct Template {
    metadata: Option<Node>,
    spec: Option<Node>,
}

/// The generator's `own` template, if it has one, filled in from that of the set.
pub fn template(own: Option<&Node>, shared: &Node, findings: &Findings) -> Result<Node> {
    let whole = own.map_or_else(|| shared.clone(), |own| filled(own, shared));
    let Template { metadata, spec } = findings.decode(&whole)?;
    let [mut metadata, spec] =
        [metadata, spec].map(|part| part.unwrap_or_else(|| Node::empty(Kind::Map, whole.origin)));
    [&metadata, &spec].into_iter().try_for_each(|part| expect(part, Kind::Map))?;
    for Entry { key, .. } in metadata.clone().entries() {
        if !METADATA.contains(&key.text.as_str()) {
            let message = format!("unknown field `{}`", key.text);
            let warning = Diagnostic::warning(Rule::UNKNOWN_FIELD, key.origin, message);
            findings.add(warning.hint(choices(&key.text, METADATA)));
            metadata.remove(&key.text);
        }
    }
    let parts = [Entry::new("metadata", metadata), Entry::new("spec", spec)];
    Ok(Node::map(parts.into_iter().collect(), whole.origin))
}

/// As in Go, what is empty, false or zero counts as not set.
fn filled(own: &Node, shared: &Node) -> Node {
    let (Some(fields), Some(others)) = (own.as_map(), shared.as_map()) else {
        let is_unset = match own.tag() {
            Some(Tag::Bool) => own.text() == "false",
            Some(Tag::Int) => own.text() == "0",
            Some(Tag::Str) => own.text().is_empty(),
            _ => own.is_void(),
        };
        return if is_unset { shared } else { own }.clone();
    };
    let field = |Entry { key, value }: &Entry| {
        let other = others.get(&key.text).filter(|_| key.text != "valuesObject" || value.is_null());
        Entry {
            key: key.clone(),
            value: other.map_or_else(|| value.clone(), |it| filled(value, it)),
        }
    };
    Node::map(others.overlaid(&fields.iter().map(field).collect()), own.origin)
}

pub fn make(
    set: &Resource,
    spec: &Spec,
    template: &Node,
    parameters: &Parameters,
    templates: &Templates,
) -> Result<Resource> {
    let scope = templates.with(parameters);
    // Argo CD does nothing at all to the template for an empty set of parameters.
    let mut root = if parameters.is_empty() { template.clone() } else { scope.tree(template)? };
    if templates.is_flat() {
        scope.doubt_leftovers(&root);
    }
    let policy = spec.sync_policy.as_ref().map(|it| it.text_of("preserveResourcesOnDeletion"));
    let finalizers = root.get("metadata").and_then(|metadata| metadata.get("finalizers"));
    if !parameters.is_empty() && policy != Some("true") && finalizers.is_none_or(Node::is_void) {
        let list = Node::seq([Node::string(FINALIZER, template.origin)].into(), template.origin);
        put(&mut root, "metadata", "finalizers", Some(list));
    }
    if let Some(text) = &spec.template_patch {
        let project = root.get("spec").and_then(|spec| spec.get("project")).cloned();
        root = patch::apply(&root, &scope.text(text)?, templates.sources)?;
        put(&mut root, "spec", "project", project);
    }
    put(&mut root, "metadata", "namespace", set.metadata("namespace").cloned());

    let head = [("apiVersion", "argoproj.io/v1alpha1"), ("kind", "Application")];
    let head = head.map(|(key, text)| Entry::new(key, Node::string(text, root.origin)));
    let body = root.entries().iter().filter(|it| matches!(&*it.key.text, "metadata" | "spec"));
    let mut application =
        Resource::new(Node::map(head.into_iter().chain(body.cloned()).collect(), root.origin));
    check_strings(&application)?;
    application.lineage.variables = scope.into_uses().into();
    Ok(application)
}

/// Sets or removes a field of the Application's `part`.
fn put(root: &mut Node, part: &str, key: &str, value: Option<Node>) {
    let origin = root.origin;
    let empty = || Node::map(Map::default(), origin);
    let part = root.as_map_mut().and_then(|it| it.get_or_insert_with(part, empty).as_map_mut());
    match (part, value) {
        (Some(fields), Some(value)) => fields.insert(key, value),
        (Some(fields), None) => drop(fields.remove(key)),
        (None, _) => {}
    }
}

fn check_strings(application: &Resource) -> Result<()> {
    let marks = ["labels", "annotations"].into_iter().filter_map(|it| application.metadata(it));
    let mut values = marks.flat_map(Node::children).chain(application.metadata("name"));
    let is_unfit = |it: &&Node| !matches!(it.tag(), Some(Tag::Str | Tag::Open | Tag::Null));
    values.find(is_unfit).map_or(Ok(()), |value| {
        let message = format!("expected a string, found {}", value.describe());
        Err(Diagnostic::error(value.origin, message).hint("put the value in quotes"))
    })
}

/// Under `RollingSync` the set starts each sync itself, so no Application may start its own.
pub fn hold_for_rolling_sync(spec: &Spec, applications: &mut [Resource], findings: &Findings) {
    let Some(strategy) = spec.strategy.as_ref().filter(|it| it.text_of("type") == "RollingSync")
    else {
        return;
    };
    if strategy.get("rollingSync").and_then(|it| it.get("steps")).is_none_or(Node::is_void) {
        return;
    }
    let message = "the tree does not carry the order in which `RollingSync` syncs Applications";
    let hint = "sync them by hand, or deliver one environment after another with `drench promote`";
    findings.add(Diagnostic::warning(Rule::DROPPED_STRATEGY, strategy.origin, message).hint(hint));
    for application in applications {
        let policy = application.root.get_mut("spec").and_then(|spec| spec.get_mut("syncPolicy"));
        if let Some(automated) = policy.and_then(|it| it.get_mut("automated")?.as_map_mut()) {
            automated.insert("enabled", Node::bool(false, strategy.origin));
        }
    }
}
