//! What the repository shows of its Argo CD: `argocd-cm`, `argocd-cmd-params-cm` and the version.

use serde::Deserialize;

use super::pattern;
use super::tool::Tool;
use crate::diagnostic::{Result, Sources};
use crate::engines::helm::HelmVersion;
use crate::kube::manifest::Resource;
use crate::yaml::{self, Decoder, Node, Rules, Text};

/// Argo CD never manages these, whatever its settings. An empty kind means all of the group.
const NEVER_MANAGED: [(&str, &str); 4] = [
    ("", "Event"),
    ("events.k8s.io", ""),
    ("metrics.k8s.io", ""),
    ("coordination.k8s.io", "Lease"),
];

/// A release of Argo CD.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Version(pub [u64; 3]);

/// The settings that decide what a source renders to.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendering {
    pub build_options: BuildOptions,
    pub disabled: Vec<Tool>,
    pub helm: Option<HelmVersion>,
}

/// The flags of `kustomize build`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BuildOptions {
    pub has_helm: bool,
    pub loads_any_file: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Config {
    /// These are the `data` of the two ConfigMaps.
    settings: Option<Node>,
    parameters: Option<Node>,
    pub version: Option<Version>,
}

/// An entry of `resource.exclusions` or `resource.inclusions`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KindFilter {
    api_groups: Vec<Text>,
    kinds: Vec<Text>,
    clusters: Vec<Text>,
}

/// Which kinds Argo CD manages.
pub struct Managed {
    exclusions: Vec<KindFilter>,
    inclusions: Vec<KindFilter>,
}

impl BuildOptions {
    /// The flags change only whether a build fails, so these are right where none are known.
    pub const ALL: Self = Self { has_helm: true, loads_any_file: true };
}

impl Version {
    /// Reads `v3.4.3` and `v3.4.3-rc1`, and `3.4` as the last release of that line.
    pub fn parse(text: &str) -> Option<Self> {
        let core = text.strip_prefix('v').unwrap_or(text).split(['-', '+']).next()?;
        let mut numbers = core.split('.').map(|number| number.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next().unwrap_or(Some(u64::MAX))?]))
    }

    /// The Helm that it ships, unless that is Helm 4.
    fn helm(self) -> Option<HelmVersion> {
        match self {
            _ if self >= Self([3, 5, 0]) => None,
            _ if self >= Self([3, 2, 0]) => Some(HelmVersion(3, 19, 4)),
            _ => Some(HelmVersion(3, 17, 1)),
        }
    }
}

impl Config {
    /// Whether an object may tell `learn` something.
    pub fn is_told_by(object: &Resource) -> bool {
        match object.kind() {
            "ConfigMap" => matches!(object.name(), "argocd-cm" | "argocd-cmd-params-cm"),
            "Deployment" => object.name().ends_with("repo-server"),
            _ => false,
        }
    }

    /// What is known already stays.
    pub fn learn(&mut self, object: &Resource) {
        let data = || object.root.get("data").cloned().or(Some(Node::null(object.root.origin)));
        match object.name() {
            _ if !Self::is_told_by(object) || object.is_encrypted() => {}
            "argocd-cm" => self.settings = self.settings.take().or_else(data),
            "argocd-cmd-params-cm" => self.parameters = self.parameters.take().or_else(data),
            _ => self.version = self.version.or_else(|| version_of(&object.root)),
        }
    }

    fn setting(&self, key: &str) -> Option<&Node> {
        self.settings.as_ref()?.get(key).filter(|value| !value.is_null())
    }

    pub fn rendering(&self) -> Rendering {
        let flags = self.setting("kustomize.buildOptions").map_or("", Node::text);
        let build_options = BuildOptions {
            has_helm: flags.contains("--enable-helm"),
            loads_any_file: flags.contains("LoadRestrictionsNone")
                || flags.contains("restrictor none"),
        };
        let switches = [(Tool::Helm, "helm.enable"), (Tool::Kustomize, "kustomize.enable")];
        let is_off = |key| self.setting(key).is_some_and(|switch| switch.text() == "false");
        Rendering {
            build_options: self.settings.as_ref().map_or(BuildOptions::ALL, |_| build_options),
            disabled: switches.into_iter().filter(|it| is_off(it.1)).map(|it| it.0).collect(),
            helm: self.version.and_then(Version::helm),
        }
    }

    pub fn has_new_globbing(&self) -> bool {
        let key = "applicationsetcontroller.enable.new.git.file.globbing";
        self.parameters.as_ref().is_some_and(|all| all.text_of(key) == "true")
    }

    /// Whether some projects inherit rules that their own objects do not show.
    pub fn has_global_projects(&self) -> bool {
        self.setting("globalProjects").is_some()
    }

    pub fn managed(&self, sources: &Sources) -> Result<Managed> {
        let filters = |key| {
            let Some(text) = self.setting(key) else { return Ok(Vec::new()) };
            let root = yaml::parse_one(&sources.add_scalar(text.origin, text.text()))?;
            let rules = Rules { unknown_fields: true, bare_strings: true, ..Rules::default() };
            Decoder::new(rules).decode(&root)
        };
        let (exclusions, inclusions) =
            (filters("resource.exclusions"), filters("resource.inclusions"));
        Ok(Managed { exclusions: exclusions?, inclusions: inclusions? })
    }
}

fn version_of(deployment: &Node) -> Option<Version> {
    let path = ["spec", "template", "spec", "containers"];
    let containers = path.into_iter().try_fold(deployment, Node::get)?;
    containers.items().iter().find_map(|container| {
        let image = container.text_of("image").split('@').next()?;
        Version::parse(image.rsplit_once(':').filter(|(name, _)| name.ends_with("/argocd"))?.1)
    })
}

impl Managed {
    /// `server` is that of the object's cluster, if it is known.
    pub fn has(&self, object: &Resource, server: &str) -> bool {
        let (group, kind) = (object.group(), object.kind());
        let any = |patterns: &[Text], text| {
            patterns.is_empty() || patterns.iter().any(|own| pattern::matches(own, text))
        };
        let is_here = |filter: &&KindFilter| any(&filter.clusters, server);
        let takes =
            |filter: &KindFilter| any(&filter.api_groups, group) && any(&filter.kinds, kind);
        let mut inclusions = self.inclusions.iter().filter(is_here).peekable();
        !NEVER_MANAGED.iter().any(|own| own.0 == group && (own.1.is_empty() || own.1 == kind))
            && !self.exclusions.iter().filter(is_here).any(takes)
            && (inclusions.peek().is_none() || inclusions.any(takes))
    }
}
