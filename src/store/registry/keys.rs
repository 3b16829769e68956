//! The key files of `cosign generate-key-pair`: ECDSA on P-256.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crypto_secretbox::aead::Aead;
use crypto_secretbox::{KeyInit, XSalsa20Poly1305};
use p256::ecdsa::signature::{Signer, Verifier};
use p256::ecdsa::{Signature, SigningKey, VerifyingKey};
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePublicKey};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{error, read_text};
use crate::diagnostic::{Diagnostic, Result};

const PASSWORD: &str = "COSIGN_PASSWORD";
/// Twice what cosign's strongest setting needs. The file names its own cost.
const MOST_SCRYPT_BYTES: u64 = 256 << 20;

pub struct SignKey(SigningKey);

/// Every key in the file counts, so that keys can be rotated.
#[derive(Clone)]
pub struct VerifyKey {
    keys: Vec<VerifyingKey>,
    pub(super) shown: String,
}

impl SignKey {
    pub fn read(path: &Path) -> Result<Self> {
        let (blocks, shown) = pem_blocks(path)?;
        let labels = ["ENCRYPTED SIGSTORE PRIVATE KEY", "ENCRYPTED COSIGN PRIVATE KEY"];
        let block = blocks.iter().find(|block| labels.contains(&block.tag()));
        let sealed = block.and_then(|block| Sealed::parse(block.contents())).ok_or_else(|| {
            error(format!("`{shown}` is not a cosign private key")).hint(
                "name the `cosign.key` of `cosign generate-key-pair` or `cosign import-key-pair`",
            )
        })?;
        let password = std::env::var_os(PASSWORD);
        let der = sealed.open(password.as_deref().unwrap_or_default().as_encoded_bytes());
        let der = der.ok_or_else(|| {
            let problem = if password.is_some() { "does not open" } else { "is not set, for" };
            error(format!("`{PASSWORD}` {problem} `{shown}`"))
                .hint("set it to the password that the key was made with")
        })?;
        SigningKey::from_pkcs8_der(&der).map(Self).map_err(|_| other_algorithm(&shown))
    }

    /// DER in base64. The same message always gives the same signature.
    pub(super) fn sign(&self, message: &[u8]) -> String {
        let signature: Signature = self.0.sign(message);
        STANDARD.encode(signature.to_der())
    }

    /// How a bundle names the public key.
    pub(super) fn hint(&self) -> String {
        let der = self.0.verifying_key().to_public_key_der().expect("a P-256 key has a DER form");
        STANDARD.encode(Sha256::digest(der.as_bytes()))
    }

    pub(super) fn public(&self) -> VerifyKey {
        VerifyKey { keys: vec![*self.0.verifying_key()], shown: String::new() }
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
    pub(super) fn accepts(&self, message: &[u8], signature: &str) -> bool {
        let signature =
            STANDARD.decode(signature).ok().and_then(|der| Signature::from_der(&der).ok());
        signature.is_some_and(|signature| {
            self.keys.iter().any(|key| key.verify(message, &signature).is_ok())
        })
    }
}

/// From a file, or as in cosign from `env://NAME`. With the name for messages.
fn pem_blocks(path: &Path) -> Result<(Vec<pem::Pem>, String)> {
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

fn other_algorithm(shown: &str) -> Diagnostic {
    error(format!("`{shown}` is not an ECDSA key on P-256, the only kind that drench reads"))
        .hint("make one with `cosign generate-key-pair`")
}

/// A key in a NaCl secretbox, whose own key scrypt makes from the password.
struct Sealed {
    cost: scrypt::Params,
    salt: Vec<u8>,
    nonce: [u8; 24],
    ciphertext: Vec<u8>,
}

impl Sealed {
    fn parse(json: &[u8]) -> Option<Self> {
        let json: Value = serde_json::from_slice(json).ok()?;
        let bytes = |value: &Value| STANDARD.decode(value.as_str()?).ok();
        let number = |name: &str| json["kdf"]["params"][name].as_u64();
        let (n, r, p) = (number("N")?, number("r")?, number("p")?);
        let is_known =
            json["kdf"]["name"] == "scrypt" && json["cipher"]["name"] == "nacl/secretbox";
        let work = [r, p, 128].into_iter().try_fold(n, u64::checked_mul)?;
        if !is_known || !n.is_power_of_two() || !(1..=MOST_SCRYPT_BYTES).contains(&work) {
            return None;
        }
        Some(Self {
            cost: scrypt::Params::new(n.ilog2() as u8, r as u32, p as u32).ok()?,
            salt: bytes(&json["kdf"]["salt"])?,
            nonce: bytes(&json["cipher"]["nonce"])?.try_into().ok()?,
            ciphertext: bytes(&json["ciphertext"])?,
        })
    }

    fn open(&self, password: &[u8]) -> Option<Vec<u8>> {
        let mut key = [0; 32];
        scrypt::scrypt(password, &self.salt, &self.cost, &mut key).ok()?;
        XSalsa20Poly1305::new(&key.into()).decrypt(&self.nonce.into(), &self.ciphertext[..]).ok()
    }
}
