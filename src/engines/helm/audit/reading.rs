//! What is lost as Helm reads a file of values.

use rustc_hash::FxHashMap;

use super::respelling::holds_suspects;
use super::{Audit, description, file_name, is_editable};
use crate::diagnostic::{Diagnostic, Result, Rule, Source};
use crate::engines::helm::Chart;
use crate::engines::helm::values::{Typing, entries};
use crate::inputs::Files;
use crate::yaml::typing::old_bool;
use crate::yaml::{Entry, Key, Node, Trail, parse_documents, refuse_misreadings};

/// What the audit finds in a chart's own `values.yaml` and `Chart.yaml`, once for all its releases.
pub struct Defaults {
    /// A chart's directory is often a copy of someone else's, so a lost key only warns here.
    pub(super) warnings: Result<Vec<Diagnostic>>,
    pub(super) holds_suspects: bool,
}

impl Defaults {
    pub(super) fn of<'c>(chart: &'c Chart, files: &Files) -> &'c Self {
        chart.audited_defaults.get_or_init(|| {
            let is_own = chart.values_file().is_some_and(|it| is_editable(it.origin(0), files));
            let roots = if is_own { &chart.values[..] } else { &[] };
            let mut lost = Vec::new();
            roots.iter().for_each(|root| lost_keys(root, &Trail::Top, Typing::File, &mut lost));
            let warnings = lost.into_iter().map(|it| it.into_warning(Rule::REPEATED_DEFAULT));
            let warnings = warnings.chain(description::check(&chart.metadata, files));
            Self {
                warnings: roots
                    .iter()
                    .try_for_each(refuse_misreadings)
                    .map(|()| warnings.collect()),
                holds_suspects: roots.iter().any(|root| holds_suspects(root, &files.sources)),
            }
        })
    }
}

impl Audit<'_> {
    /// The user's trees, and the files that stand in for the chart's defaults.
    pub(super) fn given_trees(&self) -> impl Iterator<Item = (&Node, Typing)> {
        // kustomize, helmfile and Flux may pass the chart's own file as one of these.
        let own = self.top.chart.values_file().map(|source| source.name());
        let replacing = self.release.default_values.iter().flatten();
        (self.values.trees().chain(replacing.map(|root| (root, Typing::File)))).filter(
            move |(root, _)| own.is_none() || file_name(root.origin, self.files).as_deref() != own,
        )
    }

    pub(super) fn check_given(&self, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        for (root, typing) in self.given_trees() {
            refuse_misreadings(root)?;
            let mut lost = Vec::new();
            lost_keys(root, &Trail::Top, typing, &mut lost);
            let own = lost.into_iter().filter(|it| is_editable(it.origin(), self.files));
            warnings.extend(own.map(|it| it.into_warning(Rule::REPEATED_VALUE)));
        }
        Ok(())
    }
}

/// For a file of values of which `reader` takes only the first document.
pub fn ignored_documents(source: &Source, reader: &str, files: &Files) -> Option<Diagnostic> {
    // Most files have no second document, and need not be parsed again.
    let documents = source.text.contains("\n---").then(|| parse_documents(source).ok())??;
    let second = documents.get(1).filter(|it| is_editable(it.root.origin, files))?;
    let message = format!("{reader} reads only the first YAML document of this file");
    let warning = Diagnostic::warning(Rule::IGNORED_DOCUMENT, second.root.origin, message);
    Some(warning.hint("merge this one into it, or give it a file of its own"))
}

/// Finds each key whose value gives way to another one in the same map.
pub(super) fn lost_keys(node: &Node, trail: &Trail, typing: Typing, lost: &mut Vec<Diagnostic>) {
    let may_be_renamed = |Entry { key, .. }: &Entry| {
        !key.is_string || key.text == "<<" || old_bool(&key.text).is_some()
    };
    if node.as_map().is_some_and(|map| map.iter().any(may_be_renamed) || map.has_repeats()) {
        let merge = node.entries().iter().rfind(|entry| entry.key.text == "<<");
        // A tree that still has a `<<` has not been typed.
        let typing = if merge.is_some() { Typing::File } else { typing };
        let all = entries(node, typing).unwrap_or_default();
        let winners: FxHashMap<_, _> = all.iter().map(|(key, entry)| (key, *entry)).collect();
        let is_own = |entry: &Entry| node.entries().as_ptr_range().contains(&&raw const *entry);
        for (key, entry) in all.iter().filter(|(_, entry)| is_own(entry)) {
            let winner = winners[key];
            if !std::ptr::eq(winner, *entry) && winner.value != entry.value {
                let path = Trail::Key(trail, &winner.key.text);
                lost.push(match merge.filter(|_| !is_own(winner)) {
                    Some(merge) => merged_over(&path, &entry.key, &merge.key),
                    None => repeated(&path, &entry.key, &winner.key),
                });
            }
        }
    }
    for (at, child) in node.children().enumerate() {
        lost_keys(child, &trail.child(node, at), typing, lost);
    }
}

fn repeated(path: &Trail, first: &Key, last: &Key) -> Diagnostic {
    let message = format!("`{path}` is set twice, and the first value is lost");
    let error = Diagnostic::error(last.origin, message).related(first.origin, "first set here");
    match first.text == last.text {
        true => error.hint("remove one of them, or merge their values"),
        false => error.note("Helm reads both keys as the same one").hint("put them in quotes"),
    }
}

fn merged_over(path: &Trail, own: &Key, merge: &Key) -> Diagnostic {
    let message = format!("`{path}` is lost, since in Helm the `<<` after it sets it again");
    Diagnostic::error(own.origin, message)
        .related(merge.origin, "set again here")
        .hint("move the `<<` to the top of its map")
}
