//! Turns Argo CD's Applications into manifests.

mod application;
mod delivery;
mod directory;
mod find;
mod helm;
mod kustomize;
mod remote;
mod repository;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::kustomizations::Leaf;
use super::names::{self, Taken};
use super::project_file::{literal, map, text};
use super::scan::Scan;
use super::{App, Described, Pattern, Source};
use crate::diagnostic::Origin;
use crate::kube::manifest::Resource;
use crate::yaml::{Entry, Node};
use source::Converted;

pub use application::is_application;

/// Holds the files that `init` writes for what a project file cannot say.
const GENERATED: &str = "adopted";
const ENV: &str = "{{ env }}";

/// Why an Application cannot be adopted.
type Outcome<T> = Result<T, String>;

/// The `spec` and the home of each Application that became manifests, by its name.
type Adopted = BTreeMap<String, Vec<(Option<Node>, String)>>;

/// One source of one Application.
struct Draft {
    environment: Option<String>,
    kind: &'static str,
    shown: String,
    fields: Node,
}

pub fn find(scan: &mut Scan, leaves: &[Leaf]) -> Vec<App> {
    let found = find::applications(scan, leaves);
    let has_clusters = found.iter().any(|(application, _)| application.cluster().is_some());
    let mut adopted = Adopted::new();
    for (application, _) in found.iter().filter(|(_, outcome)| outcome.is_ok()) {
        let specs = adopted.entry(application.name.clone()).or_default();
        specs.push((application.root.get("spec").cloned(), application.home.clone()));
    }
    let (mut drafts, mut homes) = (BTreeMap::<String, Vec<Draft>>::new(), Taken::default());
    for (application, outcome) in found {
        let subject = format!("the Application `{}` of `{}`", application.name, application.home);
        let mut parts = match outcome {
            Ok(parts) => parts,
            Err(reason) => {
                scan.notes.push(format!("Left out {subject}: {reason}"));
                continue;
            }
        };
        parts.retain_mut(|part| drop_children(part, &adopted));
        if parts.is_empty() {
            scan.notes.push(format!("Left out {subject}: its Applications take its place"));
        }
        let environment = (application.environment.clone())
            .or(has_clusters.then(|| application::IN_CLUSTER.to_owned()));
        let has_several = parts.len() > 1;
        for mut part in parts {
            scan.notes.extend(part.notes.drain(..).map(|note| format!("Check {subject}: {note}")));
            let name = match part.label() {
                label if has_several && label != application.name => {
                    format!("{}-{label}", application.name)
                }
                _ => application.name.clone(),
            };
            let name = names::valid(&name, "manifest");
            let (kind, shown) = (part.kind, part.shown.clone());
            let (fields, files) = part.finish(|| format!("{GENERATED}/{}", homes.claim(&name)));
            scan.generated.extend(files);
            let fields = escape(&map(fields.into_iter().chain(delivery::fields(&application))));
            let draft = Draft { environment: environment.clone(), kind, shown, fields };
            drafts.entry(name).or_default().push(draft);
        }
    }
    drafts.into_iter().flat_map(|(name, drafts)| apps(name, drafts)).collect()
}

/// Filters out the Applications that became manifests themselves. False if nothing else is left.
fn drop_children(part: &mut Converted, adopted: &Adopted) -> bool {
    let is_adopted = |object: &&Resource| {
        let mut namesakes = adopted.get(object.name()).into_iter().flatten();
        is_application(object)
            && namesakes.any(|(spec, _)| spec.as_ref() == object.root.get("spec"))
    };
    let mut children: Vec<Node> =
        part.objects.iter().filter(is_adopted).map(|child| text(child.name())).collect();
    let has_others = children.len() < part.objects.len() || part.objects.is_empty();
    // A kustomization with a remote base does not build yet, so go by where Applications lie.
    if part.objects.is_empty() && part.kind == "kustomize" {
        let is_below = |(_, home): &(_, String)| Path::new(home).starts_with(&part.shown);
        let below = adopted.iter().filter(|(_, all)| all.iter().any(is_below));
        children.extend(below.map(|(name, _)| text(name)));
    }
    if children.is_empty() {
        return true;
    }
    part.fields.push(without_applications(children));
    has_others
}

/// The `filter` that drops the Applications of these names; with none, all.
pub fn without_applications(names: Vec<Node>) -> (&'static str, Node) {
    let kind = text("argoproj.io/v1alpha1/Application");
    ("filter", map([("not", given([("gvk", kind), ("name", list(names))]))]))
}

/// One app for the drafts of one name if they differ only by their environments' names.
fn apps(name: String, drafts: Vec<Draft>) -> Vec<App> {
    let app = |name, Draft { kind, shown, fields, .. }, environments| App {
        source: Source::Described(Described { name, kind, fields }),
        path: Pattern::fixed(&shown),
        environments,
    };
    let environments: BTreeSet<String> =
        drafts.iter().filter_map(|draft| draft.environment.clone()).collect();
    let spelled: Vec<_> =
        drafts.iter().filter_map(|one| Some((&one.fields, one.environment.as_deref()?))).collect();
    if let Some(fields) = (environments.len() == drafts.len()).then(|| unify(&spelled)).flatten() {
        let first = &drafts[0];
        let shown = match drafts.iter().all(|draft| draft.shown == first.shown) {
            true => first.shown.clone(),
            false => first.shown.replace(spelled[0].1, "*"),
        };
        let draft = Draft { environment: None, kind: first.kind, shown, fields };
        return vec![app(name, draft, environments)];
    }
    let has_several = drafts.len() > 1;
    let own = |draft: Draft| {
        let suffix = draft.environment.iter().filter(|_| has_several);
        let name = suffix.fold(name.clone(), |name, environment| format!("{name}-{environment}"));
        let environments = draft.environment.iter().cloned().collect();
        app(name, draft, environments)
    };
    drafts.into_iter().map(own).collect()
}

/// A tree that gives each of these in its environment.
fn unify(trees: &[(&Node, &str)]) -> Option<Node> {
    let (first, environment) = *trees.first()?;
    if trees.iter().all(|(tree, _)| *tree == first) {
        return Some(first.clone());
    }
    let count = first.children().count();
    if trees.iter().any(|(tree, _)| tree.kind() != first.kind() || tree.children().count() != count)
    {
        return None;
    }
    let below = |child: &dyn for<'n> Fn(&'n Node) -> Option<&'n Node>| {
        let children = trees.iter().map(|(tree, environment)| Some((child(tree)?, *environment)));
        unify(&children.collect::<Option<Vec<_>>>()?)
    };
    if first.as_map().is_some() {
        let entry = |Entry { key, .. }: &Entry| {
            Some(Entry::new(key.text.clone(), below(&|tree| tree.get(&key.text))?))
        };
        return Some(Node::map(
            first.entries().iter().map(entry).collect::<Option<_>>()?,
            first.origin,
        ));
    }
    if first.as_seq().is_some() {
        let items = (0..count).map(|at| below(&|tree| tree.items().get(at)));
        return Some(Node::seq(items.collect::<Option<_>>()?, first.origin));
    }
    // Only simple text, since an expression changes how lines and braces are read.
    let general = first.text().replace(environment, ENV);
    let gives = |(tree, own): &(&Node, &str)| {
        tree.describe() == "a string"
            && !tree.text().contains(['{', '\n'])
            && general.replace(ENV, own) == tree.text()
    };
    trees.iter().all(gives).then(|| text(&general))
}

fn escape(fields: &Node) -> Node {
    fields.map_scalars(|scalar, _| {
        let spelled = literal(&scalar.text);
        (spelled != scalar.text.as_str()).then(|| text(spelled))
    })
}

/// The fields that have a value.
fn given<'a>(fields: impl IntoIterator<Item = (&'a str, Node)>) -> Node {
    let is_blank = |value: &Node| value.as_scalar().is_some() && value.text().is_empty();
    map(fields.into_iter().filter(|(_, value)| !value.is_void() && !is_blank(value)))
}

fn list(items: impl IntoIterator<Item = Node>) -> Node {
    Node::seq(items.into_iter().collect(), Origin::UNKNOWN)
}

fn flag(value: bool) -> Node {
    Node::bool(value, Origin::UNKNOWN)
}
