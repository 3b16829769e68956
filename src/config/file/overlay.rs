//! The fields of an `overlay`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engines::kustomize::PatchOptions;
use crate::kube::manifest::SelectorSpec;
use crate::kube::transform::substitute::{Strategy, VariableKind};
use crate::yaml::{At, Node, Text};

/// Changes to objects, made as a further kustomization would make them.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OverlaySpec {
    /// Directories of kustomize Components, from the file that names them.
    pub components: Vec<At<Text>>,
    /// Strategic merge and JSON patches, applied in order before the namespace and names change.
    pub patches: Vec<At<PatchSpec>>,
    /// The namespace for every namespaced object.
    pub target_namespace: At<Text>,
    /// Text to put before every name. References follow.
    pub name_prefix: At<Text>,
    /// Text to put after every name. References follow.
    pub name_suffix: At<Text>,
    /// Labels and annotations for each object's own metadata, never for selectors or pods.
    pub common_metadata: CommonMetadata,
    /// Changes to container images.
    pub images: Vec<At<ImageSpec>>,
    /// Variables for `${name}` in the finished objects.
    pub post_build: Option<PostBuildSpec>,
}

/// Metadata for every object.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommonMetadata {
    /// A map of labels to set.
    pub labels: Option<Node>,
    /// A map of annotations to set.
    pub annotations: Option<Node>,
}

/// One patch.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PatchSpec {
    /// The patch, as YAML in a string or written in place. It may hold expressions.
    pub patch: Option<Node>,
    /// A file that holds the patch, in place of `patch`.
    pub path: Option<At<Text>>,
    /// The objects to patch. Without it, a strategic merge patch names its own.
    pub target: Option<SelectorSpec>,
    /// Whether the patch may change an object's name or kind.
    pub options: PatchOptions,
    /// It may match nothing.
    pub optional: bool,
}

/// A change to the images of one name.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ImageSpec {
    /// The image, without its tag and digest.
    pub name: At<Text>,
    /// The name to give it.
    pub new_name: At<Text>,
    /// The tag to give it.
    pub new_tag: At<Text>,
    /// The digest to give it.
    pub digest: At<Text>,
    /// It may match nothing.
    pub optional: bool,
}

/// Flux's variable substitution.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PostBuildSpec {
    /// A map of variables, which win over those of `substituteFrom`.
    pub substitute: Option<Node>,
    /// ConfigMaps and Secrets of the same environment to take variables from; a later one wins.
    pub substitute_from: Vec<At<SubstituteFrom>>,
    /// Whether to run when there are no variables. Default: `WithVariables`.
    pub substitute_strategy: Option<Strategy>,
}

/// An object that holds variables.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct SubstituteFrom {
    /// What kind of object it is.
    pub kind: VariableKind,
    /// Its name; for a generated one, with or without the hash.
    pub name: At<Text>,
    /// Its namespace, needed only if several have that name.
    #[serde(default)]
    pub namespace: Option<At<Text>>,
    /// It may be absent.
    #[serde(default)]
    pub optional: bool,
}
