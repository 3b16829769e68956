//! drench compiles DRY Kubernetes configuration into plain YAML for each environment.
//!
//! As a library, it loads, selects, edits and applies Kubernetes objects, and renders projects. It
//! prints nothing, and only what is given a URL or a `cluster::Client` uses the network.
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

// The shared layers hold much that only one of the two programs calls.
#![cfg_attr(not(all(feature = "render", feature = "apply")), allow(dead_code, unused_imports))]
// These macros panic on a closed pipe. Output goes through `cli::terminal`.
#![cfg_attr(not(test), warn(clippy::print_stdout, clippy::print_stderr))]

pub use library::{Diagnostic, Error, Manifest, Predicate, Resource};
#[cfg(feature = "render")]
pub use library::{Environment, Project, Rendered};

// For the two programs alone.
#[cfg(feature = "apply")]
#[doc(hidden)]
pub use cli::apply::main as __drench_apply;
#[cfg(feature = "render")]
#[doc(hidden)]
pub use cli::drench::main as __drench;

#[cfg(feature = "cluster")]
pub use apply::cluster;
#[cfg(all(feature = "render", any(test, fuzzing)))]
#[doc(hidden)]
pub use library::fuzz;

// `docs/internals/architecture.md` maps the modules, and a test holds their imports to it.

#[cfg(any(feature = "render", feature = "apply"))]
mod cli;
mod library;

#[cfg(feature = "cluster")]
mod apply;
#[cfg(feature = "render")]
mod edit;
#[cfg(feature = "render")]
mod publish;
#[cfg(feature = "render")]
mod review;

#[cfg(feature = "render")]
mod render;

#[cfg(feature = "render")]
mod config;

mod engines;

mod store;

mod kube;

mod inputs;

mod diagnostic;
mod graph;
mod parallel;
mod retry;
mod sensitive;
mod yaml;
