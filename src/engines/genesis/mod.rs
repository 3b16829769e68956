//! Manifests of type `genesissecret`, and the stores that their values come from.

mod secret;
pub mod stores;

pub use secret::GeneratedSecrets;
