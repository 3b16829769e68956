//! `spec.accept`: the findings that a project has looked at, and has decided to live with.

mod entries;
mod paste;

pub use entries::{Acceptances, Site, Used};
