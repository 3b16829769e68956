//! Works out each environment's vars, and which manifests it has.

use rayon::prelude::*;

use super::environments::Environment;
use super::findings::Findings;
use super::manifests::Manifest;
use super::{Project, Selection, vars};
use crate::diagnostic::{Diagnostic, Result};
use crate::template::Scope;
use crate::yaml::Node;

/// An environment with its vars worked out.
pub(super) struct Stage<'a> {
    pub environment: &'a Environment,
    pub scope: Scope,
    /// For each manifest, its scope; `None` where `when` leaves it out.
    pub manifests: Vec<Result<Option<Scope>>>,
}

impl Project<'_> {
    /// The selected environments whose vars can be worked out.
    pub(super) fn stages(
        &self,
        selection: &Selection,
        findings: &mut Findings,
    ) -> Result<Vec<Stage<'_>>> {
        let stage = |environment| {
            let mut warnings = Vec::new();
            let stage = self.stage(environment, &mut warnings);
            (environment, stage, warnings)
        };
        let mut stages = Vec::new();
        for (environment, stage, warnings) in
            self.select_environments(selection)?.into_par_iter().map(stage).collect::<Vec<_>>()
        {
            let error = stage.map(|stage| stages.push(stage)).err();
            warnings
                .into_iter()
                .chain(error)
                .for_each(|diagnostic| findings.add(diagnostic, Some(&environment.name), None));
        }
        Ok(stages)
    }

    fn stage<'a>(
        &self,
        environment: &'a Environment,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Stage<'a>> {
        let own = environment.vars(&self.dir, &mut vars::Reader { files: self.files, warnings })?;
        let scope = self.scope(environment, &own, None)?;
        let manifests = self.manifests.iter().map(|manifest| {
            let has_vars = manifest.levels.iter().any(|level| !level.vars.is_void());
            let scope = if has_vars {
                self.scope(environment, &own, Some(manifest))?
            } else {
                scope.clone()
            };
            Ok(manifest.is_enabled(&scope)?.then_some(scope))
        });
        Ok(Stage { environment, manifests: manifests.collect(), scope })
    }

    /// What expressions see in `manifest`, or outside any. `own` are the environment's vars.
    pub(super) fn scope(
        &self,
        environment: &Environment,
        own: &Node,
        manifest: Option<&Manifest>,
    ) -> Result<Scope> {
        let levels = manifest.iter().flat_map(|manifest| &manifest.levels).map(|level| &level.vars);
        let merged = levels
            .chain([own, &self.overrides])
            .fold(self.vars.clone(), |lower, higher| vars::merge(&lower, higher));
        Scope::new(&environment.name, merged)
    }
}

impl Manifest {
    pub fn is_enabled(&self, scope: &Scope) -> Result<bool> {
        for condition in self.levels.iter().filter_map(|level| level.spec.when.as_ref()) {
            if !scope.test(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
