//! `--manifest` for units, whose names are known only once their manifest has rendered.

use std::collections::BTreeSet;

use globset::{Glob, GlobMatcher};

use super::run::{Finished, Ran};
use crate::config::{Config, Manifest, Selection};
use crate::diagnostic::{Diagnostic, Origin, choices};
use crate::yaml::Text;

/// The `--manifest` globs.
pub struct Patterns(Vec<GlobMatcher>);

pub struct Narrowed {
    /// The names of the selected manifests and units.
    pub selected: Vec<Text>,
    /// There is an error for each glob that matches nothing.
    pub errors: Vec<Diagnostic>,
}

impl Patterns {
    pub fn new(selection: &Selection) -> Self {
        let globs = selection.manifests.iter().flat_map(|pattern| Glob::new(pattern));
        Self(globs.map(|glob| glob.compile_matcher()).collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| glob.is_match(name))
    }

    /// Whether all the units of a selected manifest are selected.
    pub fn select_whole(&self, manifest: &Manifest) -> bool {
        !manifest.source.has_units() || manifest.names().any(|name| self.matches(name))
    }

    /// Drops the units that are not selected from the jobs of the `selected` manifests.
    pub fn narrow(&self, config: &Config, selected: &[bool], ran: &mut Ran) -> Narrowed {
        let whole =
            config.manifests.iter().zip(selected).filter(|(it, is)| **is && self.select_whole(it));
        let mut selected: Vec<Text> = whole.map(|(it, _)| it.name.value.clone()).collect();
        let (mut known, mut chosen) = (BTreeSet::new(), BTreeSet::new());
        for Finished { manifest, result, .. } in &mut ran.jobs {
            let manifest = &config.manifests[*manifest];
            let (Ok(output), true) = (result, manifest.source.has_units()) else { continue };
            let is_whole = self.select_whole(manifest);
            let is_selected = |name: &Text| is_whole || self.matches(name);
            known.extend(output.units.iter().map(|unit| unit.name.clone()));
            chosen.extend(output.units.iter().map(|unit| unit.name.clone()).filter(is_selected));
            output.retain_units(is_selected);
        }
        selected.extend(chosen);
        let all = || known.iter().chain(config.manifests.iter().flat_map(Manifest::names));
        let unmatched =
            self.0.iter().filter(|glob| !all().any(|name| glob.is_match(name.as_str())));
        let error = |pattern| {
            Diagnostic::error(Origin::UNKNOWN, format!("no manifest matches `{pattern}`"))
                .hint(choices(pattern, all()))
        };
        Narrowed { selected, errors: unmatched.map(|glob| error(glob.glob().glob())).collect() }
    }
}
