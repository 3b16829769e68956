//! What is respelled or lost as Helm reads `Chart.yaml`.

use super::editable::is_editable;
use super::lost_keys::lost_keys;
use crate::diagnostic::{Diagnostic, Rule};
use crate::engines::helm::chart::Metadata;
use crate::engines::helm::{Typing, fields};
use crate::inputs::Files;
use crate::yaml::{Node, Trail};

pub fn check(metadata: &Metadata, files: &Files) -> Vec<Diagnostic> {
    let (root, mut lost) = (&metadata.root, Vec::new());
    lost_keys(root, &Trail::Top, Typing::File, &mut lost);
    let dependencies = fields::get(root, "dependencies").map_or(&[][..], Node::items);
    let versions = [(root, Trail::Top, "appVersion"), (root, Trail::Top, "version")];
    let list = Trail::Key(&Trail::Top, "dependencies");
    let versions = versions.into_iter().chain(
        dependencies
            .iter()
            .enumerate()
            .map(|(at, entry)| (entry, Trail::Item(&list, at), "version")),
    );
    (lost.into_iter().map(|it| it.into_warning(Rule::REPEATED_DEFAULT)))
        .chain(versions.filter_map(|(map, trail, key)| respelled(map, &trail, key)))
        .filter(|it| is_editable(it.origin(), files))
        .collect()
}

/// A version is text wherever it goes, so no render is needed to see the harm.
fn respelled(map: &Node, trail: &Trail, key: &str) -> Option<Diagnostic> {
    let node = fields::get(map, key)?;
    let read = Some(fields::scalar_text(node.as_scalar()?)).filter(|read| read != node.text())?;
    let message = format!("Helm reads `{}` as `{read}`", Trail::Key(trail, key));
    Some(Diagnostic::warning(Rule::RESPELLED_VALUE, node.origin, message).hint("put it in quotes"))
}
