//! What drench knows about Kubernetes' types.

mod legacy;
mod merge;
mod openapi;
mod releases;
mod scope;

pub use merge::{MergeSchema, OpenApi, Shape};
pub use openapi::{CustomKind, Pattern, Verdict, judge, quantity};
pub use releases::Release;
pub use scope::{Scope, Scopes};
