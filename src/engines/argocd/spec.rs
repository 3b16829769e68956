//! The fields of an Application, as its CustomResourceDefinition has them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, Result};
use crate::yaml::{At, Decoder, Node, Rules, Text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub project: At<Text>,
    pub destination: At<Destination>,
    pub source: Option<Node>,
    pub sources: Vec<Node>,
    pub source_hydrator: Option<Hydrator>,
    pub sync_policy: SyncPolicy,
    pub ignore_differences: Vec<IgnoreRule>,
    #[serde(rename = "info")]
    _info: Option<Node>,
    #[serde(rename = "revisionHistoryLimit")]
    _revision_history_limit: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Destination {
    pub name: At<Text>,
    pub server: At<Text>,
    pub namespace: At<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hydrator {
    pub dry_source: Node,
    #[serde(default, rename = "syncSource")]
    _sync_source: Option<Node>,
    #[serde(default, rename = "hydrateTo")]
    _hydrate_to: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncPolicy {
    pub automated: Option<Automated>,
    pub sync_options: Vec<At<Text>>,
    pub managed_namespace_metadata: Option<NamespaceMetadata>,
    #[serde(rename = "retry")]
    _retry: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Automated {
    pub enabled: Option<bool>,
    pub prune: bool,
    #[serde(rename = "selfHeal")]
    _self_heal: bool,
    #[serde(rename = "allowEmpty")]
    _allow_empty: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NamespaceMetadata {
    pub labels: Pairs,
    pub annotations: Pairs,
}

/// An entry of `ignoreDifferences`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IgnoreRule {
    pub group: Text,
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
    pub json_pointers: Vec<At<Text>>,
    pub jq_path_expressions: Vec<At<Text>>,
    pub managed_fields_managers: Vec<At<Text>>,
}

pub type Pairs = BTreeMap<Text, At<Text>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceSpec {
    #[serde(rename = "repoURL")]
    pub url: At<Text>,
    pub path: At<Text>,
    pub chart: At<Text>,
    pub target_revision: At<Text>,
    pub tag_prefix: At<Text>,
    #[serde(rename = "ref")]
    pub reference: At<Text>,
    #[serde(rename = "name")]
    _name: Text,
    pub helm: Option<At<HelmOptions>>,
    pub kustomize: Option<At<KustomizeOptions>>,
    pub directory: Option<At<DirectoryOptions>>,
    pub plugin: Option<At<PluginOptions>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmOptions {
    pub release_name: At<Text>,
    pub namespace: At<Text>,
    pub value_files: Vec<At<Text>>,
    pub ignore_missing_value_files: bool,
    pub values: At<Text>,
    pub values_object: Option<Node>,
    pub parameters: Vec<Parameter>,
    pub file_parameters: Vec<FileParameter>,
    pub skip_crds: bool,
    pub skip_tests: bool,
    pub skip_schema_validation: bool,
    pub kube_version: Text,
    pub api_versions: Vec<String>,
    #[serde(rename = "passCredentials")]
    _pass_credentials: bool,
    #[serde(rename = "version")]
    _version: Text,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameter {
    pub name: At<Text>,
    pub value: At<Text>,
    pub force_string: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct FileParameter {
    pub name: At<Text>,
    pub path: At<Text>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizeOptions {
    pub name_prefix: At<Text>,
    pub name_suffix: At<Text>,
    pub namespace: At<Text>,
    pub images: Vec<At<Text>>,
    pub replicas: Vec<Replicas>,
    pub common_labels: Pairs,
    pub force_common_labels: bool,
    pub label_without_selector: bool,
    pub label_include_templates: At<bool>,
    pub common_annotations: Pairs,
    pub force_common_annotations: bool,
    pub common_annotations_envsubst: bool,
    pub patches: Vec<Node>,
    pub components: Vec<At<Text>>,
    pub ignore_missing_components: bool,
    pub kube_version: Text,
    pub api_versions: Vec<String>,
    pub version: At<Text>,
}

#[derive(Clone, Deserialize)]
pub struct Replicas {
    pub name: At<Text>,
    /// It is a number, or one in quotes.
    pub count: Node,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DirectoryOptions {
    pub recurse: bool,
    pub include: At<Text>,
    pub exclude: At<Text>,
    pub disable_extension_filter: bool,
    pub jsonnet: JsonnetOptions,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JsonnetOptions {
    pub ext_vars: Vec<JsonnetVariable>,
    pub tlas: Vec<JsonnetVariable>,
    pub libs: Vec<At<Text>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct JsonnetVariable {
    pub name: At<Text>,
    pub value: At<Text>,
    pub code: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PluginOptions {
    pub name: At<Text>,
    pub env: Vec<PluginVariable>,
    pub parameters: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PluginVariable {
    pub name: At<Text>,
    pub value: At<Text>,
}

/// Reads as the API server does: a number is no string, and an unknown field is dropped.
pub fn decode<T: DeserializeOwned>(node: &Node, warnings: &mut Vec<Diagnostic>) -> Result<T> {
    let decoder = Decoder::new(Rules { unknown_fields: true, ..Rules::default() });
    let decoded = decoder.decode(node);
    warnings.extend(decoder.into_warnings());
    decoded
}

impl SourceSpec {
    /// Argo CD drops a tool's block that has only zero values, so such a block chooses no tool.
    pub fn normalized(source: &Node) -> Node {
        fn is_zero(node: &Node) -> bool {
            match node.as_map() {
                Some(_) => node.children().all(is_zero),
                None if node.as_seq().is_some() => node.is_void(),
                None => node.is_null() || matches!(node.text(), "" | "false"),
            }
        }
        let mut source = source.clone();
        for tool in ["helm", "kustomize", "directory"] {
            let is_set = |block: &Node| block.get("valuesObject").is_some_and(|it| !it.is_null());
            if source.get(tool).is_some_and(|block| is_zero(block) && !is_set(block)) {
                source.remove(tool);
            }
        }
        source
    }

    pub fn is_oci(&self) -> bool {
        self.url.starts_with("oci://")
    }

    /// Such a source only lends its files to the others.
    pub fn is_only_reference(&self) -> bool {
        !self.reference.is_empty()
            && self.path.is_empty()
            && self.chart.is_empty()
            && !self.is_oci()
    }
}

/// `text`, unless it is empty.
pub fn given(text: &At<Text>) -> Option<&At<Text>> {
    Some(text).filter(|text| !text.is_empty())
}
