//! Finds where a chart, run just as Helm runs it, does something else than its user meant.
//!
//! Only a project audits. It says nothing of a file that the user cannot edit, unless objects would
//! be lost.

mod dependencies;
mod description;
mod editable;
pub(super) mod exponents;
mod lfs;
mod lost_keys;
pub(super) mod output;
mod reading;
pub mod respelling;
mod shapes;
mod subject;
pub(super) mod upgrade;

pub(super) use lfs::refuse_printed_pointers;
pub use reading::ignored_documents;
pub use subject::Audit;

use super::chart::DefaultsAudit;
use super::release::Auditing;
use super::subcharts::ChartInstance;
use super::values::table;
use crate::diagnostic::{Diagnostic, Result};
use crate::engines::gotemplate::Dict;
use crate::yaml::Text;
use editable::is_editable;

impl Audit<'_> {
    /// The warnings, and the values that may yet turn out to be respelled.
    pub fn run(&self) -> Result<(Vec<Diagnostic>, Vec<respelling::Suspect>)> {
        let (mut warnings, mut suspects) = (Vec::new(), Vec::new());
        match &self.release.auditing {
            Auditing::Off => {}
            Auditing::Trial(quoted) => self.quote(quoted),
            Auditing::On => {
                self.check_given(&mut warnings)?;
                self.visit(self.top, self.all, &[], &mut warnings)?;
                suspects = self.suspects();
            }
        }
        Ok((warnings, suspects))
    }

    /// `own` are the values of `member`, and `path` leads to them.
    fn visit(
        &self,
        member: &ChartInstance,
        own: &Dict,
        path: &[Text],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        warnings.extend(DefaultsAudit::of(member.chart, self.files).warnings.clone()?);
        let audit_warnings =
            [self.dependencies(member, path), self.shapes(member, own, path)].concat();
        warnings
            .extend(audit_warnings.into_iter().filter(|it| is_editable(it.origin(), self.files)));
        member.children.iter().try_for_each(|child| {
            let path = [path, &[child.name.into()]].concat();
            self.visit(child, &table(own, child.name).unwrap_or_default(), &path, warnings)
        })
    }
}
