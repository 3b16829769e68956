//! Where rendered environments and secrets are kept: trees, artifacts, git and secret stores.

#[cfg(feature = "render")]
pub mod git;
pub mod index;
pub mod registry;
pub mod secrets;
#[cfg(feature = "render")]
pub mod tree;
