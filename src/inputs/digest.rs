//! SHA-256, which names every file and artifact.

use sha2::{Digest, Sha256};

use crate::yaml::Text;

/// The hash, in lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> Text {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect::<String>().into()
}
