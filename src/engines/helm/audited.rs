//! The part of the audit that needs a release's documents, and may render it again.

use super::audit::respelling::{self, Suspect};
use super::audit::{output, upgrade};
use super::release::{Auditing, Quoted};
use super::{Document, Release, Rendered, Target};
use crate::diagnostic::Result;
use crate::inputs::Files;
use crate::yaml::Node;

impl Target {
    /// What the tree keeps of a release, whose chart `render` runs.
    pub(super) fn audited(
        &self,
        files: &Files,
        release: &Release,
        render: &dyn Fn(&Release) -> Result<Rendered>,
    ) -> Result<Rendered> {
        let mut rendered = self.for_install_and_upgrade(release, render)?;
        if !matches!(release.auditing, Auditing::On) {
            return Ok(rendered);
        }
        let Rendered { documents, warnings, suspects, .. } = &mut rendered;
        let kept = || documents.iter().filter(|document| self.keeps(&document.role));
        kept().try_for_each(|document| output::check(document, files, warnings))?;
        if !suspects.is_empty() {
            let try_quoted = |some: &[&Suspect]| {
                let trial = release.trial(Quoted::only(some));
                Some(self.roots(&self.for_install_and_upgrade(&trial, render).ok()?.documents))
            };
            let usual = self.roots(documents);
            warnings.extend(respelling::warnings(suspects, &usual, &files.sources, try_quoted));
        }
        Ok(rendered)
    }

    fn for_install_and_upgrade(
        &self,
        release: &Release,
        render: &dyn Fn(&Release) -> Result<Rendered>,
    ) -> Result<Rendered> {
        let mut rendered = render(release)?;
        if rendered.reads_is_upgrade && self.is_upgrade.is_none() {
            let other = render(&release.clone().upgraded());
            let is_kept = |document: &Document| self.keeps(&document.role);
            let other = other.map(|other| other.documents);
            let warnings = upgrade::join(&mut rendered.documents, other, is_kept);
            rendered.warnings.extend(warnings);
        }
        Ok(rendered)
    }

    fn roots(&self, documents: &[Document]) -> Vec<Node> {
        let kept = documents.iter().filter(|document| self.keeps(&document.role));
        kept.filter_map(|document| Some(document.source_and_root()?.1)).collect()
    }
}
