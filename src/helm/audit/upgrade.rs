//! Charts that print something else for an upgrade than for an install. One tree serves both.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Result, Rule, listing};
use crate::helm::{Document, Role};
use crate::manifest::Resource;

const OBJECTS_SHOWN: usize = 4;

const HOW_TO_CHOOSE: &str = "say which the tree is for, with `helm: {isUpgrade: true}` or \
    `helm: {isUpgrade: false}` on the manifest";

/// Gives the `documents` of an install the hooks that only run in an `upgrade`, as that prints them.
/// Any other difference is a warning.
pub fn join(
    documents: &mut Vec<Document>,
    upgrade: Result<Vec<Document>>,
    is_kept: impl Fn(&Document) -> bool,
) -> Option<Diagnostic> {
    let upgrade = match upgrade {
        Ok(upgrade) => upgrade,
        Err(error) => {
            let note =
                "this fails only in an upgrade, so the tree lacks what the chart prints then";
            return Some(error.into_warning(Rule::UPGRADE_DIFFERS).note(note).note(HOW_TO_CHOOSE));
        }
    };
    let (hooks, others): (Vec<_>, Vec<_>) = upgrade
        .into_iter()
        .partition(|it| it.role.runs_in("-upgrade") && !it.role.runs_in("-install"));
    documents.retain(|it| it.role.runs_in("-install") || !it.role.runs_in("-upgrade"));
    let warning = difference(documents, &others, is_kept);
    documents.extend(hooks);
    warning
}

fn difference(
    install: &[Document],
    upgrade: &[Document],
    is_kept: impl Fn(&Document) -> bool,
) -> Option<Diagnostic> {
    let objects: Vec<_> = (lacking(upgrade, install).chain(lacking(install, upgrade)))
        .filter(|it| is_kept(it) && (it.role == Role::Manifest || it.role.runs_in("-upgrade")))
        .filter_map(|it| Some(Resource::new(it.source_and_root()?.1)))
        .collect();
    let origin = objects.first()?.name_origin();
    let mut seen = FxHashSet::default();
    let names = objects.iter().map(|it| format!("{}/{}", it.kind(), it.name()));
    let names = listing(names.filter(|name| seen.insert(name.clone())), OBJECTS_SHOWN);
    let message = format!("the chart prints {names} differently for an install and for an upgrade");
    let warning = Diagnostic::warning(Rule::UPGRADE_DIFFERS, origin, message);
    Some(warning.note("the tree has what it prints for an install").hint(HOW_TO_CHOOSE))
}

/// The documents of `own` that `other` does not have.
fn lacking<'d>(own: &'d [Document], other: &'d [Document]) -> impl Iterator<Item = &'d Document> {
    let texts: FxHashSet<_> = other.iter().map(Document::text).collect();
    own.iter().filter(move |document| !texts.contains(document.text()))
}
