//! The fields of a kustomization file.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::sort::SortOptions;
use crate::kube::manifest::SelectorSpec;
use crate::kube::transform::FieldSpec;
use crate::kube::transform::image::ImageRule;
use crate::yaml::{At, Node, Text};

pub type Texts = Vec<At<Text>>;
pub type Pairs = BTreeMap<Text, At<Text>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kustomization {
    pub api_version: At<Text>,
    pub kind: At<Text>,
    #[serde(rename = "metadata")]
    _metadata: Metadata,

    pub resources: Texts,
    pub bases: Texts,
    pub components: Texts,
    pub openapi: Pairs,
    pub crds: Texts,
    pub configurations: Texts,

    pub config_map_generator: Vec<At<GeneratorSpec>>,
    pub secret_generator: Vec<At<GeneratorSpec>>,
    pub generator_options: GeneratorOptions,
    pub helm_charts: Vec<At<ChartSpec>>,
    pub helm_chart_inflation_generator: Vec<At<OldChartSpec>>,
    pub helm_globals: Option<Globals>,

    pub patches_strategic_merge: Texts,
    pub patches: Vec<At<PatchSpec>>,
    pub namespace: At<Text>,
    pub name_prefix: At<Text>,
    pub name_suffix: At<Text>,
    pub labels: Vec<At<LabelSpec>>,
    pub common_labels: At<Pairs>,
    pub common_annotations: At<Pairs>,
    pub patches_json6902: Vec<At<PatchSpec>>,
    pub replicas: Vec<ReplicaSpec>,
    pub images: Vec<ImageRule>,
    pub image_tags: Vec<ImageRule>,
    pub replacements: Vec<At<ReplacementSpec>>,

    pub generators: Texts,
    pub transformers: Texts,
    pub validators: Texts,

    pub vars: Vec<At<VarSpec>>,
    pub sort_options: Option<At<SortOptions>>,
    pub build_metadata: Texts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: Text,
    namespace: Text,
    labels: Pairs,
    annotations: Pairs,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct GeneratorSpec {
    pub name: At<Text>,
    pub namespace: At<Text>,
    pub behavior: At<Text>,
    pub literals: Texts,
    pub files: Texts,
    pub envs: Texts,
    pub env: At<Text>,
    pub options: GeneratorOptions,
    #[serde(rename = "type")]
    pub secret_type: Option<At<Text>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GeneratorOptions {
    pub labels: Pairs,
    pub annotations: Pairs,
    pub disable_name_suffix_hash: bool,
    pub immutable: At<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PatchSpec {
    pub path: At<Text>,
    pub patch: At<Text>,
    pub target: Option<SelectorSpec>,
    pub options: PatchOptions,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PatchOptions {
    /// The patch may change the object's name.
    pub allow_name_change: bool,
    /// The patch may change the object's kind.
    pub allow_kind_change: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LabelSpec {
    pub pairs: Pairs,
    pub include_selectors: bool,
    pub include_templates: bool,
    pub fields: Vec<FieldSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ReplicaSpec {
    pub name: At<Text>,
    pub count: At<i64>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Globals {
    pub chart_home: At<Text>,
    /// Where Helm would keep its own files.
    pub config_home: Text,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ChartSpec {
    pub name: At<Text>,
    pub version: Text,
    pub repo: At<Text>,
    pub release_name: At<Text>,
    pub namespace: At<Text>,
    pub values_file: At<Text>,
    pub additional_values_files: Texts,
    pub values_inline: Option<Node>,
    pub values_merge: At<Text>,
    #[serde(rename = "includeCRDs")]
    pub include_crds: bool,
    pub skip_hooks: bool,
    pub skip_tests: bool,
    pub api_versions: Vec<String>,
    pub kube_version: String,
    pub name_template: At<Text>,
    /// This changes only what Helm logs.
    pub debug: bool,
    pub devel: bool,
}

/// An entry of the deprecated `helmChartInflationGenerator`. kustomize ignores the last four.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldChartSpec {
    pub chart_name: At<Text>,
    pub chart_version: Text,
    pub chart_repo_url: At<Text>,
    pub chart_home: At<Text>,
    pub values: At<Text>,
    pub values_local: Option<Node>,
    pub values_merge: At<Text>,
    pub release_name: At<Text>,
    pub helm_home: Text,
    pub helm_bin: Text,
    pub chart_repo_name: Text,
    pub release_namespace: Text,
    pub extra_args: Vec<Text>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplacementSpec {
    pub path: At<Text>,
    pub source: Option<At<SourceSpec>>,
    pub source_value: Option<At<Text>>,
    pub targets: Option<Vec<At<TargetSpec>>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceSpec {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
    pub field_path: At<Text>,
    pub options: FieldOptions,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TargetSpec {
    pub select: Option<SelectorSpec>,
    pub reject: Vec<SelectorSpec>,
    pub field_paths: Vec<At<Text>>,
    pub options: FieldOptions,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct FieldOptions {
    pub delimiter: At<Text>,
    pub index: At<i64>,
    pub create: bool,
    /// kustomize accepts it and does nothing with it.
    #[serde(rename = "encoding")]
    _encoding: Text,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct VarSpec {
    pub name: At<Text>,
    pub objref: ObjectRef,
    pub fieldref: FieldRef,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectRef {
    pub api_version: Text,
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldRef {
    pub field_path: At<Text>,
}
