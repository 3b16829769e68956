//! Tests that run against a cluster, with Tazuna's names.

use serde::{Deserialize, Serialize};

use crate::yaml::Text;

/// A question to the cluster, asked until it has the right answer.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// What to ask. The block of that name has the details.
    #[serde(rename = "type")]
    pub kind: TestType,
    /// Whether it runs before or after the objects are applied. Default: `after`.
    pub phase: Option<Phase>,
    /// How many attempts in a row must pass. Default: 1.
    pub min_consecutive_success_count: Option<u32>,
    /// How many failures in a row end it. Default: no limit.
    pub min_consecutive_failure_count: Option<u32>,
    /// How long it may take. Default: no limit.
    pub timeout_seconds: Option<u32>,
    /// The pause between attempts. Default: 2.
    pub interval_seconds: Option<u32>,
    /// Settings for `type: wait-until`.
    pub wait_until: Option<WaitUntil>,
    /// Settings for `type: exist-nonexist`.
    pub exist_non_exist: Option<ExistNonExist>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "render", schemars(with = "Spellings"))]
pub enum TestType {
    #[serde(rename = "wait-until", alias = "WaitUntil")]
    WaitUntil,
    #[serde(rename = "exist-nonexist", alias = "ExistNonExist")]
    ExistNonExist,
}

/// A schema lists no aliases by itself.
#[cfg(feature = "render")]
#[derive(schemars::JsonSchema)]
#[schemars(description = "The kind of test, in either spelling.")]
#[expect(dead_code, reason = "only its schema is used")]
enum Spellings {
    #[schemars(rename = "wait-until")]
    Wait,
    WaitUntil,
    #[schemars(rename = "exist-nonexist")]
    Exist,
    ExistNonExist,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Before,
    #[default]
    After,
}

/// A condition that an object must come to meet.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
pub struct WaitUntil {
    /// The object's type.
    pub resource: ObjectType,
    /// Its namespace.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub namespace: Option<Text>,
    /// Its name.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub name: Text,
    /// CEL over `object`.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub condition: Text,
}

/// An object that must come, or go.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ExistNonExist {
    /// The object's type.
    pub resource: ObjectType,
    /// Its namespace.
    #[cfg_attr(feature = "render", schemars(with = "Option<String>"))]
    pub namespace: Option<Text>,
    /// Its name.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub name: Text,
    /// Whether it must exist. Default: false.
    #[serde(default)]
    pub should_exist: bool,
}

/// A type of object.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "render", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ObjectType {
    /// Its API version.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub api_version: Text,
    /// Its kind.
    #[cfg_attr(feature = "render", schemars(with = "String"))]
    pub kind: Text,
}
