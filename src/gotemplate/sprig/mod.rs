//! The Sprig function library.

use super::Function;

pub fn lookup(_name: &str) -> Option<Function> {
    None
}
