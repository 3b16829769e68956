//! Diagnostics from many environments, with each that repeats told once.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::yaml::Text;

#[derive(Default)]
pub struct Findings {
    /// In the order in which they were first added.
    groups: Vec<Group>,
    positions: FxHashMap<Diagnostic, usize>,
}

struct Group {
    diagnostic: Diagnostic,
    environments: Vec<Text>,
    manifests: Vec<Text>,
}

impl Findings {
    pub fn add(
        &mut self,
        diagnostic: Diagnostic,
        environment: Option<&Text>,
        manifest: Option<&Text>,
    ) {
        let at = *self.positions.entry(diagnostic.clone()).or_insert(self.groups.len());
        if at == self.groups.len() {
            self.groups.push(Group { diagnostic, environments: Vec::new(), manifests: Vec::new() });
        }
        let Group { environments, manifests, .. } = &mut self.groups[at];
        environments.extend(environment.cloned());
        manifests.extend(manifest.cloned());
    }

    pub fn has_errors(&self) -> bool {
        self.groups.iter().any(|group| group.diagnostic.is_error())
    }

    /// Warnings first, so that errors end the output.
    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        self.groups.sort_by_key(|group| group.diagnostic.is_error());
        let placed = |group: Group| group.diagnostic.within(&group.environments, &group.manifests);
        self.groups.into_iter().map(placed).collect()
    }
}
