//! How ready one object is.

use std::fmt;

use crate::apply::cluster::ApiError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    InProgress(String),
    Failed(String),
    Missing,
    /// The server gave an error in place of the object.
    Unknown(ApiError),
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready => f.write_str("ready"),
            Self::InProgress(why) => write!(f, "not ready: {why}"),
            Self::Failed(why) => write!(f, "failed: {why}"),
            Self::Missing => f.write_str("missing"),
            Self::Unknown(error) => write!(f, "unknown: {error}"),
        }
    }
}
