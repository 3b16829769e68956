//! The fields of a kustomization file.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::charts::{ChartSpec, Globals, OldChartSpec};
use super::replacement::ReplacementSpec;
use super::sort::SortOptions;
use super::vars::VarSpec;
use crate::kube::manifest::SelectorSpec;
use crate::kube::transform::FieldSpec;
use crate::kube::transform::image::ImageRule;
use crate::yaml::{At, Text};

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
