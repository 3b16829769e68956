//! drench compiles DRY Kubernetes configuration into plain YAML for each environment.
//!
//! `docs/architecture.md` maps the modules. Imports point from the top of this list to the bottom.

#[doc(hidden)]
pub mod cli;

mod kustomize;

mod inputs;
mod schema;
mod transform;

mod manifest;

mod diagnostic;
mod yaml;
