//! What is lost as Helm reads a file of values.

use super::description;
use super::editable::{file_name, is_editable};
use super::lost_keys::lost_keys;
use super::respelling::holds_suspects;
use super::subject::Audit;
use crate::diagnostic::{Diagnostic, Result, Rule, Source};
use crate::engines::helm::Chart;
use crate::engines::helm::chart::DefaultsAudit;
use crate::engines::helm::values::Typing;
use crate::inputs::Files;
use crate::yaml::{Node, Trail, parse_documents, refuse_misreadings};

impl DefaultsAudit {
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

/// Warns of a second document in a values file, of which `reader` takes only the first.
pub fn ignored_documents(source: &Source, reader: &str, files: &Files) -> Option<Diagnostic> {
    // Most files have no second document, and need not be parsed again.
    let documents = source.text.contains("\n---").then(|| parse_documents(source).ok())??;
    let second = documents.get(1).filter(|it| is_editable(it.root.origin, files))?;
    let message = format!("{reader} reads only the first YAML document of this file");
    let warning = Diagnostic::warning(Rule::IGNORED_DOCUMENT, second.root.origin, message);
    Some(warning.hint("merge this one into it, or give it a file of its own"))
}
