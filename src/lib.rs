//! drench compiles DRY Kubernetes configuration into plain YAML for each environment.
//!
//! `docs/architecture.md` maps the modules. Imports point from the top of this list to the bottom.

#[doc(hidden)]
pub mod cli;

mod library;

mod project;

mod helm;
mod helmfile;
mod kustomize;
mod plain;
mod template;

mod tree;

mod gotemplate;
mod inputs;
mod schema;
mod transform;

mod index;
mod manifest;

mod diagnostic;
mod yaml;
