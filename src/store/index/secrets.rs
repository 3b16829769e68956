//! Secrets that the applier makes. The index says where each value is kept, and never what it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::yaml::Text;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretRef {
    pub name: Text,
    pub namespace: Text,
    #[serde(rename = "type")]
    pub kind: Text,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<Text, Text>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<Text, Text>,
    /// By the key that the value gets in the Secret.
    #[serde(default)]
    pub keys: BTreeMap<Text, ValueRef>,
}

/// Where one value is kept.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ValueRef {
    pub provider: ProviderKind,
    /// The file of an `envfile` or `tfstate` provider.
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub path: Text,
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub vault: Text,
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub item: Text,
    /// A 1Password field, a variable, or a Terraform address.
    pub field: Text,
    /// `field` is the label of a 1Password field, and not its id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_label: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProviderKind {
    #[default]
    Op,
    Envfile,
    Tfstate,
}

impl SecretRef {
    pub fn describe(&self) -> String {
        format!("Secret `{}/{}`", self.namespace, self.name)
    }
}
