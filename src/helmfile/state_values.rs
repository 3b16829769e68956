//! What a project asks of state values, which helmfile's own templates print before Helm sees them.

use super::data;
use super::session::Session;
use crate::diagnostic::{Result, Source};
use crate::helm::respelling::Suspect;
use crate::helm::{Auditing, ignored_documents};
use crate::yaml::{self, Node, Scalar, Tag};

impl Session<'_> {
    pub fn file_of_state_values(&self, source: &Source) -> Result<Node> {
        let values = data::as_values(data::read(source)?)?;
        if self.is_audited() {
            self.warnings.borrow_mut().extend(ignored_documents(source, "helmfile", self.files));
        }
        self.state_values(&values)
    }

    /// Notes the suspects among `values`, and quotes those that this plan is a trial of.
    pub fn state_values(&self, values: &Node) -> Result<Node> {
        if !self.is_audited() {
            return Ok(values.clone());
        }
        yaml::refuse_misreadings(values)?;
        let sources = &self.files.sources;
        Ok(values.map_scalars(|scalar, origin| {
            // Unlike Helm, helmfile keeps `yes` a string and a large whole number exact.
            let is_kept = scalar.tag == Tag::Str
                || (scalar.tag == Tag::Int && yaml::is_plain_number(&scalar.text));
            let suspect =
                (!is_kept).then(|| Suspect::of(&scalar.clone().at(origin), sources))??;
            let is_same = |other: &Suspect| other.is_same(&suspect, sources);
            if self.options.quoted.iter().any(is_same) {
                return Some(Scalar { tag: Tag::Str, ..scalar.clone() }.at(origin));
            }
            let mut suspects = self.suspects.borrow_mut();
            if suspect.is_editable(self.files) && !suspects.iter().any(is_same) {
                suspects.push(suspect);
            }
            None
        }))
    }

    fn is_audited(&self) -> bool {
        !matches!(self.options.helm.auditing, Auditing::Off)
    }
}
