//! The engines: sources in, objects out.

#[cfg(feature = "render")]
pub mod flux;
#[cfg(feature = "render")]
pub mod gotemplate;
#[cfg(feature = "render")]
pub mod helm;
#[cfg(feature = "render")]
pub mod helmfile;
#[cfg(feature = "render")]
pub mod kustomize;
pub mod plain;
#[cfg(feature = "render")]
pub mod template;
