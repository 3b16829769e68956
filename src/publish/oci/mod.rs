//! `drench push`: environments as signed OCI artifacts, with a record of their sources.

mod provenance;
mod push;
mod referrers;
mod sign;

pub use provenance::Provenance;
pub use push::{Push, Shipment, TagState};
pub use sign::SignKey;
