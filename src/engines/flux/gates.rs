//! What the versions and the feature gates of the controllers mean for a render.

use schemars::JsonSchema;
use serde::Deserialize;

use super::controllers::{Controllers, Distribution};
use crate::engines::helm::HelmVersion;

/// The feature gates of Flux's controllers that change what is rendered.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub struct FeatureGates {
    /// A `postBuild` variable that is not set is an error. On since kustomize-controller 1.9.
    pub strict_post_build_substitutions: Option<bool>,
    /// Hooks skip the post-renderers, as they always did before helm-controller 1.6.
    pub use_helm3_defaults: Option<bool>,
    /// The version of a chart from an OCIRepository does not end in the artifact's digest.
    pub disable_chart_digest_tracking: Option<bool>,
}

/// What becomes of a variable that is not set.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unset {
    #[default]
    Refused,
    /// It is empty, but nobody has said that this is meant.
    Doubted,
    Empty,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Gates {
    pub unset: Unset,
    /// An entry of `images` takes the place of the file's whole entry.
    pub replaces_images: bool,
    pub spares_hooks: bool,
    pub hides_digests: bool,
    /// Objects of any kind in a chart's `crds/` are applied.
    pub applies_all_of_crds: bool,
    /// The Helm of helm-controller, if something shows that controller's version.
    pub helm: Option<HelmVersion>,
}

impl Gates {
    /// What the project leaves open is as the controllers have it.
    pub fn of(
        stated: FeatureGates,
        version: Option<Distribution>,
        controllers: &Controllers,
    ) -> Self {
        let [kustomize, helm] = controllers.both(version);
        let is_strict = kustomize.gate("StrictPostBuildSubstitutions");
        let is_strict = is_strict.unwrap_or(!kustomize.is_before([1, 9, 0]));
        Self {
            unset: match stated.strict_post_build_substitutions {
                Some(false) => Unset::Empty,
                None if !is_strict => Unset::Doubted,
                _ => Unset::Refused,
            },
            replaces_images: kustomize.is_before([1, 9, 4]),
            spares_hooks: stated.use_helm3_defaults.unwrap_or(
                helm.is_before([1, 6, 0]) || helm.gate("UseHelm3Defaults") == Some(true),
            ),
            hides_digests: stated
                .disable_chart_digest_tracking
                .or(helm.gate("DisableChartDigestTracking"))
                .unwrap_or_default(),
            applies_all_of_crds: helm.is_before([1, 5, 5]),
            helm: helm.helm(),
        }
    }
}
