//! Reads a tool's documents as Argo CD does, and makes one set of an Application's objects.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::application::Application;
use super::hooks;
use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::engines::helm::settle_namespaces;
use crate::engines::plain;
use crate::kube::manifest::Resource;
use crate::kube::schema::{Scope, Scopes};
use crate::yaml::{At, Node, Text};

/// Adds a document that is not yet typed. The last of a repeated key wins, and a hook with only a
/// `generateName` is named after `seed`.
pub fn add(document: &Node, seed: &str, objects: &mut Vec<Resource>) -> Result<()> {
    let mut document = document.without_repeats();
    match document.get("items").filter(|items| items.as_seq().is_some()) {
        Some(items) => {
            Resource::refuse_encrypted_list(&document)?;
            items.items().iter().try_for_each(|item| add(item, seed, objects))
        }
        None => {
            hooks::name(&mut document, seed, objects)?;
            plain::add_objects(&document, objects)
        }
    }
}

/// Gives each object its namespace, and keeps the last of those that are one object to a cluster.
pub fn settle(
    mut objects: Vec<Resource>,
    application: &Application,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Resource> {
    let scopes = Scopes::of(&objects);
    let destination = Some(application.namespace()).filter(|namespace| !namespace.is_empty());
    let destination = destination.cloned().map(Arc::new);
    let mut homeless = None;
    for object in &mut objects {
        let is_namespaced = scopes.get(object.group(), object.kind()) == Some(Scope::Namespaced);
        // The namespace of a kind that is not known stays open, since a definition may yet turn up.
        object.lineage.release_namespace = match object.metadata("namespace") {
            _ if object.namespace().is_empty() => destination.clone(),
            _ if is_namespaced => None,
            own => own.map(|own| Arc::new(At::new(own.text().into(), own.origin))),
        };
        if is_namespaced && object.namespace().is_empty() && destination.is_none() {
            homeless.get_or_insert_with(|| (object.describe(), object.name_origin()));
        }
    }
    diagnostics.extend(homeless.map(|(object, origin)| {
        Diagnostic::error(origin, format!("{object} has no namespace, so Argo CD cannot sync it"))
            .related(application.spec.destination.origin, "this has no `namespace` either")
            .hint("give one of them a `namespace`")
    }));
    settle_namespaces(&mut objects, &scopes);
    without_repeats(objects, diagnostics)
}

fn without_repeats(objects: Vec<Resource>, warnings: &mut Vec<Diagnostic>) -> Vec<Resource> {
    let mut kept: Vec<Resource> = Vec::with_capacity(objects.len());
    let mut positions = FxHashMap::<[Text; 4], usize>::default();
    for object in objects {
        let at = *positions.entry(object.identity().map(Text::from)).or_insert(kept.len());
        let Some(earlier) = kept.get_mut(at) else {
            kept.push(object);
            continue;
        };
        if earlier.root != object.root {
            let message = format!("this takes the place of an earlier {}", object.describe());
            warnings.push(
                Diagnostic::warning(Rule::REPEATED_RESOURCE, object.name_origin(), message)
                    .related(earlier.name_origin(), "Argo CD drops this one whole")
                    .hint("remove one of them"),
            );
        }
        *earlier = object;
    }
    kept
}
