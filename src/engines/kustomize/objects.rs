//! Reads a file of Kubernetes objects as kustomize does.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::kube::manifest::{Resource, Sealed};
use crate::kube::transform::round_trip;
use crate::yaml::{self, Document, Node};

/// Repositories set kustomize's own marker by hand, to have a plain ConfigMap hashed.
const NEEDS_HASH: &str = "internal.config.kubernetes.io/needsHashSuffix";

/// Every object in the source, with lists of objects opened.
pub fn read_objects(source: &Source) -> Result<Vec<Resource>> {
    objects(source, yaml::parse_documents(source)?)
}

pub fn objects(source: &Source, documents: Vec<Document>) -> Result<Vec<Resource>> {
    let is_whole_file = count_separators(source)? == 0;
    let shares_file = documents.len() > 1;
    let mut queue = VecDeque::with_capacity(documents.len());
    for Document { root, range } in documents {
        if let Some(items) = wrapped_items(&root).filter(|_| is_whole_file) {
            Resource::refuse_encrypted_list(&root)?;
            queue.extend(items.iter().cloned().map(Resource::new));
            continue;
        }
        let mut resource = Resource::new(root);
        if resource.is_encrypted() {
            let parsed = resource.root.clone();
            let text = source.text[range].into();
            resource.sealed =
                Some(Arc::new(Sealed { text, untransformed: parsed.clone(), parsed, shares_file }));
        }
        queue.push_back(resource);
    }

    open_lists(queue)
}

pub fn open_lists(mut queue: VecDeque<Resource>) -> Result<Vec<Resource>> {
    let mut resources = Vec::with_capacity(queue.len());
    while let Some(mut resource) = queue.pop_front() {
        if resource.root.is_void() {
            continue;
        }
        resource.check_identity()?;
        match resource.root.get("items").filter(|_| resource.kind().ends_with("List")) {
            Some(items) if items.as_seq().is_some() || items.is_null() => {
                Resource::refuse_encrypted_list(&resource.root)?;
                for item in items.items() {
                    let item = round_trip::to_list_item(item)?;
                    let inner = wrapped_items(&item).unwrap_or(std::slice::from_ref(&item));
                    let lineage = &resource.lineage;
                    queue.extend(inner.iter().map(|root| Resource {
                        lineage: lineage.clone(),
                        ..Resource::new(root.clone())
                    }));
                }
            }
            Some(items) => {
                return Err(Diagnostic::error(
                    items.origin,
                    format!("`items` must be a list, not {}", items.describe()),
                )
                .hint("put each object after a `- `"));
            }
            None => {
                resource.lineage.hashed =
                    resource.annotation(NEEDS_HASH).is_some_and(|value| value.text() == "enabled");
                resources.push(resource);
            }
        }
    }
    Ok(resources)
}

/// A plain `List` that stands alone is opened in place; any other list's items go to the end.
fn wrapped_items(root: &Node) -> Option<&[Node]> {
    let is_wrapper = matches!(root.text_of("kind"), "List" | "ResourceList");
    root.get("items").or(root.get("functionConfig")).filter(|_| is_wrapper).map(Node::items)
}

/// kustomize cuts the text at each `---` line before parsing, and allows only a comment on it.
fn count_separators(source: &Source) -> Result<usize> {
    let mut count = 0;
    let mut consumed = 0;
    for at in memchr::memmem::find_iter(source.text.as_bytes(), "\n---") {
        let Some((line, _)) = source.text[at + 4..].split_once('\n').filter(|_| at >= consumed)
        else {
            continue;
        };
        if !line.trim().is_empty() && !line.trim().starts_with('#') {
            return Err(Diagnostic::error(
                source.origin(at + 1),
                "only a comment may follow `---` on its line",
            )
            .masked_if(true)
            .hint("start the document on the next line"));
        }
        consumed = at + 4 + line.len() + 1;
        count += 1;
    }
    Ok(count)
}
