//! Secret values, at the last moment: from the providers that the index refers to, and out of SOPS.
//!
//! Nothing here keeps, logs or quotes a value, and no type that holds one is `Debug`.

mod envfile;
pub mod op;
mod program;
mod providers;
mod revealed;
mod sops;
pub mod tfstate;

pub use providers::{Providers, blank};
pub use revealed::{Redactor, Revealed};
pub use sops::{
    Enclosed, Keys, Mac, are_encrypted_files, decrypt, enclosed, holds_ciphertext, is_encrypted,
};
#[cfg(feature = "render")]
pub use sops::{may_hold_ciphertext, stray_ciphertext};

// Files of values are never sources, so that no excerpt can show them.
use crate::diagnostic::{Result, error};

/// A file of values as text: UTF-8, or UTF-16 with a byte-order mark.
pub fn text_of(name: &str, bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(error(format!("`{name}` is not valid UTF-8")).hint("save it as UTF-8")),
    }
}
