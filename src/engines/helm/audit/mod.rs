//! Finds where a chart, run just as Helm runs it, does something else than its user meant.
//!
//! Only a project audits. It says nothing of a file that the user cannot edit, unless objects would
//! be lost.

mod dependencies;
mod description;
pub(super) mod exponents;
mod lfs;
mod output;
mod reading;
mod release;
pub mod respelling;
mod shapes;
mod upgrade;

use std::path::Path;

pub(super) use lfs::{refuse_pointer, refuse_printed_pointers};
pub use reading::{Defaults, ignored_documents};

use super::family::Member;
use super::values::table;
use super::{Chart, Release, Values};
use crate::diagnostic::{Diagnostic, Origin, Result};
use crate::engines::gotemplate::Dict;
use crate::inputs::Files;
use crate::yaml::{Node, Text};

#[derive(Clone)]
pub enum Auditing {
    Off,
    On,
    /// The render is only to be compared with the real one.
    Trial(respelling::Quoted),
}

/// One release, once its values are merged and before any template has run.
pub(super) struct Audit<'a> {
    pub files: &'a Files,
    pub release: &'a Release,
    pub top: &'a Member<'a>,
    pub values: &'a Values,
    /// The user's values, merged.
    pub given: &'a Dict,
    /// Those over the defaults.
    pub all: &'a Dict,
}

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
        member: &Member,
        own: &Dict,
        path: &[Text],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        warnings.extend(Defaults::of(member.chart, self.files).warnings.clone()?);
        let doubts = [self.dependencies(member, path), self.shapes(member, own, path)].concat();
        warnings.extend(doubts.into_iter().filter(|it| is_editable(it.origin(), self.files)));
        member.children.iter().try_for_each(|child| {
            let path = [path, &[child.name.into()]].concat();
            self.visit(child, &table(own, child.name).unwrap_or_default(), &path, warnings)
        })
    }

    /// The documents of the top chart's defaults.
    fn top_defaults(&self) -> &[Node] {
        self.release.default_values.as_deref().unwrap_or(&self.top.chart.values)
    }

    /// Where the value at `path` gets its last word.
    fn origin_of(&self, path: &[Text]) -> Origin {
        let chart: &Chart = self.top.chart;
        chart.layers(self.values, path).last().map_or(Origin::UNKNOWN, |node| node.origin)
    }
}

fn file_name(origin: Origin, files: &Files) -> Option<String> {
    Some(files.sources.locate(origin)?.file.name().to_owned())
}

fn is_in_archive(name: &str) -> bool {
    name.contains(".tgz/") || name.contains(".tar.gz/")
}

/// False for a file in `vendor/` or in an archive.
fn is_editable(origin: Origin, files: &Files) -> bool {
    file_name(origin, files).is_none_or(|name| {
        let path = crate::inputs::paths::clean(&files.working_dir().join(Path::new(&name)));
        !is_in_archive(&name) && !files.is_vendored(&path)
    })
}
