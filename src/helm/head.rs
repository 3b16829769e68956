//! A printed document's kind and role. Helm checks the shape of these few fields, and of no others.

use super::{Role, fields, values};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::yaml::outline::{Mark, Shape, outline};
use crate::yaml::{self, Kind, Node, Text, typing};

const HOOK: &str = "helm.sh/hook";

const HOOK_EVENTS: [&str; 9] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "post-rollback",
    "test",
];

/// The kind of an everyday manifest, which is so checked without its tree. Hooks, errors and
/// unusual YAML give nothing.
pub fn skim(text: &str) -> Option<Text> {
    let mut kind = "";
    // The keys that lead to the line, as far as they matter.
    let mut way = [""; 2];
    let is = |key: &str, name: &str| key.eq_ignore_ascii_case(name);
    outline(text, |depth, mark| {
        if let (Some(slot), Mark::Key(key, _)) = (way.get_mut(depth), &mark) {
            *slot = key;
        }
        let in_metadata = is(way[0], "metadata");
        let is_usual = match (depth, mark) {
            (0, Mark::Key(key, Shape::Plain(name))) if is(key, "kind") => {
                kind = name;
                !typing::go_quotes(name)
            }
            _ if is(way[0], "kind") => false,
            (0, Mark::Key(_, shape)) if in_metadata => shape == Shape::Below,
            (_, mark) if is(way[0], "apiVersion") => {
                matches!(mark, Mark::Key(_, Shape::Plain(_) | Shape::Text)) && depth == 0
            }
            _ if !in_metadata => true,
            (1, Mark::Key(key, shape)) if is(key, "annotations") => shape == Shape::Below,
            (1, Mark::Key(key, shape)) => {
                !is(key, "name") || matches!(shape, Shape::Plain(_) | Shape::Text)
            }
            (1, Mark::Item) => false,
            _ if !is(way[1], "annotations") => true,
            (2, Mark::Key(key, shape)) => key != HOOK && shape != Shape::Flow,
            (_, mark) => matches!(mark, Mark::More),
        };
        is_usual.then_some(())
    })?;
    Some(kind.into())
}

/// For an unknown hook, the error is a warning.
pub fn read(root: &Node) -> Result<(Text, Role)> {
    if root.kind() != Kind::Map {
        let message = format!("a document must be a map, not {}", root.describe());
        return Err(Diagnostic::error(root.origin, message)
            .hint("look for stray text, or a `-}}` that joins two lines"));
    }
    values::check_json(root)?;
    fields::text(root, "apiVersion")?;
    let mut role = Role::Manifest;
    if let Some(metadata) = fields::get(root, "metadata") {
        fields::text(fields::expect(metadata, Kind::Map, "metadata")?, "name")?;
        let annotations: yaml::Map =
            fields::entries(metadata, "annotations")?.unwrap_or_default().iter().cloned().collect();
        for entry in annotations.last_wins().iter() {
            let text = fields::as_text(&entry.value, &entry.key.text)?;
            if entry.key.text == HOOK {
                role = Role::Hook(text.split(',').map(event).collect::<Option<_>>().ok_or_else(
                    || {
                        Diagnostic::warning(
                            entry.value.origin,
                            "this object is left out, because Helm does not know its hook",
                        )
                        .hint(format!("use any of {}", listing(HOOK_EVENTS, HOOK_EVENTS.len())))
                    },
                )?);
            }
        }
    }
    Ok((fields::text(root, "kind")?, role))
}

fn event(name: &str) -> Option<&'static str> {
    let name = name.trim().to_lowercase();
    let name = if name == "test-success" { "test" } else { &name };
    HOOK_EVENTS.into_iter().find(|known| *known == name)
}
