//! Manifests of type `kustomize`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Result, Rule};
use crate::engines::kustomize::LoadRestrictor;
use crate::engines::units::Unit;
use crate::engines::{Declaration, Engine, Job};
use crate::yaml::At;

/// Settings for a kustomization.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizeSpec {
    /// Whether a kustomization may read files outside its directory.
    pub load_restrictor: LoadRestrictor,
}

pub struct Kustomization {
    root: At<PathBuf>,
    restrictor: LoadRestrictor,
}

impl Kustomization {
    pub fn new(declared: &Declaration, spec: &KustomizeSpec) -> Result<Self> {
        let At { value: found, origin } = declared.find_source()?;
        if !found.is_dir {
            return Err(Diagnostic::error(origin, format!("`{}` is a file", declared.path.value))
                .hint("name the directory that holds the kustomization"));
        }
        Ok(Self { root: At::new(found.path, origin), restrictor: spec.load_restrictor })
    }
}

impl Engine for Kustomization {
    /// All the unit's objects come from `kustomization`.
    fn build(&self, _: &Job) -> Result<Vec<Unit>> {
        Ok(vec![Unit::default()])
    }

    fn rule(&self) -> Rule {
        Rule::KUSTOMIZE_ERROR
    }

    fn kustomization(&self) -> Option<(&At<PathBuf>, LoadRestrictor)> {
        Some((&self.root, self.restrictor))
    }
}
