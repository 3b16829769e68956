//! Helm's functions that convert data to and from YAML, JSON and TOML.

use crate::gotemplate::Function;

pub fn lookup(_name: &str) -> Option<Function> {
    None
}
