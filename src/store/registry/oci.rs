//! The part of the OCI image specification that drench reads and writes.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Deserialize;

pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
pub const INDEX_TYPE: &str = "application/vnd.oci.image.index.v1+json";
pub const CONFIG_TYPE: &str = "application/vnd.oci.image.config.v1+json";
pub const LAYER_TYPE: &str = "application/vnd.oci.image.layer.v1.tar+gzip";

pub const REVISION: &str = "org.opencontainers.image.revision";
pub const SOURCE: &str = "org.opencontainers.image.source";
pub const TAG: &str = "org.opencontainers.image.ref.name";

/// The manifest of one artifact.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub artifact_type: Option<String>,
    pub annotations: Option<BTreeMap<String, serde_json::Value>>,
    pub layers: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    pub digest: String,
    pub size: u64,
}

/// The config of an image that runs nowhere, for layers with these digests before compression.
/// Quay wants `rootfs`, and Artifactory a `history` of the same length. It has no `created`, which
/// a cleanup policy would take for the age of a tag.
pub fn config(layers: &[&str]) -> Bytes {
    let quoted: Vec<String> = layers.iter().map(|digest| format!(r#""{digest}""#)).collect();
    let history = vec![r#"{"created":"1970-01-01T00:00:00Z","created_by":"drench"}"#; layers.len()];
    let text = format!(
        concat!(
            r#"{{"architecture":"unknown","os":"unknown","config":{{}},"history":[{}],"#,
            r#""rootfs":{{"type":"layers","diff_ids":[{}]}}}}"#,
        ),
        history.join(","),
        quoted.join(","),
    );
    text.into()
}
