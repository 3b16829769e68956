//! drench compiles DRY Kubernetes configuration into plain YAML for each environment.
//!
//! As a library, it loads, selects and edits Kubernetes objects, and renders projects. It prints
//! nothing, and uses no network, cluster or other program.
//!
//! - A [`Manifest`] is an immutable list of [`Resource`]s. Each operation gives a new one.
//! - A [`Predicate`] picks resources.
//! - A [`Project`] renders, from memory or from disk, to a manifest for each [`Environment`].
//!
//! ```
//! use drench::{Manifest, Predicate};
//!
//! let shipped: Manifest = "
//! apiVersion: apps/v1
//! kind: Deployment
//! metadata: {name: web}
//! ---
//! apiVersion: v1
//! kind: ServiceAccount
//! metadata: {name: web}
//! "
//! .parse()?;
//!
//! let wanted = shipped
//!     .filter(&Predicate::no_crds())
//!     .inject_namespace("shop")?
//!     .transform(|resource| {
//!         if resource.kind() == "Deployment" {
//!             resource.set(&["spec", "replicas"], &3)?;
//!         }
//!         Ok(())
//!     })?
//!     .sort_by_kind();
//!
//! let [account, deployment] = wanted.resources() else { unreachable!() };
//! assert_eq!(account.namespace(), Some("shop"));
//! assert_eq!(deployment.get(&["spec", "replicas"])?, Some(3));
//! # Ok::<(), drench::Error>(())
//! ```

pub use library::{
    Diagnostic, Environment, Error, Manifest, Predicate, Project, Rendered, Resource,
};

// `docs/architecture.md` maps the modules. Imports point from the top of this list to the bottom.

#[doc(hidden)]
pub mod cli;

mod adopt;
mod library;
mod review;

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
