//! The `spec` of an ApplicationSet. Its generators are read as they run, since a matrix changes them.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::yaml::{At, Node, Text};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub generators: Vec<Node>,
    pub template: Node,
    pub template_patch: Option<At<Text>>,
    #[serde(default)]
    pub go_template: bool,
    #[serde(default)]
    pub go_template_options: Vec<At<Text>>,
    pub sync_policy: Option<Node>,
    pub strategy: Option<Node>,
    // These matter only to a controller that compares its Applications with live ones.
    #[serde(rename = "applyNestedSelectors")]
    _apply_nested_selectors: Option<IgnoredAny>,
    #[serde(rename = "preservedFields")]
    _preserved_fields: Option<IgnoredAny>,
    #[serde(rename = "ignoreApplicationDifferences")]
    _ignore_application_differences: Option<IgnoredAny>,
}
