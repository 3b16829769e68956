//! Rules about one Kubernetes object as JSON. Nothing here reaches a cluster.

pub mod argocd;
pub mod body;
pub mod changes;
pub mod fields;
pub mod handover;
pub mod hook;
pub mod marks;
pub mod order;
