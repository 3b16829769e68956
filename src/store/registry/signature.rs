//! cosign's two formats: a Sigstore bundle that refers to the artifact, which is cosign 3's, and a
//! manifest under the tag `sha256-HEX.sig`, which is all that older verifiers read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::artifact::{Referrer, is_record};
use super::http::SMALL_BYTES;
use super::oci::{self, CONFIG_TYPE, MANIFEST_TYPE};
use super::reference::Place;
use super::repository::{describe, tag_for};
use super::{Artifact, Manifest, Repository, SignKey, VerifyKey, error};
use crate::diagnostic::Result;

const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
const PREDICATE_TYPE: &str = "https://sigstore.dev/cosign/sign/v1";
const PAYLOAD_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const PAYLOAD_KIND: &str = "cosign container image signature";
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";

/// The nearest that any signature came to being right.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Unsigned,
    OtherKey,
    OtherDigest,
    Signed,
}

impl Finding {
    fn of(is_by_key: bool, names_digest: bool) -> Self {
        match (is_by_key, names_digest) {
            (false, _) => Self::OtherKey,
            (true, false) => Self::OtherDigest,
            (true, true) => Self::Signed,
        }
    }
}

pub async fn verify(repository: &Repository, digest: &str, key: &VerifyKey) -> Result<()> {
    let in_bundles = check_bundles(repository, digest, key).await;
    if in_bundles == Ok(Finding::Signed) {
        return Ok(());
    }
    let under_tag =
        check_layers(repository, &layers_under_tag(repository, digest).await?, digest, key).await?;
    if under_tag == Finding::Signed {
        return Ok(());
    }
    let (name, shown) = (format!("{}@{digest}", repository.reference.repository()), &key.shown);
    Err(match under_tag.max(in_bundles?) {
        Finding::Unsigned => error(format!("`{name}` is not signed"))
            .hint("push it with `--sign-key`; if it was copied here, copy it with `oras cp -r`"),
        Finding::OtherKey => error(format!("`{name}` is signed, but not by the key `{shown}`"))
            .hint("check that the key is the publisher's; if it is, do not trust the artifact"),
        _ => error(format!("the signature beside `{name}` is of another digest"))
            .hint("do not trust the artifact; find out who wrote to the repository"),
    })
}

async fn check_bundles(repository: &Repository, digest: &str, key: &VerifyKey) -> Result<Finding> {
    let mut best = Finding::Unsigned;
    for entry in repository.referrers(digest).await? {
        // cosign may list a bundle under the type of its config, so no type can be asked for.
        let Some(referrer) = entry["digest"].as_str().filter(|_| !is_record(&entry)) else {
            continue;
        };
        let Some(Ok(image)) = repository.find_manifest(referrer).await?.map(|found| found.image())
        else {
            continue;
        };
        for layer in image.layers.iter().filter(|layer| layer.media_type == BUNDLE_TYPE) {
            let bundle = repository.blob(layer, SMALL_BYTES).await?;
            best = best.max(check_bundle(&bundle, digest, key).unwrap_or(Finding::Unsigned));
            if best == Finding::Signed {
                return Ok(best);
            }
        }
    }
    Ok(best)
}

/// `None` for what is no signature, such as an attestation of something else.
fn check_bundle(bundle: &[u8], digest: &str, key: &VerifyKey) -> Option<Finding> {
    let envelope = &serde_json::from_slice::<Value>(bundle).ok()?["dsseEnvelope"];
    let payload = STANDARD.decode(envelope["payload"].as_str()?).ok()?;
    let statement: Value = serde_json::from_slice(&payload).ok()?;
    if envelope["payloadType"] != STATEMENT_TYPE || statement["predicateType"] != PREDICATE_TYPE {
        return None;
    }
    let (message, hex) = (signed_bytes(&payload), digest.strip_prefix("sha256:")?);
    let mut signatures =
        envelope["signatures"].as_array()?.iter().filter_map(|one| one["sig"].as_str());
    Some(Finding::of(
        signatures.any(|signature| key.accepts(&message, signature)),
        statement["subject"].as_array()?.iter().any(|subject| subject["digest"]["sha256"] == hex),
    ))
}

/// DSSE signs the payload together with its type.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    let head = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", STATEMENT_TYPE.len(), payload.len());
    [head.as_bytes(), payload].concat()
}

fn signature_tag(digest: &str) -> String {
    tag_for(digest) + ".sig"
}

async fn layers_under_tag(repository: &Repository, digest: &str) -> Result<Vec<Value>> {
    let manifest = repository.find_manifest(&signature_tag(digest)).await?;
    Ok(manifest
        .and_then(|manifest| manifest.json()["layers"].as_array().cloned())
        .unwrap_or_default())
}

async fn check_layers(
    repository: &Repository,
    layers: &[Value],
    digest: &str,
    key: &VerifyKey,
) -> Result<Finding> {
    let mut best = Finding::Unsigned;
    for layer in layers.iter().filter(|layer| layer["mediaType"] == PAYLOAD_TYPE) {
        let signature = layer["annotations"][SIGNATURE_ANNOTATION].as_str().unwrap_or_default();
        let Ok(descriptor) = serde_json::from_value(layer.clone()) else { continue };
        let payload = repository.blob(&descriptor, SMALL_BYTES).await?;
        let claim = &serde_json::from_slice::<Value>(&payload).unwrap_or_default()["critical"];
        let names_digest =
            claim["image"]["docker-manifest-digest"] == digest && claim["type"] == PAYLOAD_KIND;
        best = best.max(Finding::of(key.accepts(&payload, signature), names_digest));
        if best == Finding::Signed {
            break;
        }
    }
    Ok(best)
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
