//! A printed document's kind and role. Helm checks the shape of these few fields, and of no others.

use super::{fields, values};
use crate::diagnostic::{Diagnostic, Result, Rule, listing};
use crate::yaml::{self, Kind, Node, Text};

const HOOK: &str = "helm.sh/hook";

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// A whole file from `crds/`.
    Crd,
    Manifest,
    /// A hook, with its events, such as `pre-install` and `test`.
    Hook(Vec<&'static str>),
}

impl Role {
    /// Whether it is a hook with an event that ends in `action`, such as `-upgrade`.
    pub(super) fn runs_in(&self, action: &str) -> bool {
        matches!(self, Self::Hook(events) if events.iter().any(|event| event.ends_with(action)))
    }
}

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

/// Reads a document's kind and role. For an unknown hook, the error is a warning.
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
                            Rule::UNKNOWN_HOOK,
                            entry.value.origin,
                            format!(
                                "`{}` is left out, because Helm does not know its hook",
                                label(root)
                            ),
                        )
                        .hint(format!("use any of {}", listing(HOOK_EVENTS, HOOK_EVENTS.len())))
                    },
                )?);
            }
        }
    }
    Ok((fields::text(root, "kind")?, role))
}

/// How a finding names a printed object: `Job/migrate`.
pub fn label(root: &Node) -> String {
    let own = |key| root.get("metadata").map(|it| it.text_of(key)).filter(|it| !it.is_empty());
    let name = own("name").or_else(|| own("generateName")).unwrap_or_default();
    format!("{}/{name}", root.text_of("kind"))
}

fn event(name: &str) -> Option<&'static str> {
    let name = name.trim().to_lowercase();
    let name = if name == "test-success" { "test" } else { &name };
    HOOK_EVENTS.into_iter().find(|known| *known == name)
}
