//! What people read in a pull request.

pub mod check;
pub mod diff;
pub mod explain;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::yaml::Node;

/// A file's path as part of a URL.
fn url_path(file: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(file, ESCAPED).to_string()
}

/// Whether an annotation may be a hash of a Secret, from which a short one can be guessed.
fn is_checksum(key: &str, value: &Node) -> bool {
    let (key, text) = (key.to_ascii_lowercase(), value.text());
    let is_digest = text.len() >= 32 && text.bytes().all(|b| b.is_ascii_hexdigit());
    key.contains("checksum") || (is_digest && key.contains("hash"))
}
