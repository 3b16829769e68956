//! The hash of an object's data.

use crate::inputs::sha256;
use crate::yaml::{Node, Text, json};

/// What a server adds to `metadata`.
pub const SERVER_FIELDS: [&str; 6] =
    ["resourceVersion", "uid", "creationTimestamp", "generation", "managedFields", "selfLink"];

/// Tazuna's ContentHash of a typed tree: the same whatever the layout, and whatever a server has added.
pub fn content_hash(object: &Node) -> Text {
    let mut object = object.clone();
    object.remove("status");
    if let Some(metadata) = object.get_mut("metadata").and_then(Node::as_map_mut) {
        metadata.retain(|entry| !SERVER_FIELDS.contains(&entry.key.text.as_str()));
    }
    sha256(json::to_string(&object, json::Options { floats_only: true, indented: false }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Sources;
    use crate::yaml::{parse_one, typing};

    fn hash(text: &str) -> Text {
        let parsed = parse_one(&Sources::default().add_file("t".into(), text.into())).unwrap();
        content_hash(&typing::as_kubernetes(&parsed).unwrap())
    }

    #[test]
    fn matches_tazunas_vectors() {
        let config_map =
            "{apiVersion: v1, kind: ConfigMap, data: {q: \"a<b&é\\n\"}, status: {x: 1},
            metadata: {name: demo, namespace: shop, uid: u, creationTimestamp: null}}";
        assert_eq!(
            hash(config_map),
            "fdbfec2aee6c9f79f3d84a5c6ff87bf320e5d772d9e2d09b789b79337fd0c4f8"
        );
        let numbers = "{apiVersion: x.test/v1, kind: T, metadata: {name: t},
            spec: {a: 1.0, b: 0644, c: yes, d: 9007199254740993, e: 1e21, f: 0.0000001, g: null}}";
        assert_eq!(
            hash(numbers),
            "6d703e77daeccc5ca9d6f0245e3726292253afa1ddb651611270c018e7d526b9"
        );
    }
}
