//! How two versions of an object differ, for `drench diff` and for the applier's plan.

mod align;
mod delta;
mod embedded;
mod path;

pub use align::{Alignment, fingerprint};
pub use delta::{Delta, Difference, Kind, Operation};
pub use path::{Path, Step};
