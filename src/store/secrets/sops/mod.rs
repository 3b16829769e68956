//! Decrypts through the `sops` program, so every type of key works and no cryptography is ours.

mod command;
mod document;
mod files;
mod keyring;
mod keys;
mod leftovers;
#[cfg(feature = "render")]
mod stray;

use serde_json::Value;

pub use command::Mac;
pub use files::{Enclosed, are_encrypted_files, enclosed, holds_ciphertext};
pub use keys::Keys;
#[cfg(feature = "render")]
pub use stray::{may_hold_ciphertext, stray_ciphertext};

use super::{Revealed, error};
use crate::diagnostic::Result;
use command::run;
use document::{CIPHERTEXT, describe, has_mac, is_opted_out, is_secret, parse};

/// Whether the object must go through `decrypt` before it is applied.
pub fn is_encrypted(object: &Value) -> bool {
    let is_opted_out = is_opted_out(object);
    match is_secret(object) {
        true => object.get("sops").is_some() || (!is_opted_out && holds_ciphertext(object)),
        false => !is_opted_out && has_mac(object),
    }
}

/// `file` holds one object, as YAML or JSON. What comes back has no encrypted value left.
pub async fn decrypt(file: &[u8], mac: Mac, keys: &Keys) -> Result<Revealed> {
    let text = super::text_of("the encrypted object", file)?;
    let sealed = parse(&text).ok_or_else(|| {
        error("an encrypted object is not one YAML document").hint("encrypt it again")
    })?;
    let open = async {
        let mut object = sealed.clone();
        if has_mac(&sealed) {
            let plain = run(text.as_bytes(), ["yaml", "json"], mac, keys).await?;
            object = serde_json::from_slice(&plain).map_err(|_| {
                error("`sops` did not print one JSON object").hint("use sops 3.10 or later")
            })?;
        }
        if is_secret(&object) {
            files::decrypt_values(&mut object, keys).await?;
        }
        // sops finds some values only by a comment or a name, which the render may have changed.
        if is_left_encrypted(&object) {
            return Err(error("`sops` has left one of its values encrypted").hint(
                "choose the values with `encrypted_regex`: comments do not outlast a transformation",
            ));
        }
        Ok(object)
    };
    let object: Result<Value> = open.await;
    let object =
        object.map_err(|error| error.prefixed(&format!("cannot decrypt {}", describe(&sealed))))?;
    Ok(Revealed::beyond(&sealed, object))
}

fn is_left_encrypted(value: &Value) -> bool {
    match value {
        Value::String(text) => text.starts_with(CIPHERTEXT),
        Value::Array(items) => items.iter().any(is_left_encrypted),
        Value::Object(fields) => fields.values().any(is_left_encrypted),
        _ => false,
    }
}
