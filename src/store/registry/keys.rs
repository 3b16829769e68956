//! The key files of `cosign generate-key-pair`: ECDSA on P-256.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use p256::ecdsa::signature::Verifier;
use p256::ecdsa::{Signature, VerifyingKey};
use p256::pkcs8::DecodePublicKey;

use super::{error, read_text};
use crate::diagnostic::{Diagnostic, Result};

/// Every key in the file counts, so that keys can be rotated.
#[derive(Clone)]
pub struct VerifyKey {
    keys: Vec<VerifyingKey>,
    pub(super) shown: String,
}

impl From<VerifyingKey> for VerifyKey {
    fn from(key: VerifyingKey) -> Self {
        Self { keys: vec![key], shown: String::new() }
    }
}

impl VerifyKey {
    pub fn read(path: &Path) -> Result<Self> {
        let (blocks, shown) = pem_blocks(path)?;
        Self::of(&blocks, shown)
    }

    /// `shown` names it in messages.
    pub fn parse(text: &str, shown: &str) -> Result<Self> {
        Self::of(&pem::parse_many(text).unwrap_or_default(), shown.to_owned())
    }

    fn of(blocks: &[pem::Pem], shown: String) -> Result<Self> {
        if blocks.is_empty() || blocks.iter().any(|block| block.tag() != "PUBLIC KEY") {
            return Err(error(format!("`{shown}` is not a public key"))
                .hint("name the `cosign.pub` of `cosign generate-key-pair`"));
        }
        let keys = blocks.iter().map(|block| VerifyingKey::from_public_key_der(block.contents()));
        let keys = keys.collect::<Result<_, _>>().map_err(|_| other_algorithm(&shown))?;
        Ok(Self { keys, shown })
    }

    /// `signature` is DER in base64.
    pub fn accepts(&self, message: &[u8], signature: &str) -> bool {
        let signature =
            STANDARD.decode(signature).ok().and_then(|der| Signature::from_der(&der).ok());
        signature.is_some_and(|signature| {
            self.keys.iter().any(|key| key.verify(message, &signature).is_ok())
        })
    }
}

/// Reads a file or, as cosign does, `env://NAME`. Also gives the key's name for messages.
pub fn pem_blocks(path: &Path) -> Result<(Vec<pem::Pem>, String)> {
    let shown = path.display().to_string();
    let hint = "name a key file, or a variable that holds the key as `env://NAME`";
    let text = match shown.split_once("://") {
        _ if shown.contains("-----") || shown.contains('\n') => {
            return Err(error("a key was given in place of its file's name").hint(hint));
        }
        Some(("env", name)) => std::env::var(name)
            .map_err(|_| error(format!("the variable `{name}` is not set")).hint(hint))?,
        Some((scheme, _)) => {
            return Err(error(format!("drench cannot use `{scheme}://` keys")).hint(hint));
        }
        None => read_text(path)?,
    };
    Ok((pem::parse_many(text).unwrap_or_default(), shown))
}

pub fn other_algorithm(shown: &str) -> Diagnostic {
    error(format!("`{shown}` is not an ECDSA key on P-256, the only kind that drench reads"))
        .hint("make one with `cosign generate-key-pair`")
}
