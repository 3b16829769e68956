//! The lines of `spec.accept` that silence one finding, and as little else as they can.

use std::collections::BTreeSet;
use std::path::Path;

use super::entries::Acceptances;
use crate::diagnostic::{Diagnostic, Origin, Rule};
use crate::inputs::remote::VENDOR_DIR;
use crate::yaml::print::{self, Layout};
use crate::yaml::{Entry, Node};

/// A longer list would be outdated by the next object or environment.
const MOST_NAMES: usize = 5;
/// The JSON of `check` has the entries of the rest.
const MOST_ENTRIES: usize = 20;

impl Acceptances {
    /// One entry, indented for its place in the project file.
    pub fn entry_for(&self, finding: &Diagnostic) -> String {
        let parts = finding.parts();
        let kinds: BTreeSet<&str> = parts.objects.iter().map(|[kind, ..]| kind.as_str()).collect();
        let names: BTreeSet<&str> = parts.objects.iter().map(|[.., name]| name.as_str()).collect();
        let rule = finding.broken_rule();
        // A kind is told of once, at the first of its objects, and others would take its place.
        let has_place = rule != Rule::UNKNOWN_SCOPE;
        // That one points at a Kustomization, whose labels are on all the objects that it makes.
        let filter = few(kinds).zip(few(names)).filter(|_| rule != Rule::FLUX_READS_OWN_FILES);
        let filter =
            filter.map(|(kinds, names)| map([("kind", Some(kinds)), ("name", Some(names))]));
        let file = self.file_of(finding).filter(|it| has_place && filter.is_none() && lasts(it));
        let manifests = few(parts.manifests).filter(|_| has_place);
        let environments = few(parts.environments);
        let entry = map([
            ("rule", Some(text(rule.name()))),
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

    /// Where the entries of these findings go, and the lines to paste there. They are one block,
    /// since a second `accept:` would be a repeated key.
    pub fn block<'a>(
        &self,
        findings: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Option<(&'static str, String)> {
        let mut seen = BTreeSet::new();
        let acceptable = findings.into_iter().filter(|finding| finding.can_be_accepted());
        let entries = acceptable.map(|it| self.entry_for(it)).filter(|it| seen.insert(it.clone()));
        let entries: String = entries.take(MOST_ENTRIES).collect();
        (!entries.is_empty()).then(|| match self.is_empty() {
            true => ("put this under `spec:` in the project file", format!("  accept:\n{entries}")),
            false => ("add this to `spec.accept` in the project file", entries),
        })
    }
}

/// The name of a vendored file, or of a chart's archive, changes with its version.
fn lasts(file: &Path) -> bool {
    let is_archive = |part: &Path| part.extension().is_some_and(|it| it == "tgz" || it == "gz");
    !file.starts_with(VENDOR_DIR) && !file.ancestors().any(is_archive)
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
