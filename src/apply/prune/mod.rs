//! What an environment owns, what of that is to go, and deleting it.

pub mod cascade;
mod consent;
mod finalizers;
mod namesakes;
mod orphans;
pub mod ownership;
pub mod remove;
