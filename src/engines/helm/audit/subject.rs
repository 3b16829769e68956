//! The release that an audit looks at.

use crate::diagnostic::Origin;
use crate::engines::gotemplate::Dict;
use crate::engines::helm::subcharts::ChartInstance;
use crate::engines::helm::{Chart, Release, Values};
use crate::inputs::Files;
use crate::yaml::{Node, Text};

/// One release, once its values are merged and before any template has run.
pub struct Audit<'a> {
    pub files: &'a Files,
    pub release: &'a Release,
    pub top: &'a ChartInstance<'a>,
    pub values: &'a Values,
    /// The user's values, merged.
    pub given: &'a Dict,
    /// The user's values, merged over the defaults.
    pub all: &'a Dict,
}

impl Audit<'_> {
    /// The documents of the top chart's defaults.
    pub(super) fn top_defaults(&self) -> &[Node] {
        self.release.default_values.as_deref().unwrap_or(&self.top.chart.values)
    }

    /// Where the value at `path` gets its last word.
    pub(super) fn origin_of(&self, path: &[Text]) -> Origin {
        let chart: &Chart = self.top.chart;
        chart.layers(self.values, path).last().map_or(Origin::UNKNOWN, |node| node.origin)
    }
}
