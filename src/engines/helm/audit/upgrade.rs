//! Charts that print something else for an upgrade than for an install. One tree serves both.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::engines::helm::head::label;
use crate::engines::helm::{Document, Role};
use crate::kube::manifest::Resource;
use crate::yaml::Node;

const HOW_TO_CHOOSE: &str = "say which the tree is for, with `helm: {isUpgrade: true}` or \
    `helm: {isUpgrade: false}` on the manifest";

/// Gives the `documents` of an install the hooks that only run in an `upgrade`, as that prints them.
/// Any other difference is a warning.
pub fn join(
    documents: &mut Vec<Document>,
    upgrade: Result<Vec<Document>>,
    is_kept: impl Fn(&Document) -> bool,
) -> Vec<Diagnostic> {
    let upgrade = match upgrade {
        Ok(upgrade) => upgrade,
        Err(error) => {
            let note =
                "this fails only in an upgrade, so the tree lacks what the chart prints then";
            return vec![error.into_warning(Rule::UPGRADE_DIFFERS).note(note).note(HOW_TO_CHOOSE)];
        }
    };
    let (hooks, others): (Vec<_>, Vec<_>) = upgrade
        .into_iter()
        .partition(|it| it.role.runs_in("-upgrade") && !it.role.runs_in("-install"));
    documents.retain(|it| it.role.runs_in("-install") || !it.role.runs_in("-upgrade"));
    let warnings = differences(documents, &others, is_kept);
    documents.extend(hooks);
    warnings
}

/// One warning for each object.
fn differences(
    install: &[Document],
    upgrade: &[Document],
    is_kept: impl Fn(&Document) -> bool,
) -> Vec<Diagnostic> {
    let counts =
        |it: &&Document| is_kept(it) && (it.role == Role::Manifest || it.role.runs_in("-upgrade"));
    // Comments and space are no part of an object, so only its tree can tell.
    let [new, old] = [(upgrade, install), (install, upgrade)].map(|(own, other)| {
        let roots =
            with_other_text(own, other).filter(counts).filter_map(Document::source_and_root);
        roots.map(|(_, root)| root.without_repeats()).collect::<Vec<Node>>()
    });
    let only_new = new.iter().filter(|root| !old.contains(root));
    let only_old = old.iter().filter(|root| !new.contains(root));
    let mut seen = FxHashSet::default();
    let warning = |root: &Node| {
        let name = Some(label(root)).filter(|name| seen.insert(name.clone()))?;
        let message =
            format!("the chart prints `{name}` differently for an install and for an upgrade");
        let origin = Resource::new(root.clone()).name_origin();
        let warning = Diagnostic::warning(Rule::UPGRADE_DIFFERS, origin, message);
        Some(warning.note("the tree has what it prints for an install").hint(HOW_TO_CHOOSE))
    };
    only_new.chain(only_old).filter_map(warning).collect()
}

/// The documents of `own` whose text `other` does not have.
fn with_other_text<'d>(
    own: &'d [Document],
    other: &'d [Document],
) -> impl Iterator<Item = &'d Document> {
    let texts: FxHashSet<_> = other.iter().map(Document::text).collect();
    own.iter().filter(move |document| !texts.contains(document.text()))
}
