//! The stored form of an environment: the one shape that Flux, Argo CD and `oras pull` all read.

use bytes::Bytes;
use serde_json::{Value, json};

use super::oci::{LAYER_TYPE, MANIFEST_TYPE};
use super::repository::describe;
use super::{Manifest, archive, digest};
use crate::index;

/// What follows it is the version of the format.
pub(super) const ARTIFACT_FAMILY: &str = "application/vnd.drench.environment.";
pub(super) const ARTIFACT_TYPE: &str = "application/vnd.drench.environment.v1";
pub(super) const PROVENANCE_TYPE: &str = "application/vnd.drench.source.v1";
pub(super) const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";
pub(super) const EMPTY: Bytes = Bytes::from_static(b"{}");

#[derive(Clone)]
pub struct Artifact {
    /// The manifest's, which depends on the files' paths and bytes alone.
    pub digest: String,
    pub manifest: Manifest,
    /// The files, as a gzipped tar.
    pub layer: Bytes,
}

impl Artifact {
    /// The layer before it is gzipped. `objects` are paths and contents, in any order.
    pub fn tar<'a>(
        index_text: &'a str,
        objects: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Vec<u8> {
        let mut files: Vec<_> = objects.collect();
        files.sort_unstable();
        let index = (index::FILE_NAME, index_text.as_bytes());
        archive::tar([index].into_iter().chain(files))
    }

    pub fn new<'a>(
        index_text: &'a str,
        objects: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Self {
        let layer = archive::gzip(&Self::tar(index_text, objects));
        // Spelled out, since the order in which serde_json writes keys depends on its features.
        let text = format!(
            concat!(
                r#"{{"schemaVersion":2,"mediaType":"{}","artifactType":"{}","#,
                r#""config":{{"mediaType":"{}","digest":"{}","size":2}},"#,
                r#""layers":[{{"mediaType":"{}","digest":"{}","size":{},"annotations":"#,
                r#"{{"io.deis.oras.content.unpack":"true","org.opencontainers.image.title":"."}}}}]}}"#,
            ),
            MANIFEST_TYPE,
            ARTIFACT_TYPE,
            EMPTY_TYPE,
            digest(EMPTY),
            LAYER_TYPE,
            digest(&layer),
            layer.len(),
        );
        let manifest = Manifest::new(MANIFEST_TYPE, text.into());
        Self { digest: manifest.digest.clone(), manifest, layer: layer.into() }
    }

    /// A manifest that says something about this one, and leaves its digest alone.
    pub(super) fn referrer(
        &self,
        artifact_type: &str,
        layer: Value,
        annotations: Value,
    ) -> Manifest {
        Manifest::of(&json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "artifactType": artifact_type,
            "config": describe(EMPTY_TYPE, &EMPTY),
            "layers": [layer],
            "subject": describe(MANIFEST_TYPE, &self.manifest.bytes),
            "annotations": annotations,
        }))
    }
}
