//! What people read in a pull request.

pub mod check;
pub mod diff;
pub mod explain;
