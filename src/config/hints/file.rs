//! The fields of `drench.hint.yaml`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::formats::Format;
use crate::diagnostic::Origin;
use crate::yaml::{At, Kind, Node, Text};

/// What the vars of a drench project, or of one manifest, must look like.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HintFile {
    /// Optional. A version after `drench/v1` is refused.
    #[serde(rename = "apiVersion")]
    _api_version: Option<String>,
    /// Optional, and not checked.
    #[serde(rename = "kind")]
    _kind: Option<String>,
    /// A hint for each var, by name. Vars that are not listed pass unchecked.
    #[schemars(with = "Option<BTreeMap<String, VarHint>>")]
    pub vars: Option<Node>,
    /// Conditions on several vars at once.
    pub rules: Vec<At<Rule>>,
}

/// What one var must look like.
#[derive(Deserialize, JsonSchema)]
pub struct VarHint {
    /// The type of the value.
    #[serde(rename = "type")]
    pub kind: VarType,
    /// What the var is for. It is shown with each violation.
    pub description: Option<String>,
    /// The var must be set. Excludes `default`, `required_with` and `required_without`.
    #[serde(default)]
    pub required: bool,
    /// The value where nothing else sets the var.
    pub default: Option<Node>,
    /// The var must be set if any of these is.
    #[serde(default)]
    pub required_with: Vec<At<Text>>,
    /// The var must be set if none of these is.
    #[serde(default)]
    pub required_without: Vec<At<Text>>,
    /// The form of a string, unless it is empty.
    pub format: Option<Format>,
    /// A regular expression that a string must match somewhere. Anchor it with `^` and `$`.
    pub pattern: Option<String>,
    /// The only values allowed.
    #[serde(rename = "enum")]
    pub allowed: Option<Vec<Node>>,
    /// The smallest number allowed.
    #[schemars(with = "Option<f64>")]
    pub minimum: Option<Node>,
    /// The largest number allowed.
    #[schemars(with = "Option<f64>")]
    pub maximum: Option<Node>,
    /// A JSON Schema (draft 2020-12) that the value must also satisfy.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub schema: Option<Node>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VarType {
    /// Text.
    String,
    /// A list.
    Slice,
    /// Keys and values.
    Map,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// `true` or `false`.
    Boolean,
}

/// A condition on several vars.
#[derive(Deserialize, JsonSchema)]
pub struct Rule {
    /// What the rule asks for.
    #[serde(rename = "type")]
    _kind: RuleType,
    /// Two or more of the vars of this file.
    pub vars: Vec<At<Text>>,
    /// What to tell the user when the rule is broken.
    pub message: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RuleType {
    /// At least one of the vars must be set.
    OneofRequired,
}

impl VarType {
    pub fn json_name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Slice => "array",
            Self::Map => "object",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }

    /// The value of an optional var without a default. A number has none, because an unasked-for
    /// zero could scale a workload down.
    pub fn blank(self, origin: Origin) -> Option<Node> {
        match self {
            Self::String => Some(Node::string("", origin)),
            Self::Slice => Some(Node::empty(Kind::Seq, origin)),
            Self::Map => Some(Node::empty(Kind::Map, origin)),
            Self::Boolean => Some(Node::bool(false, origin)),
            Self::Integer | Self::Number => None,
        }
    }
}
