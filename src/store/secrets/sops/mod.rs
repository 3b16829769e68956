//! Decrypts through the `sops` program, so every type of key works and no cryptography is ours.

mod files;
mod keyring;
mod keys;
mod leftovers;
#[cfg(feature = "render")]
mod stray;

use serde_json::Value;
use tokio::process::Command;

pub use files::{Enclosed, are_encrypted_files, enclosed, holds_ciphertext};
pub use keys::Keys;
#[cfg(feature = "render")]
pub use stray::{may_hold_ciphertext, stray_ciphertext};

use super::{Revealed, error, program};
use crate::diagnostic::{Result, Sources};
use crate::sensitive::Tree;
use crate::yaml::{self, json, typing};

/// Flux's way to leave an object to an operator that decrypts it in the cluster.
const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/decrypt";
const CIPHERTEXT: &str = "ENC[AES256_GCM,";

/// Exit codes of `sops`.
const CANNOT_DECRYPT_MAC: i32 = 24;
const CANNOT_DECRYPT_TREE: i32 = 25;
const MAC_MISMATCH: i32 = 51;
const NO_KEY: i32 = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Mac {
    Verify,
    /// For an object that the render changed. Each value still has a tag of its own.
    Ignore,
}

/// Whether the object must go through `decrypt` before it is applied.
pub fn is_encrypted(object: &Value) -> bool {
    let is_opted_out = is_opted_out(object);
    match is_secret(object) {
        true => object.get("sops").is_some() || (!is_opted_out && holds_ciphertext(object)),
        false => !is_opted_out && has_mac(object),
    }
}

fn is_opted_out(object: &impl Tree) -> bool {
    let annotations = object.field("metadata").and_then(|it| it.field("annotations"));
    annotations.is_some_and(|all| all.text_at(OPT_OUT).eq_ignore_ascii_case("disabled"))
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

fn parse(text: &str) -> Option<Value> {
    let root =
        yaml::parse_one(&Sources::default().add_file(String::new(), text.to_owned())).ok()?;
    let typed = typing::as_kubernetes(&root).ok()?;
    serde_json::from_str(&json::to_string(&typed, json::Options::default())).ok()
}

fn has_mac(document: &Value) -> bool {
    document["sops"]["mac"].as_str().is_some_and(|mac| mac.starts_with("ENC["))
}

fn is_secret(object: &Value) -> bool {
    object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

fn describe(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]));
    let slash = if namespace.is_empty() { "" } else { "/" };
    format!("{} `{namespace}{slash}{name}`", text(&object["kind"]))
}

/// Only its complaint about keys is passed on. The others quote values, or hashes of them.
async fn run(input: &[u8], [from, to]: [&str; 2], mac: Mac, keys: &Keys) -> Result<Vec<u8>> {
    let mut sops = Command::new("sops");
    // A `.sops.yaml` above the working directory would change how files are printed.
    sops.args(["--config", if cfg!(windows) { "NUL" } else { "/dev/null" }]);
    sops.args(["decrypt", "--input-type", from, "--output-type", to]);
    sops.args((mac == Mac::Ignore).then_some("--ignore-mac"));
    keys.give_to(&mut sops);
    let output = program::run(&mut sops, Some(input), "sops 3.10 or later").await?;
    let encrypt_again = "restore the file, and make the change with `sops edit`";
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(NO_KEY) => Err(keys.failure(&String::from_utf8_lossy(&output.stderr))),
        Some(MAC_MISMATCH | CANNOT_DECRYPT_MAC) => {
            Err(error("its MAC does not verify, so it was changed after it was encrypted")
                .hint(encrypt_again))
        }
        Some(CANNOT_DECRYPT_TREE) => {
            Err(error("one of its values is damaged, was moved, or was added in the clear")
                .hint(encrypt_again))
        }
        _ => Err(error(format!("`sops` failed ({})", output.status))
            .hint("run `sops decrypt` on the file to see why; it must be version 3.10 or later")),
    }
}
