//! The commands that hand a rendered tree to whatever delivers it.

pub mod export;
pub mod oci;
