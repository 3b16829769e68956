//! Kubernetes objects: their identities, their schemas, and edits and rules over them.

pub mod cel;
pub mod diff;
mod duration;
#[cfg(feature = "render")]
pub mod filter;
pub mod manifest;
pub mod re2;
pub mod schema;
pub mod transform;

pub use duration::Duration;
