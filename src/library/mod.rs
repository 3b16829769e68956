//! The public face of the crate. What is public here is promised, so every type is opaque.

#[cfg(feature = "cluster")]
mod cluster;
mod decode;
mod encode;
mod error;
#[cfg(all(feature = "render", any(test, fuzzing)))]
pub mod fuzz;
mod inject;
mod load;
mod manifest;
mod predicate;
#[cfg(feature = "render")]
mod project;
mod resource;
mod workers;

pub use error::{Diagnostic, Error};
pub use manifest::Manifest;
pub use predicate::Predicate;
#[cfg(feature = "render")]
pub use project::{Environment, Project, Rendered};
pub use resource::Resource;

#[cfg(all(doctest, feature = "render", feature = "cluster"))]
#[doc = include_str!("../../docs/reference/library.md")]
struct Manual;
