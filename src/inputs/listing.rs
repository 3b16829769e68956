//! One directory's names, for readers with their own rules on what to skip.

use std::ffi::OsString;
use std::path::Path;

use super::Files;
use crate::diagnostic::{Origin, Result};

impl Files {
    /// Sorted, hidden names included.
    pub fn list(&self, dir: &Path, origin: Origin) -> Result<Vec<OsString>> {
        self.door().list(dir).map_err(|error| self.unreadable(dir, &error, origin))
    }
}
