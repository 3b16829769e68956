//! Facts from the OpenAPI document of Kubernetes 1.21.2, which kustomize uses whatever the cluster
//! runs: which lists merge and by which keys, and which kinds have no namespace.

/// Only the fields that lead to a merged list are here.
#[derive(Debug)]
pub enum Layout {
    Map(&'static [(&'static str, &'static Layout)]),
    /// A list that merges by these keys; by the items themselves if there are none.
    List(&'static [&'static str], Option<&'static Layout>),
}

use Layout::{List, Map};

const BY_NAME: &Layout = &List(&["name"], None);
const BY_TYPE: &Layout = &List(&["type"], None);
const BY_IP: &Layout = &List(&["ip"], None);
const BY_VALUE: &Layout = &List(&[], None);

const OBJECT_META: &Layout =
    &Map(&[("finalizers", BY_VALUE), ("ownerReferences", &List(&["uid"], None))]);
type Field = (&'static str, &'static Layout);
const METADATA: Field = ("metadata", OBJECT_META);
const STATUS: Field = ("status", &Map(&[("conditions", BY_TYPE)]));
const DEVICES: Field = ("volumeDevices", &List(&["devicePath"], None));
const MOUNTS: Field = ("volumeMounts", &List(&["mountPath"], None));

const OBJECT: &Layout = &Map(&[METADATA]);
const WITH_STATUS: &Layout = &Map(&[METADATA, STATUS]);
const CONTAINER: &Layout = &Map(&[
    ("env", BY_NAME),
    ("ports", &List(&["containerPort", "protocol"], None)),
    DEVICES,
    MOUNTS,
]);
const VOLUME: &Layout = &Map(&[("ephemeral", &Map(&[("volumeClaimTemplate", OBJECT)]))]);
const POD_SPEC: &Layout = &Map(&[
    ("containers", &List(&["name"], Some(CONTAINER))),
    ("ephemeralContainers", &List(&["name"], Some(&Map(&[("env", BY_NAME), DEVICES, MOUNTS])))),
    ("hostAliases", BY_IP),
    ("imagePullSecrets", BY_NAME),
    ("initContainers", &List(&["name"], Some(CONTAINER))),
    ("topologySpreadConstraints", &List(&["topologyKey", "whenUnsatisfiable"], None)),
    ("volumes", &List(&["name"], Some(VOLUME))),
]);
const POD_TEMPLATE_SPEC: &Layout = &Map(&[METADATA, ("spec", POD_SPEC)]);
const WORKLOAD_SPEC: Field = ("spec", &Map(&[("template", POD_TEMPLATE_SPEC)]));
const WORKLOAD: &Layout = &Map(&[METADATA, WORKLOAD_SPEC, STATUS]);
const CRON_JOB: &Layout =
    &Map(&[METADATA, ("spec", &Map(&[("jobTemplate", &Map(&[METADATA, WORKLOAD_SPEC]))]))]);
const POD: &Layout = &Map(&[
    METADATA,
    ("spec", POD_SPEC),
    ("status", &Map(&[("conditions", BY_TYPE), ("podIPs", BY_IP)])),
]);
const SERVICE: &Layout =
    &Map(&[METADATA, ("spec", &Map(&[("ports", &List(&["port", "protocol"], None))])), STATUS]);
const NODE: &Layout = &Map(&[
    METADATA,
    ("spec", &Map(&[("podCIDRs", BY_VALUE)])),
    ("status", &Map(&[("addresses", BY_TYPE), ("conditions", BY_TYPE)])),
]);

pub struct Kind {
    pub layout: &'static Layout,
    pub cluster_scoped: bool,
}

pub fn kind(api_version: &str, kind: &str) -> Option<Kind> {
    const CLUSTER: bool = true;
    const NAMESPACED: bool = false;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let (v1, beta) = (version == "v1", version == "v1beta1");
    let (layout, cluster_scoped) = match (group, kind) {
        ("", _) if v1 => match kind {
            "Binding" | "ConfigMap" | "Endpoints" | "Event" | "LimitRange" | "ResourceQuota"
            | "Secret" => (OBJECT, NAMESPACED),
            "ComponentStatus" => (&Map(&[METADATA, ("conditions", BY_TYPE)]), CLUSTER),
            "Namespace" => (WITH_STATUS, CLUSTER),
            "Node" => (NODE, CLUSTER),
            "PersistentVolume" => (OBJECT, CLUSTER),
            "PersistentVolumeClaim" => (WITH_STATUS, NAMESPACED),
            "Pod" => (POD, NAMESPACED),
            "PodTemplate" => (&Map(&[METADATA, ("template", POD_TEMPLATE_SPEC)]), NAMESPACED),
            "ReplicationController" => (WORKLOAD, NAMESPACED),
            "Service" => (SERVICE, NAMESPACED),
            "ServiceAccount" => (&Map(&[METADATA, ("secrets", BY_NAME)]), NAMESPACED),
            _ => return None,
        },
        ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet") | ("batch", "Job")
            if v1 =>
        {
            (WORKLOAD, NAMESPACED)
        }
        ("apps", "ControllerRevision")
        | ("autoscaling", "Scale")
        | ("networking.k8s.io", "NetworkPolicy")
            if v1 =>
        {
            (OBJECT, NAMESPACED)
        }
        ("autoscaling", "HorizontalPodAutoscaler")
            if v1 || version == "v2beta1" || version == "v2beta2" =>
        {
            (OBJECT, NAMESPACED)
        }
        ("extensions", "Ingress")
        | ("policy", "Eviction")
        | ("storage.k8s.io", "CSIStorageCapacity")
            if beta =>
        {
            (OBJECT, NAMESPACED)
        }
        ("flowcontrol.apiserver.k8s.io", "FlowSchema" | "PriorityLevelConfiguration")
        | ("policy", "PodSecurityPolicy")
            if beta =>
        {
            (OBJECT, CLUSTER)
        }
        ("kustomize.config.k8s.io", "Kustomization") if beta => {
            (&Map(&[("configMapGenerator", BY_NAME), ("secretGenerator", BY_NAME)]), NAMESPACED)
        }
        _ if !v1 && !beta => return None,
        (
            "admissionregistration.k8s.io",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        ) => (&Map(&[METADATA, ("webhooks", BY_NAME)]), CLUSTER),
        ("apiregistration.k8s.io", "APIService") => (WITH_STATUS, CLUSTER),
        ("batch", "CronJob") => (CRON_JOB, NAMESPACED),
        ("policy", "PodDisruptionBudget") => (WITH_STATUS, NAMESPACED),
        ("storage.k8s.io", "CSINode") => {
            (&Map(&[METADATA, ("spec", &Map(&[("drivers", BY_NAME)]))]), CLUSTER)
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("certificates.k8s.io", "CertificateSigningRequest")
        | ("networking.k8s.io", "IngressClass")
        | ("node.k8s.io", "RuntimeClass")
        | ("rbac.authorization.k8s.io", "ClusterRole" | "ClusterRoleBinding")
        | ("scheduling.k8s.io", "PriorityClass")
        | ("storage.k8s.io", "CSIDriver" | "StorageClass" | "VolumeAttachment") => {
            (OBJECT, CLUSTER)
        }
        ("coordination.k8s.io", "Lease")
        | ("discovery.k8s.io", "EndpointSlice")
        | ("events.k8s.io", "Event")
        | ("networking.k8s.io", "Ingress")
        | ("rbac.authorization.k8s.io", "Role" | "RoleBinding") => (OBJECT, NAMESPACED),
        _ => return None,
    };
    Some(Kind { layout, cluster_scoped })
}

/// The definitions that a user's schema may refer to without holding them.
pub fn definition(name: &str) -> Option<&'static Layout> {
    match name.strip_prefix("io.k8s.")? {
        "api.core.v1.PodTemplateSpec" => Some(POD_TEMPLATE_SPEC),
        "api.core.v1.PodSpec" => Some(POD_SPEC),
        "api.core.v1.Container" => Some(CONTAINER),
        "api.core.v1.Volume" => Some(VOLUME),
        "apimachinery.pkg.apis.meta.v1.ObjectMeta" => Some(OBJECT_META),
        _ => None,
    }
}
