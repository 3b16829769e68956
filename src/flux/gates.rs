//! How the cluster's own controllers are set up.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::gotemplate::sprig::semver::Version;
use crate::manifest::Resource;
use crate::yaml::Node;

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

#[derive(Clone, Copy, Default)]
pub struct Gates {
    pub unset: Unset,
    pub spares_hooks: bool,
    pub hides_digests: bool,
}

impl FeatureGates {
    /// Those that the project leaves open are as the controllers among `objects` have them.
    pub(super) fn settle(self, objects: &[Resource]) -> Gates {
        let [kustomize, helm] =
            ["kustomize-controller", "helm-controller"].map(|name| Controller::find(objects, name));
        let is_strict = kustomize.gate("StrictPostBuildSubstitutions");
        let is_strict = is_strict.unwrap_or(!kustomize.is_before("1.9.0"));
        Gates {
            unset: match self.strict_post_build_substitutions {
                Some(false) => Unset::Empty,
                None if !is_strict => Unset::Doubted,
                _ => Unset::Refused,
            },
            spares_hooks: self
                .use_helm3_defaults
                .unwrap_or(helm.is_before("1.6.0") || helm.gate("UseHelm3Defaults") == Some(true)),
            hides_digests: self
                .disable_chart_digest_tracking
                .or(helm.gate("DisableChartDigestTracking"))
                .unwrap_or_default(),
        }
    }
}

/// Its container, if the repository has it.
struct Controller<'a>(Option<&'a Node>);

impl<'a> Controller<'a> {
    fn find(objects: &'a [Resource], name: &str) -> Self {
        let container = |object: &'a Resource| {
            let path = ["spec", "template", "spec", "containers"];
            let all = path.into_iter().try_fold(&object.root, |node, key| node.get(key))?;
            all.items().iter().find(|container| container.text_of("name") == "manager")
        };
        let named = objects.iter().find(|it| it.kind() == "Deployment" && it.name() == name);
        Self(named.and_then(container))
    }

    fn is_before(&self, release: &str) -> bool {
        let image = self.0.and_then(|container| container.text_of("image").split('@').next());
        let own = image.and_then(|image| Version::parse(image.rsplit_once(':')?.1));
        own.zip(Version::parse(release)).is_some_and(|(own, other)| own.compare(&other).is_lt())
    }

    fn gate(&self, name: &str) -> Option<bool> {
        let arguments = self.0?.get("args")?.items().iter().map(Node::text);
        let lists = arguments.filter_map(|argument| argument.strip_prefix("--feature-gates="));
        let mut pairs = lists.flat_map(|list| list.split(',')).filter_map(|it| it.split_once('='));
        let (_, value) = pairs.rfind(|(key, _)| key.trim() == name)?;
        value.trim().to_ascii_lowercase().parse().ok()
    }
}
