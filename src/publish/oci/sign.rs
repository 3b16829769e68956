//! Signs artifacts with a cosign key, in both of cosign's formats.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crypto_secretbox::aead::Aead;
use crypto_secretbox::{KeyInit, XSalsa20Poly1305};
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use p256::pkcs8::{DecodePrivateKey, EncodePublicKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::diagnostic::{Result, error};
use crate::store::registry::artifact::Referrer;
use crate::store::registry::keys::{other_algorithm, pem_blocks};
use crate::store::registry::oci::{self, CONFIG_TYPE, MANIFEST_TYPE, describe};
use crate::store::registry::signature::{
    BUNDLE_TYPE, PAYLOAD_KIND, PAYLOAD_TYPE, PREDICATE_TYPE, SIGNATURE_ANNOTATION, STATEMENT_TYPE,
    layers_under_tag, signature_tag, signed_bytes,
};
use crate::store::registry::{Artifact, Manifest, Place, Repository, VerifyKey};

const PASSWORD: &str = "COSIGN_PASSWORD";
/// Twice what cosign's strongest setting needs. The file names its own cost.
const MOST_SCRYPT_BYTES: u64 = 256 << 20;

pub struct SignKey(SigningKey);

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

    /// Gives DER in base64. The same message always gives the same signature.
    fn sign(&self, message: &[u8]) -> String {
        let signature: Signature = self.0.sign(message);
        STANDARD.encode(signature.to_der())
    }

    /// How a bundle names the public key.
    fn hint(&self) -> String {
        let der = self.0.verifying_key().to_public_key_der().expect("a P-256 key has a DER form");
        STANDARD.encode(Sha256::digest(der.as_bytes()))
    }

    fn public(&self) -> VerifyKey {
        VerifyKey::from(*self.0.verifying_key())
    }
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

pub(super) fn bundle(artifact: &Artifact, key: &SignKey) -> Referrer {
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"digest": {"sha256": artifact.digest.strip_prefix("sha256:")}, "annotations": {}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": {},
    })
    .to_string();
    let bundle = json!({
        "mediaType": BUNDLE_TYPE,
        "verificationMaterial": {"publicKey": {"hint": key.hint()}},
        "dsseEnvelope": {
            "payload": STANDARD.encode(&statement),
            "payloadType": STATEMENT_TYPE,
            "signatures": [{"sig": key.sign(&signed_bytes(statement.as_bytes()))}],
        },
    })
    .to_string();
    let annotations = json!({
        "dev.sigstore.bundle.content": "dsse-envelope",
        "dev.sigstore.bundle.predicateType": PREDICATE_TYPE,
    });
    artifact.referrer(Some(BUNDLE_TYPE), (BUNDLE_TYPE, bundle.into()), annotations)
}

/// Adds a layer to the signatures under the tag, unless this key has signed there already. No
/// payload is read back, since the right to push to ECR does not include that.
pub(super) async fn sign_under_tag(
    repository: &Repository,
    digest: &str,
    key: &SignKey,
) -> Result<()> {
    let identity = match &repository.reference.place {
        Place::Registry { host, name } => format!("{host}/{name}"),
        Place::Layout(_) => String::new(),
    };
    let payload = json!({
        "critical": {
            "identity": {"docker-reference": identity},
            "image": {"docker-manifest-digest": digest},
            "type": PAYLOAD_KIND,
        },
        "optional": null,
    })
    .to_string();
    repository.put_blob(&payload.clone().into()).await?;
    let mut layer = describe(PAYLOAD_TYPE, payload.as_bytes());
    let mut layers = layers_under_tag(repository, digest).await?;
    let is_ours = |other: &Value| {
        let signature = other["annotations"][SIGNATURE_ANNOTATION].as_str().unwrap_or_default();
        other["digest"] == layer["digest"] && key.public().accepts(payload.as_bytes(), signature)
    };
    if layers.iter().any(is_ours) {
        return Ok(());
    }
    layer["annotations"] = json!({SIGNATURE_ANNOTATION: key.sign(payload.as_bytes())});
    layers.push(layer);
    let digests: Vec<&str> = layers.iter().filter_map(|layer| layer["digest"].as_str()).collect();
    let config = oci::config(&digests);
    let manifest = Manifest::of(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "config": describe(CONFIG_TYPE, &config),
        "layers": layers,
    }));
    repository.put_blob(&config).await?;
    repository
        .put_manifest(&signature_tag(digest), &manifest)
        .await
        .map(drop)
        .map_err(|it| it.error)
}
