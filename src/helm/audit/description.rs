//! What is respelled or lost as Helm reads `Chart.yaml`.

use super::is_editable;
use super::reading::lost_keys;
use crate::diagnostic::{Diagnostic, Rule};
use crate::helm::chart::Metadata;
use crate::helm::{Typing, fields};
use crate::inputs::Files;
use crate::yaml::Node;

pub fn check(metadata: &Metadata, files: &Files) -> Vec<Diagnostic> {
    let (root, mut lost) = (&metadata.root, Vec::new());
    lost_keys(root, Typing::File, &mut lost);
    let dependencies = fields::get(root, "dependencies").map_or(&[][..], Node::items);
    let versions = [(root, "appVersion"), (root, "version")].into_iter();
    let versions = versions.chain(dependencies.iter().map(|entry| (entry, "version")));
    (lost.into_iter().map(|it| it.into_warning(Rule::REPEATED_DEFAULT)))
        .chain(versions.filter_map(|(map, key)| respelled(map, key)))
        .filter(|it| is_editable(it.origin(), files))
        .collect()
}

/// A version is text wherever it goes, so no render is needed to see the harm.
fn respelled(map: &Node, key: &str) -> Option<Diagnostic> {
    let node = fields::get(map, key)?;
    let read = Some(fields::scalar_text(node.as_scalar()?)).filter(|read| read != node.text())?;
    let message = format!("Helm reads this `{key}` as `{read}`");
    Some(Diagnostic::warning(Rule::RESPELLED_VALUE, node.origin, message).hint("put it in quotes"))
}
