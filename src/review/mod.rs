//! What people read in a pull request.

pub mod check;
pub mod diff;
pub mod explain;

use crate::yaml::Node;

/// Whether an annotation may be a hash of a Secret, from which a short one can be guessed.
fn is_checksum(key: &str, value: &Node) -> bool {
    let (key, text) = (key.to_ascii_lowercase(), value.text());
    let is_digest = text.len() >= 32 && text.bytes().all(|b| b.is_ascii_hexdigit());
    key.contains("checksum") || (is_digest && key.contains("hash"))
}
