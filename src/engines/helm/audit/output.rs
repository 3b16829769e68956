//! What is lost as a chart's output is read.

use super::editable::is_editable;
use super::lost_keys::lost_keys;
use crate::diagnostic::{Diagnostic, Origin, Result, Rule, Source};
use crate::engines::helm::{Document, Typing};
use crate::inputs::Files;
use crate::yaml::{self, Node, Trail};

/// Finds the objects that have run together, and any other value that a repeated key drops.
pub fn check(document: &Document, files: &Files, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let path = &document.path;
    let Some((source, root)) = document.source_and_root() else {
        warnings.extend(
            document.roots(&files.sources)?.iter().filter_map(|root| second_object(path, root)),
        );
        return Ok(());
    };
    warnings.extend(unread_rest(path, &source, &root));
    if !document.has_repeats() {
        return Ok(());
    }
    if let Some(refusal) = second_object(path, &root) {
        warnings.push(refusal);
        return Ok(());
    }
    let mut lost = Vec::new();
    lost_keys(&root, &Trail::Top, Typing::Typed, &mut lost);
    let own = lost.into_iter().filter(|it| is_editable(it.origin(), files));
    let note = format!("in what `{path}` prints");
    warnings.extend(own.map(|it| it.into_warning(Rule::REPEATED_FIELD).note(&note)));
    Ok(())
}

fn second_object(path: &str, root: &Node) -> Option<Diagnostic> {
    let all = |key: &'static str| root.entries().iter().filter(move |entry| entry.key.text == key);
    let is_overridden = |key| {
        let mut entries = all(key);
        entries.next().is_some_and(|first| entries.any(|other| other.value != first.value))
    };
    let second = all("kind").nth(1)?;
    (["kind", "metadata", "items"].into_iter().any(is_overridden))
        .then(|| run_together(path, second.key.origin, "only the last one would be deployed"))
}

/// Helm stops reading at the bracket that closes a document, and at a `...` line.
fn unread_rest(path: &str, source: &Source, root: &Node) -> Option<Diagnostic> {
    if !root.is_flow() && !source.text.contains("\n...") {
        return None;
    }
    let rest = yaml::parse_one(source).err()?;
    Some(run_together(path, rest.origin(), "only the first one would be deployed"))
}

fn run_together(path: &str, origin: Origin, outcome: &str) -> Diagnostic {
    let message = format!("objects run together in `{path}`, with no separator between them");
    Diagnostic::warning(Rule::OBJECTS_RUN_TOGETHER, origin, message).note(outcome).hint(
        "print `---` on a line of its own before each object; look for a `{{-` that joins it to \
         the line above",
    )
}
