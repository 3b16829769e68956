//! A `delivery` block.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::yaml::{Kept, Node};

/// What `drench export` merges into the objects that it prints. A null removes a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeliverySpec {
    /// For Flux's Kustomizations, and their source.
    #[schemars(with = "Option<FluxParts>")]
    pub flux: Option<Kept<FluxParts>>,
    /// For Argo CD's Applications.
    #[schemars(with = "Option<Parts>")]
    pub argocd: Option<Kept<Parts>>,
}

/// Fields of an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Parts {
    /// Merged into its `metadata`.
    #[serde(rename = "metadata")]
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    _metadata: Option<Node>,
    /// Merged into its `spec`.
    #[serde(rename = "spec")]
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    _spec: Option<Node>,
}

/// Fields of a Kustomization, and of its source.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FluxParts {
    /// Merged into its `metadata`.
    #[serde(rename = "metadata")]
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    _metadata: Option<Node>,
    /// Merged into its `spec`.
    #[serde(rename = "spec")]
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    _spec: Option<Node>,
    /// For the OCIRepository, GitRepository or Bucket. Not on a manifest.
    #[schemars(with = "Option<Parts>")]
    pub source: Option<Kept<Parts>>,
}
