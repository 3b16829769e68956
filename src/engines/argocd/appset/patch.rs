//! `templatePatch`: Kubernetes' strategic merge patch, as it acts on an Application.

use crate::diagnostic::{Diagnostic, Result, Sources};
use crate::kube::transform::write::expect;
use crate::yaml::{self, At, Entry, Kind, Map, Node, Text, typing};

const DIRECTIVE: &str = "$patch";

/// `text` has been rendered.
pub fn apply(application: &Node, text: &At<Text>, sources: &Sources) -> Result<Node> {
    let source = sources.add_scalar(text.origin, text);
    let patch =
        match text.trim_start().starts_with('{') {
            true => Some(yaml::parse_json_file(&source).map_err(|error| {
                error.note("Argo CD reads a patch that starts with `{` as JSON")
            })?),
            false => yaml::parse_first(&source)?,
        };
    let Some(patch) = patch else { return Ok(application.clone()) };
    expect(&patch, Kind::Map)?;
    merged(application, &typing::as_kubernetes(&patch)?.without_repeats(), "")
}

/// `field` is the key of both maps.
fn merged(target: &Node, patch: &Node, field: &str) -> Result<Node> {
    match patch.get(DIRECTIVE) {
        None => {}
        Some(word) if word.text() == "replace" => return Ok(plain(patch)),
        Some(word) if word.text() == "delete" => return Ok(Node::empty(Kind::Map, patch.origin)),
        Some(word) => {
            return Err(Diagnostic::error(word.origin, "a patch has no such directive")
                .hint("write `replace` or `delete`"));
        }
    }
    let mut fields: Map = target.entries().iter().cloned().collect();
    for Entry { key, value: new } in patch.entries() {
        let value = match (fields.get(&key.text).filter(|old| old.kind() == new.kind()), new.kind())
        {
            _ if new.is_null() => None,
            (None, _) if new.get(DIRECTIVE).is_some() => None,
            (None, _) | (_, Kind::Scalar) => Some(plain(new)),
            (Some(old), _) if field == "valuesObject" => {
                let message =
                    "Argo CD cannot patch a map or a list that `valuesObject` has already";
                return Err(Diagnostic::error(key.origin, message)
                    .related(old.origin, "the template's")
                    .hint("set all of it in the patch, and none of it in the template"));
            }
            (Some(old), Kind::Map) => Some(merged(old, new, &key.text)?),
            (Some(old), Kind::Seq) if (field, key.text.as_str()) == ("metadata", "finalizers") => {
                let kept = old.items().iter().filter(|item| !new.items().contains(item));
                Some(Node::seq(new.items().iter().chain(kept).cloned().collect(), new.origin))
            }
            (Some(_), Kind::Seq) => Some(new.clone()),
        };
        match value {
            Some(value) => fields.insert(&key.text, value),
            None => drop(fields.remove(&key.text)),
        }
    }
    Ok(Node::map(fields, target.origin))
}

/// What a part of a patch comes to where there is nothing to merge it with. Any map within it that
/// has a directive is dropped.
fn plain(patch: &Node) -> Node {
    let is_data = |node: &Node| node.get(DIRECTIVE).is_none();
    match patch.kind() {
        Kind::Scalar => patch.clone(),
        Kind::Seq => Node::seq(
            patch.items().iter().filter(|it| is_data(it)).map(plain).collect(),
            patch.origin,
        ),
        Kind::Map => {
            let entries = patch.entries().iter().filter(|it| it.key.text != DIRECTIVE);
            let given = entries.filter(|it| !it.value.is_null() && is_data(&it.value));
            let entry = |it: &Entry| Entry { key: it.key.clone(), value: plain(&it.value) };
            Node::map(given.map(entry).collect(), patch.origin)
        }
    }
}
