//! What the source wants and what the clusters hold, object by object. Nothing here writes.

pub mod autoscalers;
pub mod checks;
pub mod live;
pub mod secrets;
pub mod status;
pub mod sweep;
pub mod wanted;
