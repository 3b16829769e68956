//! `.Capabilities`.

use std::sync::Arc;

use crate::diagnostic::{self, Result};
use crate::engines::gotemplate::{Function, List, Object, Param, Str, Type, Value};
use crate::engines::helm::discovery::Discovery;
use crate::engines::helm::{HelmVersion, Release};

pub const HELM_VERSION: &str = "v4.2.0";

/// What `helm template` assumes of every cluster, in its order.
const BUILT_IN_APIS: &str = "\
    v1 admissionregistration.k8s.io/v1 admissionregistration.k8s.io/v1alpha1 \
    admissionregistration.k8s.io/v1beta1 internal.apiserver.k8s.io/v1alpha1 apps/v1 apps/v1beta1 \
    apps/v1beta2 authentication.k8s.io/v1 authentication.k8s.io/v1alpha1 \
    authentication.k8s.io/v1beta1 authorization.k8s.io/v1 authorization.k8s.io/v1beta1 \
    autoscaling/v1 autoscaling/v2 batch/v1 batch/v1beta1 certificates.k8s.io/v1 \
    certificates.k8s.io/v1beta1 certificates.k8s.io/v1alpha1 coordination.k8s.io/v1alpha2 \
    coordination.k8s.io/v1beta1 coordination.k8s.io/v1 discovery.k8s.io/v1 \
    discovery.k8s.io/v1beta1 events.k8s.io/v1 events.k8s.io/v1beta1 extensions/v1beta1 \
    flowcontrol.apiserver.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1beta1 \
    flowcontrol.apiserver.k8s.io/v1beta2 flowcontrol.apiserver.k8s.io/v1beta3 \
    networking.k8s.io/v1 networking.k8s.io/v1beta1 node.k8s.io/v1 node.k8s.io/v1alpha1 \
    node.k8s.io/v1beta1 policy/v1 policy/v1beta1 rbac.authorization.k8s.io/v1 \
    rbac.authorization.k8s.io/v1beta1 rbac.authorization.k8s.io/v1alpha1 resource.k8s.io/v1 \
    resource.k8s.io/v1beta2 resource.k8s.io/v1beta1 resource.k8s.io/v1alpha3 \
    scheduling.k8s.io/v1alpha2 scheduling.k8s.io/v1beta1 scheduling.k8s.io/v1 \
    storage.k8s.io/v1beta1 storage.k8s.io/v1 storage.k8s.io/v1alpha1 \
    storagemigration.k8s.io/v1beta1 apiextensions.k8s.io/v1beta1 apiextensions.k8s.io/v1";

/// The render answers `Has`, so that it can note what was asked.
const VERSION_SET: Type = Type {
    name: "common.VersionSet",
    method: |name| (name == "Has").then_some(Function::hosted(&[Param::Str], None)),
    ..Type::STRINGS
};

pub fn capabilities(kube_version: &KubeVersion, release: &Release) -> Value {
    let more = release.api_versions.iter().map(String::as_str);
    let apis = match &release.discovery {
        Some(discovery) => ApiVersions::Discovered(discovery.clone()),
        None => ApiVersions::Assumed(version_set(BUILT_IN_APIS.split(' ').chain(more))),
    };
    let kube_version = Value::object(kube_version.clone());
    Value::object(Capabilities { kube_version, apis, helm: release.helm_version })
}

fn version_set<'a>(apis: impl IntoIterator<Item = &'a str>) -> Value {
    List::new(&VERSION_SET, apis.into_iter().map(Value::from).collect()).into()
}

struct Capabilities {
    kube_version: Value,
    apis: ApiVersions,
    helm: HelmVersion,
}

enum ApiVersions {
    Assumed(Value),
    Discovered(Arc<Discovery>),
}

impl Object for Capabilities {
    fn type_name(&self) -> &'static str {
        "*common.Capabilities"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let names = ["KubeVersion", "APIVersions", "HelmVersion"];
        names.into_iter().filter_map(|name| Some((name, self.field(name)?))).collect()
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(match (name, &self.apis) {
            ("KubeVersion", _) => self.kube_version.clone(),
            ("APIVersions", ApiVersions::Assumed(list)) => list.clone(),
            ("APIVersions", ApiVersions::Discovered(discovery)) => {
                version_set(discovery.list().iter().map(|api| api.as_str()))
            }
            ("HelmVersion", _) => Value::object(BuildInfo(self.helm)),
            _ => return None,
        })
    }

    /// A chart that only calls `Has` depends on its answers, and not on the whole list.
    fn field_before(&self, name: &str, next: &str) -> Option<Value> {
        let is_discovered = matches!(self.apis, ApiVersions::Discovered(_));
        (is_discovered && (name, next) == ("APIVersions", "Has")).then(|| version_set([]))
    }

    fn method(&self, name: &str) -> Option<Function> {
        (name == "Copy").then_some(Function::new(&[], |_, args| Ok(args[0].clone())))
    }
}

#[derive(Clone)]
pub struct KubeVersion {
    /// The version as it was given, with a `v`.
    version: Str,
    /// The version's numbers alone, with a `v`.
    pub normalized: Str,
    major: Str,
    minor: Str,
}

impl KubeVersion {
    /// Two or more numbers, then anything, such as `v1.33.4-gke.1`.
    pub fn parse(text: &str) -> Result<Self> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let digits =
            bare.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        let numbers: Vec<_> = digits
            .split('.')
            .map_while(|part| Some(part.parse::<u64>().ok()?.to_string()))
            .collect();
        match &numbers[..] {
            [major, minor, ..] if digits.starts_with(major) => Ok(Self {
                version: format!("v{bare}").into(),
                normalized: format!("v{}", numbers.join(".")).into(),
                major: major.as_str().into(),
                minor: minor.as_str().into(),
            }),
            _ => Err(diagnostic::error(format!("`{text}` is not a Kubernetes version"))
                .hint("write one such as `1.34.0`")),
        }
    }
}

impl Object for KubeVersion {
    fn type_name(&self) -> &'static str {
        "common.KubeVersion"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let texts = [&self.version, &self.normalized, &self.major, &self.minor];
        let names = ["Version", "normalizedVersion", "Major", "Minor"];
        names.into_iter().zip(texts.map(|text| text.clone().into())).collect()
    }

    fn method(&self, name: &str) -> Option<Function> {
        fn text(receiver: &Value, pick: fn(&KubeVersion) -> &Str) -> Value {
            receiver.downcast().map(pick).cloned().unwrap_or_default().into()
        }
        match name {
            "GitVersion" => {
                Some(Function::new(&[], |_, args| Ok(text(&args[0], |it| &it.version))))
            }
            "String" => Some(Function::new(&[], |_, args| Ok(text(&args[0], |it| &it.normalized)))),
            _ => None,
        }
    }

    fn printed(&self) -> Option<Str> {
        Some(self.normalized.clone())
    }
}

struct BuildInfo(HelmVersion);

/// Each field's name in templates and in JSON, and its value in Helm's release.
const BUILD: [(&str, &str, &str); 5] = [
    ("Version", "version", HELM_VERSION),
    ("GitCommit", "git_commit", "06468084e85c244c712834933d25ea232a4c2093"),
    ("GitTreeState", "git_tree_state", "clean"),
    ("GoVersion", "go_version", "go1.26.3"),
    ("KubeClientVersion", "kube_client_version", "v1.36"),
];

impl BuildInfo {
    /// For any other release of Helm, only the version is known.
    fn values(&self) -> Vec<Value> {
        match self.0 {
            HelmVersion::OWN => BUILD.iter().map(|field| field.2.into()).collect(),
            other => vec![format!("v{other}").into(), "".into(), "".into(), "".into()],
        }
    }
}

impl Object for BuildInfo {
    fn type_name(&self) -> &'static str {
        "version.BuildInfo"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        BUILD.iter().map(|field| field.0).zip(self.values()).collect()
    }

    fn json_fields(&self) -> Vec<(&'static str, Value)> {
        let fields = BUILD.iter().map(|field| field.1).zip(self.values());
        fields.filter(|(_, value)| value.is_true()).collect()
    }
}
