//! An entry of `manifests`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::apply::ApplyBlock;
use super::delivery::DeliverySpec;
use super::overlay::OverlaySpec;
use crate::engines::argocd::ArgoCdSpec;
use crate::engines::flux::FluxSpec;
use crate::engines::helmfile::HelmfileSpec;
use crate::engines::single::{FilesSpec, HelmSpec, KustomizeSpec};
use crate::kube::filter::FilterSpec;
use crate::store::index::Test;
use crate::yaml::{At, Kept, Node, Text};

/// A source of objects, or a group of such sources.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ManifestSpec {
    /// Its name, and that of its directory in the tree. Optional with `includes`.
    pub name: Option<At<Text>>,
    /// What kind of source it is.
    #[serde(rename = "type")]
    pub kind: Option<At<ManifestType>>,
    /// Where the source is: a path from the file that names it, or a URL.
    pub path: Option<At<Text>>,
    /// Project files whose manifests take this entry's place.
    pub includes: Option<Vec<Include>>,
    /// Labels for `--tags`.
    pub tags: Vec<At<Text>>,
    /// Manifests that must be applied before this one.
    pub depends_on: Vec<At<Text>>,
    /// A condition over `env` and `vars`. Where it is false, the manifest is left out.
    pub when: Option<At<Text>>,
    /// Vars for this manifest, which win over `spec.vars` and lose to an environment's.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub vars: Option<Node>,
    /// Changes to its objects.
    pub overlay: Option<Kept<OverlaySpec>>,
    /// Which of its objects to keep.
    pub filter: Option<Kept<At<FilterSpec>>>,
    /// How it is applied.
    #[schemars(with = "Option<ApplyBlock>")]
    pub apply: Option<Node>,
    /// Tests that `drench-apply` runs before or after it.
    #[schemars(with = "Vec<Test>")]
    pub tests: Vec<Node>,
    /// Merged over the environment's `delivery`.
    #[schemars(with = "Option<DeliverySpec>")]
    pub delivery: Option<Node>,
    /// The namespace for its objects that name none.
    pub default_namespace: Option<At<Text>>,
    /// It may render to no objects.
    pub allow_empty: bool,
    /// Settings for `type: kustomize`.
    pub kustomize: Option<At<KustomizeSpec>>,
    /// Settings for `type: helm`, and for the charts of other types.
    pub helm: Option<HelmSpec>,
    /// Settings for `type: helmfile`.
    pub helmfile: Option<HelmfileSpec>,
    /// Settings for `type: argocd`.
    pub argocd: Option<Box<ArgoCdSpec>>,
    /// Settings for `type: flux`.
    pub flux: Option<Box<FluxSpec>>,
    /// Settings for `type: template`.
    pub template: Option<FilesSpec>,
    /// Settings for `type: yaml`.
    pub yaml: Option<FilesSpec>,
    /// Settings for `type: oras`.
    pub oras: Option<OrasSpec>,
    /// Settings for `type: parallel`.
    pub parallel: Option<At<ParallelSpec>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ManifestType {
    /// A directory with a kustomization.
    Kustomize,
    /// A Helm chart: a directory or a `.tgz`.
    Helm,
    /// A helmfile, a directory that holds one, or a directory of them.
    Helmfile,
    /// A cluster's directory in a Flux repository, with all that Flux would reach from there.
    Flux,
    /// The root of an Argo CD repository, with all the Applications that follow from it.
    Argocd,
    /// minijinja templates: a file, a directory of `*.j2` files, or a glob.
    Template,
    /// Plain YAML or JSON: a file, a directory or a glob.
    Yaml,
    /// A GenesisSecret file: Secrets whose values `drench-apply` gets from a provider.
    Genesissecret,
    /// An OCI artifact of sources, which another type renders.
    Oras,
    /// A group of manifests that are applied at the same time.
    Parallel,
}

/// A project file to take manifests from.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Include {
    /// The file, from the one that names it.
    pub path: At<Text>,
}

/// A group of manifests.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct ParallelSpec {
    /// The manifests of the group.
    #[schemars(with = "Vec<ManifestSpec>")]
    pub children: Vec<Node>,
}

/// Settings for an artifact of sources.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrasSpec {
    /// `HOST/REPOSITORY:TAG` or `HOST/REPOSITORY@sha256:…`.
    pub reference: At<Text>,
    /// The delegate's path inside the artifact. Default: its top.
    #[serde(default)]
    pub target: Option<At<Text>>,
    /// Use HTTP without TLS.
    #[serde(default, rename = "plainHTTP")]
    pub plain_http: bool,
    /// Accept any certificate.
    #[serde(default)]
    pub insecure_skip_verify: bool,
    /// A login in place of Docker's.
    #[serde(default)]
    pub auth: Option<OrasAuth>,
    /// How to render the files.
    pub delegate: Delegate,
}

/// A registry's login. In each field, `drench vendor` expands `${VARIABLE}`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OrasAuth {
    /// The user's name.
    pub username: At<Text>,
    /// The password or token.
    pub password: At<Text>,
}

/// The type that renders an artifact's files, and its settings.
#[derive(Clone, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the settings are read as those of a manifest")]
pub struct Delegate {
    /// `kustomize`, `helm`, `helmfile`, `template` or `yaml`.
    #[serde(rename = "type")]
    pub kind: At<ManifestType>,
    /// Settings for `type: kustomize`.
    #[serde(default)]
    pub kustomize: Option<At<KustomizeSpec>>,
    /// Settings for `type: helm`, and for the charts of other types.
    #[serde(default)]
    pub helm: Option<HelmSpec>,
    /// Settings for `type: helmfile`.
    #[serde(default)]
    pub helmfile: Option<HelmfileSpec>,
    /// Settings for `type: template`.
    #[serde(default)]
    pub template: Option<FilesSpec>,
    /// Settings for `type: yaml`.
    #[serde(default)]
    pub yaml: Option<FilesSpec>,
}
