//! The types `kustomize`, `helm`, `template` and `yaml`, whose manifests are one unit each.

mod chart;
mod kustomization;
mod listing;
mod templates;
mod yaml;

pub use chart::{ChartRelease, HelmSpec, values};
pub use kustomization::{Kustomization, KustomizeSpec};
pub use listing::FilesSpec;
pub use templates::TemplateFiles;
pub use yaml::YamlFiles;
