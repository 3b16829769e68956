//! Kubernetes' releases, and the APIs that they added and removed.

use std::fmt;

use crate::diagnostic::{Diagnostic, Rule};
use crate::kube::manifest::split_api_version;

/// A major and a minor version. Patches change no API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u32, u32);

impl Release {
    /// The release that the schemas in `schemas/kubernetes.json` come from.
    pub const BUNDLED: Self = Self(1, 34);

    /// The last whose APIs are all in `LIFETIMES`.
    const NEWEST: Self = Self(1, 36);

    /// Reads `1.34`, `v1.34.3` and `1.34.3-gke.1`.
    pub fn parse(version: &str) -> Option<Self> {
        let mut numbers =
            version.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        Some(Self(numbers.next()?, numbers.next()?))
    }

    /// Softens the refusal of something that a cluster newer than the schemas may know.
    pub(super) fn maybe_newer(error: Diagnostic) -> Diagnostic {
        let hint =
            format!("check it against your cluster: drench has the schemas of {}", Self::BUNDLED);
        error.into_warning(Rule::SCHEMA).hint(hint)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

pub enum Served {
    Yes,
    No { message: String, hint: String },
    Unlisted,
}

/// An API version, its kinds, and the minor versions of the first release with them and of the
/// first without. A kind's successor is the last row that has it.
type Lifetime = (&'static str, &'static str, u32, u32);

const ALWAYS: u32 = 0;
const STILL: u32 = u32::MAX;
const FLOWS: &str = "FlowSchema PriorityLevelConfiguration";
const HOOKS: &str = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";
const ROLES: &str = "ClusterRole ClusterRoleBinding Role RoleBinding";
const WORKLOADS: &str = "DaemonSet Deployment ReplicaSet StatefulSet";

const REVIEWS: &str =
    "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview";

/// What an API server serves unless it is told otherwise, since 1.16. The removals are from
/// Kubernetes' Deprecated API Migration Guide, and a test holds the rest to a real server.
const LIFETIMES: &[Lifetime] = &[
    (
        "v1",
        "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node \
         PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        ALWAYS,
        STILL,
    ),
    (
        "extensions/v1beta1",
        "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet",
        ALWAYS,
        16,
    ),
    ("extensions/v1beta1", "Ingress", ALWAYS, 22),
    ("admissionregistration.k8s.io/v1beta1", HOOKS, ALWAYS, 22),
    ("admissionregistration.k8s.io/v1", HOOKS, 16, STILL),
    (
        "admissionregistration.k8s.io/v1",
        "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
        30,
        STILL,
    ),
    (
        "admissionregistration.k8s.io/v1",
        "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding",
        36,
        STILL,
    ),
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", ALWAYS, 22),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", 16, STILL),
    ("apiregistration.k8s.io/v1beta1", "APIService", ALWAYS, 22),
    ("apiregistration.k8s.io/v1", "APIService", 10, STILL),
    ("apps/v1beta1", WORKLOADS, ALWAYS, 16),
    ("apps/v1beta2", WORKLOADS, ALWAYS, 16),
    ("apps/v1", WORKLOADS, 9, STILL),
    ("apps/v1", "ControllerRevision", 9, STILL),
    ("authentication.k8s.io/v1beta1", "TokenReview", ALWAYS, 22),
    ("authentication.k8s.io/v1", "TokenReview", ALWAYS, STILL),
    ("authentication.k8s.io/v1", "SelfSubjectReview", 28, STILL),
    ("authorization.k8s.io/v1beta1", REVIEWS, ALWAYS, 22),
    ("authorization.k8s.io/v1", REVIEWS, ALWAYS, STILL),
    ("autoscaling/v1", "HorizontalPodAutoscaler", ALWAYS, STILL),
    ("autoscaling/v2beta1", "HorizontalPodAutoscaler", ALWAYS, 25),
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler", ALWAYS, 26),
    ("autoscaling/v2", "HorizontalPodAutoscaler", 23, STILL),
    ("batch/v1beta1", "CronJob", ALWAYS, 25),
    ("batch/v1", "CronJob", 21, STILL),
    ("batch/v1", "Job", ALWAYS, STILL),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", ALWAYS, 22),
    ("certificates.k8s.io/v1", "CertificateSigningRequest", 19, STILL),
    ("coordination.k8s.io/v1beta1", "Lease", ALWAYS, 22),
    ("coordination.k8s.io/v1", "Lease", 14, STILL),
    ("discovery.k8s.io/v1beta1", "EndpointSlice", 17, 25),
    ("discovery.k8s.io/v1", "EndpointSlice", 21, STILL),
    ("events.k8s.io/v1beta1", "Event", ALWAYS, 25),
    ("events.k8s.io/v1", "Event", 19, STILL),
    ("flowcontrol.apiserver.k8s.io/v1beta1", FLOWS, 20, 26),
    ("flowcontrol.apiserver.k8s.io/v1beta2", FLOWS, 23, 29),
    ("flowcontrol.apiserver.k8s.io/v1beta3", FLOWS, 26, 32),
    ("flowcontrol.apiserver.k8s.io/v1", FLOWS, 29, STILL),
    ("networking.k8s.io/v1beta1", "Ingress", ALWAYS, 22),
    ("networking.k8s.io/v1beta1", "IngressClass", 18, 22),
    ("networking.k8s.io/v1", "Ingress IngressClass", 19, STILL),
    ("networking.k8s.io/v1", "NetworkPolicy", 8, STILL),
    ("networking.k8s.io/v1", "IPAddress ServiceCIDR", 33, STILL),
    ("node.k8s.io/v1beta1", "RuntimeClass", ALWAYS, 25),
    ("node.k8s.io/v1", "RuntimeClass", 20, STILL),
    ("policy/v1beta1", "PodDisruptionBudget PodSecurityPolicy", ALWAYS, 25),
    ("policy/v1", "PodDisruptionBudget", 21, STILL),
    ("rbac.authorization.k8s.io/v1beta1", ROLES, ALWAYS, 22),
    ("rbac.authorization.k8s.io/v1", ROLES, 8, STILL),
    (
        "resource.k8s.io/v1",
        "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
        34,
        STILL,
    ),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", ALWAYS, 22),
    ("scheduling.k8s.io/v1", "PriorityClass", 14, STILL),
    ("storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", ALWAYS, 22),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", 21, 27),
    ("storage.k8s.io/v1", "StorageClass VolumeAttachment", ALWAYS, STILL),
    ("storage.k8s.io/v1", "CSINode", 17, STILL),
    ("storage.k8s.io/v1", "CSIDriver", 18, STILL),
    ("storage.k8s.io/v1", "CSIStorageCapacity", 24, STILL),
    ("storage.k8s.io/v1", "VolumeAttributesClass", 34, STILL),
];

/// Discovery lists the kinds of subresources too, though no manifest holds one.
const SUBRESOURCES: &[Lifetime] = &[
    (
        "v1",
        "Eviction NodeProxyOptions PodAttachOptions PodExecOptions PodPortForwardOptions \
         PodProxyOptions Scale ServiceProxyOptions TokenRequest",
        ALWAYS,
        STILL,
    ),
    ("apps/v1", "Scale", 9, STILL),
];

/// Whether the discovery of a release lists an API.
#[derive(Clone, Copy, PartialEq)]
pub enum Availability {
    Served,
    /// The release has it no longer, not yet, or not at all.
    Absent,
    /// It is in one of Kubernetes' groups, and only a server that is told to may serve it.
    Optional,
    /// It is not Kubernetes' own, or the release is newer than drench.
    Unknown,
}

impl Release {
    fn is_in(self, span: &Lifetime) -> bool {
        (Self(1, span.2)..Self(1, span.3)).contains(&self)
    }
}

/// Each API version with each of its kinds.
pub fn served_kinds(release: Release) -> impl Iterator<Item = (&'static str, &'static str)> {
    let spans = LIFETIMES.iter().chain(SUBRESOURCES).filter(move |span| release.is_in(span));
    spans.flat_map(|span| span.1.split(' ').map(|kind| (span.0, kind)))
}

pub fn availability(api_version: &str, kind: Option<&str>, release: Release) -> Availability {
    let mut of_version = LIFETIMES.iter().chain(SUBRESOURCES).filter(|span| span.0 == api_version);
    let has_kind =
        |span: &&Lifetime| kind.is_none_or(|kind| span.1.split(' ').any(|one| one == kind));
    let mut spans = of_version.clone().filter(has_kind);
    let group = split_api_version(api_version).0;
    if spans.clone().any(|span| release.is_in(span)) {
        Availability::Served
    } else if spans.next().is_some() {
        Availability::Absent
    } else if release > Release::NEWEST
        || LIFETIMES.iter().all(|it| split_api_version(it.0).0 != group)
    {
        Availability::Unknown
    } else if of_version.any(|span| release.is_in(span)) {
        Availability::Absent
    } else {
        Availability::Optional
    }
}

pub fn served(api_version: &str, kind: &str, release: Release) -> Served {
    let has_kind = |span: &&Lifetime| span.1.split(' ').any(|one| one == kind);
    let is_in = |span: &&Lifetime| release.is_in(span);
    let Some(span) = LIFETIMES.iter().filter(|span| span.0 == api_version).find(has_kind) else {
        return Served::Unlisted;
    };
    if is_in(&span) {
        return Served::Yes;
    }
    let message = match Release(1, span.2) {
        first if release < first => {
            format!("Kubernetes has no {kind} in `{api_version}` before {first}")
        }
        _ => format!("Kubernetes {} removed {kind} from `{api_version}`", Release(1, span.3)),
    };
    let hint = match LIFETIMES.iter().filter(has_kind).rfind(is_in) {
        Some((other, ..)) => format!("use `{other}`, or correct `kubeVersion`"),
        None => "remove the object, or correct `kubeVersion`".to_owned(),
    };
    Served::No { message, hint }
}
