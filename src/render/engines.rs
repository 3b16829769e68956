//! The engine of each type of source.

use crate::config::{Config, Source, SourceType};
use crate::diagnostic::Result;
use crate::engines::argocd::ArgoCd;
use crate::engines::genesis::GeneratedSecrets;
use crate::engines::helmfile::Helmfile;
use crate::engines::single::{ChartRelease, Kustomization, TemplateFiles, YamlFiles};
use crate::engines::{Declaration, Engine, flux};

pub fn engine(config: &Config, source: &Source, declared: &Declaration) -> Result<Box<dyn Engine>> {
    let helm = || source.helm.clone().unwrap_or_default();
    Ok(match &source.kind {
        SourceType::Kustomize(spec) => Box::new(Kustomization::new(declared, spec)?),
        SourceType::Helm => Box::new(ChartRelease::new(declared, &helm())?),
        SourceType::Helmfile(spec, preset) => {
            Box::new(Helmfile::new(declared, spec, preset.clone())?)
        }
        SourceType::Flux(spec) => Box::new(flux::Cluster::new(declared, spec)?),
        SourceType::ArgoCd(spec) => Box::new(ArgoCd::new(declared, spec, &helm())?),
        SourceType::Template(spec) => Box::new(TemplateFiles::new(declared, spec)),
        SourceType::Yaml(spec) => Box::new(YamlFiles::new(declared, spec)),
        SourceType::GenesisSecret { stores, is_lenient } => {
            let stores = stores.as_deref().unwrap_or(&config.stores);
            Box::new(GeneratedSecrets::new(declared, stores, *is_lenient)?)
        }
    })
}
