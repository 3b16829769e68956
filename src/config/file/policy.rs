//! An entry of `spec.policies`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::kube::filter::FilterSpec;
use crate::yaml::{At, Kept, Text};

/// A rule that rendered objects must keep to.
#[derive(Deserialize, JsonSchema)]
pub struct PolicySpec {
    /// What findings call it.
    pub name: At<Text>,
    /// Which objects it is for. Default: all.
    #[serde(default, rename = "match")]
    pub filter: Option<Kept<At<FilterSpec>>>,
    /// A CEL expression over `object`, `env` and `vars` that must give true.
    pub rule: At<Text>,
    /// What to say of an object that breaks it.
    #[serde(default)]
    pub message: Option<At<Text>>,
}
