//! An `apply` block.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::kube::filter::FilterSpec;
use crate::store::index::ApplySettings;
use crate::yaml::{At, Text};

/// How objects are applied to a cluster.
#[derive(JsonSchema)]
#[schemars(rename = "ApplySettings")]
#[expect(dead_code, reason = "it only gives the schema")]
pub struct ApplyBlock {
    #[schemars(flatten)]
    settings: ApplySettings,
    /// Fields that are set on creation, and then left to others.
    ignore: Option<Vec<IgnoreSpec>>,
}

/// Some fields of some objects.
#[derive(Deserialize, JsonSchema)]
pub struct IgnoreSpec {
    /// Which objects. Default: all.
    pub r#match: Option<At<FilterSpec>>,
    /// Such as `spec.replicas`, `data["a.txt"]`, `webhooks[*].clientConfig` or `/spec/replicas`.
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<At<Text>>,
}
