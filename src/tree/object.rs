//! An object as the text of its file.

use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::index::{ObjectEntry, content_hash, sha256};
use crate::manifest::{Resource, Sealed};
use crate::yaml::print::{self, Layout};
use crate::yaml::{Node, Text, typing};

pub struct File {
    /// `path` is empty until the object's scope is known.
    pub entry: ObjectEntry,
    pub text: String,
    /// The line that named the object.
    pub origin: Origin,
    pub mac: Option<Mac>,
}

/// What has become of a SOPS object's MAC.
#[derive(Clone, Copy, PartialEq)]
pub enum Mac {
    Intact,
    BrokenByTransform,
    /// It covers all the documents of a file, and here each has a file of its own.
    BrokenBySplit,
}

impl File {
    /// `resource` holds a typed tree.
    pub fn new(resource: &Resource, manifest: &Text) -> Result<Self> {
        check_identity(resource)?;
        let sealed = resource.sealed.as_deref().filter(|_| resource.is_encrypted());
        let (text, hash) = match sealed.filter(|sealed| sealed.untransformed == resource.root) {
            Some(sealed) => {
                (as_saved(&sealed.text), content_hash(&typing::as_kubernetes(&sealed.parsed)?))
            }
            None => {
                let layout =
                    if resource.is_encrypted() { Layout::Unsorted } else { Layout::Review };
                (print::to_string(&resource.root, layout), content_hash(&resource.root))
            }
        };
        let mac = resource.is_encrypted().then(|| mac(resource, sealed));
        let entry = ObjectEntry {
            path: Text::new(),
            manifest: manifest.clone(),
            api_version: resource.api_version().into(),
            kind: resource.kind().into(),
            namespace: resource.namespace().into(),
            name: resource.name().into(),
            sha256: sha256(&text),
            content_hash: hash,
            mac_broken: mac.is_some_and(|mac| mac != Mac::Intact),
        };
        Ok(Self { entry, text, origin: resource.name_origin(), mac })
    }
}

fn check_identity(resource: &Resource) -> Result<()> {
    if resource.api_version().is_empty() {
        return Err(Diagnostic::error(
            resource.root.origin,
            format!("{} has no `apiVersion`", resource.describe()),
        )
        .hint("add one, such as `apiVersion: v1`"));
    }
    if resource.name().is_empty() {
        return Err(Diagnostic::error(
            resource.root.origin,
            format!("this {} has no `metadata.name`", resource.kind()),
        )
        .hint("add a `name` under `metadata`"));
    }
    for field in ["name", "namespace"] {
        if let Some(value) = resource
            .metadata(field)
            .filter(|value| value.text().contains('/') || matches!(value.text(), "." | ".."))
        {
            return Err(Diagnostic::error(
                value.origin,
                format!("`{}` cannot be the {field} of an object", value.text()),
            )
            .hint("Kubernetes allows no `/` in it, and neither `.` nor `..`"));
        }
    }
    Ok(())
}

/// Line endings are not part of the MAC, and must not depend on who checked the source out.
fn as_saved(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let text = text.trim_start_matches(' ').strip_prefix('\n').unwrap_or(&text);
    // After a block scalar, one more newline would change the value.
    let may_end_in_block = text.contains(": |") || text.contains(": >");
    if text.ends_with('\n') || may_end_in_block { text.to_owned() } else { format!("{text}\n") }
}

fn mac(resource: &Resource, sealed: Option<&Sealed>) -> Mac {
    let Some(sealed) = sealed else { return Mac::BrokenByTransform };
    if sealed.shares_file {
        return Mac::BrokenBySplit;
    }
    let only_encrypted =
        resource.root.get("sops").is_some_and(|sops| sops.text_of("mac_only_encrypted") == "true");
    let is_intact = sealed.untransformed == resource.root
        || (only_encrypted && ciphertexts(&sealed.parsed) == ciphertexts(&resource.root));
    if is_intact { Mac::Intact } else { Mac::BrokenByTransform }
}

/// Each encrypted value in order, after the keys that lead to it.
fn ciphertexts(node: &Node) -> Vec<&str> {
    let keyed = node.entries().iter().flat_map(|entry| {
        let below = ciphertexts(&entry.value);
        (!below.is_empty()).then_some(entry.key.text.as_str()).into_iter().chain(below)
    });
    let own = Some(node.text()).filter(|text| text.starts_with("ENC["));
    keyed.chain(node.items().iter().flat_map(ciphertexts)).chain(own).collect()
}
