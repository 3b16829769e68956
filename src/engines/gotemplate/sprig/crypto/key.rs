//! Private keys: making them, and their PEM forms.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use p256::elliptic_curve::Generate;
use rand_chacha::ChaCha20Rng;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use x509_cert::builder::Builder;
use x509_cert::der::Encode;
use x509_cert::der::asn1::Uint;
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use crate::engines::gotemplate::{Error, Result};

pub enum Key {
    Rsa(rsa::PrivateKey),
    Ecdsa(p256::SecretKey),
    Ed25519(ed25519_dalek::SigningKey),
    /// A DSA key in OpenSSL's form. Go makes these, but no certificate from them.
    Dsa(Vec<u8>),
}

/// Wraps an error of the cryptographic crates.
pub fn failed(error: impl std::fmt::Display) -> Error {
    error.to_string().into()
}

pub fn to_pem(label: &str, der: &[u8]) -> String {
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_config(&pem::Pem::new(label, der), config)
}

const NO_DSA: &str = "a certificate cannot have a DSA key";

impl Key {
    /// `None` for a kind that Sprig does not know.
    pub fn generate(kind: &str, random: &mut ChaCha20Rng) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "" | "rsa" => Self::rsa(random, 4096)?,
            "ecdsa" => Self::Ecdsa(Generate::generate_from_rng(random)),
            "ed25519" => Self::Ed25519(<[u8; 32]>::generate_from_rng(random).into()),
            "dsa" => Self::dsa(random)?,
            _ => return Ok(None),
        }))
    }

    /// A key takes a tenth of a second, and a release draws the same ones in every environment.
    pub fn rsa(random: &mut ChaCha20Rng, bits: usize) -> Result<Self> {
        /// The size and the generator's state; and then the key and the generator's position.
        type KeyCache = BTreeMap<(usize, [u8; 32], u64, u128), (rsa::PrivateKey, u128)>;
        static CACHE: Mutex<KeyCache> = Mutex::new(KeyCache::new());
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let start = (bits, random.get_seed(), random.get_stream(), random.get_word_pos());
        if let Some((key, position)) = cache().get(&start) {
            random.set_word_pos(*position);
            return Ok(Self::Rsa(key.clone()));
        }
        let key = rsa::PrivateKey::new(random, bits).map_err(failed)?;
        cache().insert(start, (key.clone(), random.get_word_pos()));
        Ok(Self::Rsa(key))
    }

    fn dsa(random: &mut ChaCha20Rng) -> Result<Self> {
        let size = dsa::KeySize::DSA_2048_256;
        let group =
            dsa::Components::try_generate_from_rng_with_key_size(random, size).map_err(failed)?;
        let key = dsa::SigningKey::try_generate_from_rng_with_components(random, group)
            .map_err(failed)?;
        let (public, version) = (key.verifying_key(), dsa::BoxedUint::zero());
        let group = public.components();
        let numbers: [&dsa::BoxedUint; 6] =
            [&version, group.p(), group.q(), group.g(), public.y(), key.x()];
        let numbers = numbers.into_iter().map(|number| Uint::new(&number.to_be_bytes()));
        let der = numbers.collect::<Result<Vec<_>, _>>().and_then(|numbers| numbers.to_der());
        der.map(Self::Dsa).map_err(failed)
    }

    pub fn read(text: &[u8]) -> Result<Self> {
        let block = pem::parse(text).map_err(|_| "the private key is not in PEM form")?;
        let der = block.contents();
        let key = match block.tag() {
            "RSA PRIVATE KEY" => rsa::PrivateKey::from_pkcs1_der(der).map(Self::Rsa).ok(),
            "EC PRIVATE KEY" => p256::SecretKey::from_sec1_der(der).map(Self::Ecdsa).ok(),
            "DSA PRIVATE KEY" => Some(Self::Dsa(der.to_vec())),
            "PRIVATE KEY" => (DecodePrivateKey::from_pkcs8_der(der).map(Self::Rsa))
                .or_else(|_| DecodePrivateKey::from_pkcs8_der(der).map(Self::Ecdsa))
                .or_else(|_| DecodePrivateKey::from_pkcs8_der(der).map(Self::Ed25519))
                .ok(),
            _ => None,
        };
        Ok(key.ok_or("the private key must be an unencrypted RSA, P-256 or Ed25519 key")?)
    }

    pub fn pem(&self) -> Result<String> {
        Ok(match self {
            Self::Rsa(key) => {
                to_pem("RSA PRIVATE KEY", key.to_pkcs1_der().map_err(failed)?.as_bytes())
            }
            Self::Ecdsa(key) => to_pem("EC PRIVATE KEY", &key.to_sec1_der().map_err(failed)?),
            Self::Dsa(der) => to_pem("DSA PRIVATE KEY", der),
            Self::Ed25519(key) => {
                // Go leaves the public half out.
                let pair = ed25519_dalek::pkcs8::KeypairBytes {
                    secret_key: key.to_bytes(),
                    public_key: None,
                };
                to_pem("PRIVATE KEY", pair.to_pkcs8_der().map_err(failed)?.as_bytes())
            }
        })
    }

    pub fn public(&self) -> Result<SubjectPublicKeyInfoOwned> {
        match self {
            Self::Rsa(key) => SubjectPublicKeyInfoOwned::from_key(key.as_public_key()),
            Self::Ecdsa(key) => SubjectPublicKeyInfoOwned::from_key(&key.public_key()),
            Self::Ed25519(key) => SubjectPublicKeyInfoOwned::from_key(&key.verifying_key()),
            Self::Dsa(_) => return Err(NO_DSA.into()),
        }
        .map_err(failed)
    }

    pub fn sign<B: Builder>(&self, builder: B) -> Result<B::Output> {
        match self {
            Self::Rsa(key) => {
                builder.build(&rsa::pkcs1v15::SigningKey::<sha2::Sha256>::new(key.clone()))
            }
            Self::Ecdsa(key) => {
                builder.build::<_, p256::ecdsa::DerSignature>(&p256::ecdsa::SigningKey::from(key))
            }
            Self::Ed25519(key) => builder.build(key),
            Self::Dsa(_) => return Err(NO_DSA.into()),
        }
        .map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::SeedableRng;

    use super::*;

    #[test]
    fn a_remembered_key_leaves_the_generator_where_making_it_did() {
        let two_keys = |seed| {
            let mut random = ChaCha20Rng::from_seed([seed; 32]);
            [(); 2].map(|()| match Key::rsa(&mut random, 1024) {
                Ok(Key::Rsa(key)) => key.to_pkcs1_der().unwrap().as_bytes().to_vec(),
                _ => panic!("no RSA key"),
            })
        };
        let first = two_keys(1);
        assert_ne!(first[0], first[1]);
        assert_eq!(two_keys(1), first);
        assert_ne!(two_keys(2)[0], first[0]);
    }
}
