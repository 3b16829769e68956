//! What the library and `init` need of a project.

use super::{FILE_NAMES, Project, names, vars};
use crate::diagnostic::{Origin, Result};
use crate::yaml::{At, Node};

impl Project<'_> {
    /// The first is the usual one.
    pub const FILE_NAMES: [&'static str; 2] = FILE_NAMES;

    /// `role` is `project`, `environment` or `manifest`.
    pub fn check_name(name: &str, role: &str) -> Result<()> {
        names::check(&At::new(name.into(), Origin::UNKNOWN), role)
    }

    /// Adds typed vars that win over all others.
    pub fn with_overrides(mut self, overrides: &Node) -> Self {
        self.overrides = vars::merge(&self.overrides, overrides);
        self
    }
}
