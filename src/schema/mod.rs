//! What drench knows about Kubernetes' types.

mod legacy;
mod merge;
mod scope;

pub use merge::{MergeSchema, OpenApi, Shape};
pub use scope::{Scope, Scopes};
