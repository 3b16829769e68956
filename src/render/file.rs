//! The fields of `drench.yaml`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::accept::AcceptSpec;
use super::charts::HelmSpec;
use super::checks::PolicySpec;
use super::delivery::DeliverySpec;
use super::flux::FluxSpec;
use super::helmfiles::HelmfileSpec;
use super::oras::OrasSpec;
use super::overlay_file::{FilterSpec, OverlaySpec};
use super::settings::ApplyBlock;
use super::stores::{ProviderSpec, StateSpec};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::engines::kustomize::LoadRestrictor;
use crate::engines::template::Scope;
use crate::store::index::Test;
use crate::yaml::{At, Decoder, Kept, Node, Rules, Text};

/// A field that wants a string takes any single value as it is typed, so `1.30` stays "1.30".
pub fn decode<T: DeserializeOwned>(node: &Node) -> Result<T> {
    Decoder::new(Rules { bare_strings: true, ..Rules::default() }).decode(node)
}

/// Like `decode`, but a later version is refused as such, whatever new fields it has.
pub fn decode_file<T: DeserializeOwned>(root: &Node) -> Result<T> {
    let version = root.text_of("apiVersion");
    let number = version.strip_prefix("drench/v").map(|rest| rest.split(char::is_alphabetic));
    if number.and_then(|mut parts| parts.next()?.parse::<u32>().ok()) > Some(1) {
        let at = root.get("apiVersion").map_or(root.origin, |version| version.origin);
        return Err(Diagnostic::error(at, "this file is for a later drench")
            .hint("upgrade drench; this one reads `drench/v1`"));
    }
    decode(root)
}

/// A field with its expressions worked out.
pub fn expanded<'a, T: Clone + DeserializeOwned>(
    field: &'a Kept<T>,
    scope: &Scope,
) -> Result<Cow<'a, T>> {
    scope
        .expand(&field.node)?
        .map_or(Ok(Cow::Borrowed(&field.value)), |node| decode(&node).map(Cow::Owned))
}

/// A drench project: which manifests to render, for which environments.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectFile {
    /// The version of this file's format.
    #[serde(rename = "apiVersion")]
    _api_version: ApiVersion,
    /// What this file is.
    #[serde(rename = "kind")]
    _kind: ProjectKind,
    /// What identifies the project. Required, except in an included file.
    #[serde(default)]
    pub metadata: At<Metadata>,
    /// What to render.
    pub spec: At<Spec>,
}

#[derive(Deserialize, JsonSchema)]
enum ApiVersion {
    #[serde(rename = "drench/v1")]
    V1,
}

#[derive(Deserialize, JsonSchema)]
enum ProjectKind {
    Project,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Metadata {
    /// The project's name, which identifies the owner of its objects in a cluster.
    pub name: Option<At<Text>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    /// The directory of the rendered tree. Default: `rendered`.
    pub output: Option<At<Text>>,
    /// Values for expressions and templates, which manifests and environments can override.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub vars: Option<Node>,
    /// The Kubernetes version of the clusters. Default: `1.34.0`.
    pub kube_version: Option<At<Text>>,
    /// The Helm that installs the charts: `3`, `4`, or a release such as `3.17.3`. Default: `4.2.0`.
    pub helm_version: Option<At<Text>>,
    /// APIs that the clusters have and this project does not install; with a `!`, ones they lack.
    pub api_versions: Option<Vec<At<Text>>>,
    /// A file with the output of `kubectl api-versions`, for charts.
    pub api_versions_file: Option<At<Text>>,
    /// Files of CustomResourceDefinitions that the clusters have and this project does not render.
    pub crds: Option<Vec<At<Text>>>,
    /// Regular expressions for the kubeconfig contexts that the tree may be applied to.
    #[serde(rename = "context_matches")]
    pub context_matches: Option<Vec<At<Text>>>,
    /// Whether a context must match one of `context_matches` or all. Default: `or`.
    #[serde(rename = "context_match_mode")]
    pub context_match_mode: Option<MatchMode>,
    /// What `drench export` merges into the objects that it prints.
    #[schemars(with = "Option<DeliverySpec>")]
    pub delivery: Option<Node>,
    /// The environments, by name. With none there is one, `default`.
    #[schemars(with = "Option<BTreeMap<String, Option<EnvironmentSpec>>>")]
    pub environments: Option<Node>,
    /// What each environment holds.
    #[schemars(with = "Vec<ManifestSpec>")]
    pub manifests: Vec<Node>,
    /// Where `drench vendor` fetches from: URL prefixes, and for each another URL or a directory.
    #[schemars(with = "BTreeMap<String, String>")]
    pub mirrors: BTreeMap<Text, At<Text>>,
    /// Rules that `drench check` holds the rendered objects to.
    pub policies: Vec<PolicySpec>,
    /// Warnings that are known and meant, which are then not shown.
    pub accept: Vec<At<AcceptSpec>>,
    /// Tests that `drench-apply` runs before or after all manifests.
    #[schemars(with = "Vec<Test>")]
    pub tests: Vec<Node>,
    /// Where `drench-apply` finds the values of `genesissecret` manifests, besides 1Password.
    pub providers: Vec<ProviderSpec>,
    /// Terraform states for providers to read.
    pub tfstates: Vec<StateSpec>,
    /// What may be written to the tree in the clear.
    pub secrets: SecretsSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MatchMode {
    /// One pattern must match.
    Or,
    /// Every pattern must match.
    And,
}

/// Exceptions to the rule that no secret value is written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SecretsSpec {
    /// Secrets whose plain data may be written, as `namespace/name` globs. `*/*` is all.
    pub allow_plaintext: Vec<At<Text>>,
    /// Write placeholders for the encrypted values that Flux would put into other objects. Such a
    /// tree is for review only.
    pub allow_placeholders: bool,
}

/// One cluster, or one stage.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvironmentSpec {
    /// Environments to take settings, vars and overlays from; a later one wins.
    pub extends: Vec<At<Text>>,
    /// Only for others to extend: it gets no tree.
    #[serde(rename = "abstract")]
    pub is_abstract: bool,
    /// YAML files of vars; a later one wins.
    pub var_files: Vec<At<Text>>,
    /// Vars, which win over those of `varFiles`.
    #[schemars(with = "Option<BTreeMap<String, Node>>")]
    pub vars: Option<Node>,
    /// Changes to the objects of every manifest, after the manifests' own and the parents'.
    pub overlay: Option<Kept<OverlaySpec>>,
    /// Which objects to keep, of every manifest.
    pub filter: Option<Kept<At<FilterSpec>>>,
    /// How its manifests are applied, where they do not say.
    #[schemars(with = "Option<ApplyBlock>")]
    pub apply: Option<Node>,
    /// Merged over `spec.delivery`.
    #[schemars(with = "Option<DeliverySpec>")]
    pub delivery: Option<Node>,
    /// Overrides `spec.kubeVersion`.
    pub kube_version: Option<At<Text>>,
    /// Overrides `spec.helmVersion`.
    pub helm_version: Option<At<Text>>,
    /// Overrides `spec.apiVersions`.
    pub api_versions: Option<Vec<At<Text>>>,
    /// Overrides `spec.apiVersionsFile`.
    pub api_versions_file: Option<At<Text>>,
    /// Overrides `spec.crds`.
    pub crds: Option<Vec<At<Text>>>,
    /// Overrides `spec.context_matches`.
    #[serde(rename = "context_matches")]
    pub context_matches: Option<Vec<At<Text>>>,
    /// Overrides `spec.context_match_mode`.
    #[serde(rename = "context_match_mode")]
    pub context_match_mode: Option<MatchMode>,
}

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
    /// Settings for `type: flux`.
    pub flux: Option<FluxSpec>,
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

/// Settings for a kustomization.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizeSpec {
    /// Whether a kustomization may read files outside its directory.
    pub load_restrictor: LoadRestrictor,
}

/// Which files of a directory to take.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesSpec {
    /// Take those in its subdirectories too.
    pub recursive: bool,
}

/// A group of manifests.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct ParallelSpec {
    /// The manifests of the group.
    #[schemars(with = "Vec<ManifestSpec>")]
    pub children: Vec<Node>,
}

impl ProjectFile {
    pub fn read(source: &Source) -> Result<At<Self>> {
        decode_file(&crate::engines::plain::document(source)?)
    }
}

impl At<ProjectFile> {
    pub fn name(&self) -> Result<Text> {
        let name = self.metadata.name.as_ref().ok_or_else(|| {
            Diagnostic::error(self.metadata.origin.or(self.origin), "the project has no name")
                .hint("add `metadata: {name: …}`")
        })?;
        super::names::check(name, "project").map(|()| name.value.clone())
    }
}
