//! One manifest in one environment: what to build, and what came of it.

use std::path::PathBuf;

use rayon::prelude::*;

use super::Project;
use super::file::{ManifestSpec, decode};
use super::manifests::Manifest;
use super::secrets::Plaintext;
use crate::diagnostic::{Diagnostic, Result, in_order};
use crate::kustomize::LoadRestrictor;
use crate::manifest::Resource;
use crate::schema::Scopes;
use crate::template::Scope;
use crate::tree::File;
use crate::yaml::At;

pub struct Job<'a> {
    pub manifest: &'a Manifest,
    pub root: At<PathBuf>,
    pub restrictor: LoadRestrictor,
    allow_empty: bool,
}

/// Objects as text, so that their trees can be freed while other jobs still run.
#[derive(Default)]
pub struct Rendered {
    pub files: Vec<File>,
    pub scopes: Scopes,
    pub plaintext: Vec<Plaintext>,
}

impl<'a> Job<'a> {
    pub fn new(project: &Project, manifest: &'a Manifest, scope: &Scope) -> Result<Self> {
        let level = manifest.own();
        let expanded = scope
            .expand(&level.settings)?
            .map(|settings| decode::<ManifestSpec>(&settings))
            .transpose()?;
        let spec = expanded.as_ref().unwrap_or(&level.spec);
        let path = spec.path.clone().filter(|path| !path.is_empty()).ok_or_else(|| {
            Diagnostic::error(
                level.spec.path.as_ref().unwrap_or(&manifest.name).origin,
                "the path is empty",
            )
            .hint("write `.` for the directory of this file")
        })?;
        let found = project.files.find(&level.dir, path.as_str(), path.origin)?;
        if !found.is_dir {
            return Err(Diagnostic::error(path.origin, format!("`{}` is a file", path.value))
                .hint("name the directory that holds the kustomization"));
        }
        let restrictor =
            spec.kustomize.as_ref().map(|settings| settings.load_restrictor).unwrap_or_default();
        Ok(Self {
            manifest,
            root: At::new(found.path, path.origin),
            restrictor,
            allow_empty: spec.allow_empty,
        })
    }

    pub fn print(&self, resources: &[Resource]) -> Result<Rendered> {
        if resources.is_empty() && !self.allow_empty {
            return Err(Diagnostic::error(
                self.manifest.name.origin,
                format!("the manifest `{}` has no objects", self.manifest.name.value),
            )
            .hint("if that is meant, set `allowEmpty: true` on it"));
        }
        let batch = if resources.len() > 16 { 1 } else { 16 };
        let files = in_order(
            resources
                .par_iter()
                .with_min_len(batch)
                .map(|resource| File::new(resource, &self.manifest.name))
                .collect(),
        )?;
        let scopes = Scopes::of(resources);
        Ok(Rendered {
            files,
            scopes,
            plaintext: resources.iter().filter_map(Plaintext::of).collect(),
        })
    }
}
