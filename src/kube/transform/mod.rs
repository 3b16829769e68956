//! Edits to objects, with kustomize's meaning. Every write gives the field the origin of its cause.

pub mod field_path;
mod field_spec;
pub mod image;
mod json_patch;
mod merge;
mod merge_list;
mod merge_loss;
mod merge_patch;
pub mod metadata;
pub mod round_trip;
pub mod substitute;
pub mod twins;
pub mod write;

pub use field_spec::FieldSpec;
pub use json_patch::JsonPatch;
pub use merge::{audited_merge, strategic_merge};
pub use merge_patch::merge_patch;
