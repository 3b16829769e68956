//! The lines of `spec.accept` that silence one finding, and as little else as they can.

use std::collections::BTreeSet;

use super::Acceptances;
use crate::diagnostic::{Diagnostic, Origin, Rule};
use crate::inputs::remote::VENDOR_DIR;
use crate::yaml::print::{self, Layout};
use crate::yaml::{Entry, Node};

/// A longer list would be outdated by the next object or environment.
const MOST_NAMES: usize = 5;

impl Acceptances {
    /// One entry, indented for its place in the project file.
    pub fn entry_for(&self, finding: &Diagnostic) -> String {
        let parts = finding.parts();
        let kinds: BTreeSet<&str> = parts.objects.iter().map(|[kind, ..]| kind.as_str()).collect();
        let names: BTreeSet<&str> = parts.objects.iter().map(|[.., name]| name.as_str()).collect();
        let filter = few(kinds).zip(few(names));
        let filter =
            filter.map(|(kinds, names)| map([("kind", Some(kinds)), ("name", Some(names))]));
        // A kind is told of once, at the first of its objects, and others would take its place.
        let needs_place = filter.is_none() && finding.broken_rule() != Rule::UNKNOWN_SCOPE;
        // The name of a vendored file changes with its version.
        let file = self.file_of(finding).filter(|it| needs_place && !it.starts_with(VENDOR_DIR));
        let manifests = few(parts.manifests).filter(|_| needs_place && file.is_none());
        let environments = few(parts.environments);
        let entry = map([
            ("rule", Some(text(finding.broken_rule().name()))),
            ("about", finding.message().split('`').nth(1).map(text)),
            ("match", filter),
            ("file", file.map(|path| text(&globset::escape(&path.to_string_lossy())))),
            ("manifests", manifests),
            ("environments", environments.filter(|_| parts.environments.len() < self.environments)),
            ("reason", Some(text("say why this is right"))),
        ]);
        let list = Node::seq([entry].into_iter().collect(), Origin::UNKNOWN);
        let printed = print::to_string(&list, Layout::Unsorted);
        printed.lines().flat_map(|line| ["    ", line, "\n"]).collect()
    }

    /// Where the `entries` go, and the lines to paste there.
    pub fn block(&self, entries: &str) -> (&'static str, String) {
        match self.is_empty() {
            true => ("put this under `spec:` in the project file", format!("  accept:\n{entries}")),
            false => ("add this to `spec.accept` in the project file", entries.to_owned()),
        }
    }
}

fn text(text: &str) -> Node {
    Node::string(text, Origin::UNKNOWN)
}

fn map<const N: usize>(fields: [(&str, Option<Node>); N]) -> Node {
    let entries = fields.into_iter().filter_map(|(key, value)| Some(Entry::new(key, value?)));
    Node::map(entries.collect(), Origin::UNKNOWN)
}

fn few<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Option<Node> {
    let names: Vec<Node> = names.into_iter().map(|name| text(name.as_ref())).collect();
    (1..=MOST_NAMES).contains(&names.len()).then(|| Node::seq(names.into(), Origin::UNKNOWN))
}
