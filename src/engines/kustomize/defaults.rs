//! The fields that kustomize knows without being told, gaps and mistakes included.
//!
//! A type is written `group/version/Kind`, `version/Kind` or `Kind`; an empty part matches any.

use super::config::{Config, NameReference};
use crate::kube::manifest::Gvk;
use crate::kube::transform::FieldSpec;

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";

fn gvk(text: &str) -> Gvk {
    let mut parts = text.rsplit('/').map(Into::into);
    let [kind, version, group] = [(); 3].map(|()| parts.next().unwrap_or_default());
    Gvk { group, version, kind }
}

/// Each of the space-separated `types` with each of the `paths`. A `+` before a path means `create`.
fn specs(types: &str, paths: &str) -> Vec<FieldSpec> {
    let spec = |of, path: &str| {
        FieldSpec::new(gvk(of), path.trim_start_matches('+'), path.starts_with('+'))
    };
    types
        .split(' ')
        .flat_map(|of| paths.split_whitespace().map(move |path| spec(of, path)))
        .collect()
}

/// Like `specs`, for paths below each type's pod spec.
fn in_pods(types: &str, paths: &str) -> Vec<FieldSpec> {
    let of_type = |of: &str| {
        let pod = match of.rsplit('/').next() {
            Some("Pod") => "spec",
            Some("PodTemplate") => "template/spec",
            Some("CronJob") => "spec/jobTemplate/spec/template/spec",
            _ => "spec/template/spec",
        };
        paths
            .split_whitespace()
            .map(|path| FieldSpec::new(gvk(of), &format!("{pod}/{path}"), false))
            .collect::<Vec<_>>()
    };
    types.split(' ').flat_map(of_type).collect()
}

fn in_containers(types: &str, paths: &str) -> Vec<FieldSpec> {
    let both = |path| format!("containers/{path} initContainers/{path} ");
    in_pods(types, &paths.split_whitespace().map(both).collect::<String>())
}

pub fn config() -> Config {
    const SCALED: &str = "Deployment ReplicationController ReplicaSet StatefulSet";
    let in_templates = |field: &str, stateful_set: &str| {
        [
            specs("", &format!("+metadata/{field}")),
            specs(
                &format!(
                    "v1/ReplicationController Deployment ReplicaSet DaemonSet \
                     {stateful_set} batch//Job"
                ),
                &format!("+spec/template/metadata/{field}"),
            ),
            specs(
                "batch//CronJob",
                &format!(
                    "+spec/jobTemplate/metadata/{field} \
                     +spec/jobTemplate/spec/template/metadata/{field}"
                ),
            ),
        ]
        .concat()
    };
    let template_labels = [
        in_templates("labels", "apps//StatefulSet"),
        specs("apps//StatefulSet", "+spec/volumeClaimTemplates[]/metadata/labels"),
    ]
    .concat();
    let images = "containers[]/image initContainers[]/image volumes[]/image/reference";
    let images = ["+spec/", "+spec/template/spec/"]
        .map(|pod| images.split(' ').map(|path| format!("{pod}{path} ")).collect::<String>());
    Config {
        name_prefix: specs("", "metadata/name"),
        name_suffix: specs("", "metadata/name"),
        namespace: [
            specs("Namespace", "+metadata/name"),
            specs("apiregistration.k8s.io//APIService", "+spec/service/namespace"),
            specs(
                "apiextensions.k8s.io//CustomResourceDefinition",
                "spec/conversion/webhook/clientConfig/service/namespace",
            ),
        ]
        .concat(),
        common_labels: [selectors(), template_labels.clone()].concat(),
        labels: Vec::new(),
        template_labels,
        common_annotations: in_templates("annotations", "StatefulSet"),
        var_reference: var_references(),
        images: specs("", &images.concat()),
        replicas: specs(SCALED, "+spec/replicas"),
        name_reference: name_references(SCALED),
    }
}

fn selectors() -> Vec<FieldSpec> {
    let affinities = ["podAffinity", "podAntiAffinity"].map(|affinity| {
        format!(
            "affinity/{affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels \
             affinity/{affinity}/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels "
        )
    });
    [
        specs("v1/Service v1/ReplicationController", "+spec/selector"),
        specs("Deployment ReplicaSet DaemonSet apps//StatefulSet", "+spec/selector/matchLabels"),
        in_pods(
            "apps//Deployment apps//StatefulSet",
            &(affinities.concat() + "topologySpreadConstraints/labelSelector/matchLabels"),
        ),
        specs("batch//Job policy//PodDisruptionBudget", "spec/selector/matchLabels"),
        specs("batch//CronJob", "spec/jobTemplate/spec/selector/matchLabels"),
        specs(
            "networking.k8s.io//NetworkPolicy",
            "spec/podSelector/matchLabels spec/ingress/from/podSelector/matchLabels \
             spec/egress/to/podSelector/matchLabels",
        ),
    ]
    .concat()
}

fn var_references() -> Vec<FieldSpec> {
    [
        in_containers(
            "CronJob DaemonSet Deployment Job Pod ReplicaSet StatefulSet",
            "args command env/value volumeMounts/mountPath",
        ),
        in_pods("DaemonSet Deployment Job Pod ReplicaSet", "volumes/nfs/server"),
        specs("CronJob", "spec/jobTemplate/spec/template/volumes/nfs/server"),
        specs("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server"),
        specs("PersistentVolume", "spec/nfs/server"),
        specs("Deployment", "spec/template/metadata/annotations"),
        specs("Ingress", "spec/rules/host spec/tls/hosts spec/tls/secretName"),
        specs("Service", "spec/ports/port spec/ports/targetPort"),
        specs("", "metadata/labels metadata/annotations"),
    ]
    .concat()
}

fn name_references(scaled: &str) -> Vec<NameReference> {
    const WITH_CONFIG: &str =
        "v1/Pod PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob";
    const WITH_IDENTITY: &str =
        "Pod StatefulSet Deployment ReplicationController CronJob Job DaemonSet";
    let to = |target: &str, referrers: &[Vec<FieldSpec>]| NameReference {
        target: gvk(target),
        referrers: referrers.concat(),
    };
    let bindings = format!("{RBAC}//RoleBinding {RBAC}//ClusterRoleBinding");
    let annotations = |names: &str| {
        names
            .split(' ')
            .map(|name| format!("metadata/annotations/{} ", name.replace('/', "\\/")))
            .collect::<String>()
    };
    let mut references = vec![
        to(
            "v1/ConfigMap",
            &[
                in_pods(
                    WITH_CONFIG,
                    "volumes/configMap/name volumes/projected/sources/configMap/name",
                ),
                in_containers(
                    WITH_CONFIG,
                    "env/valueFrom/configMapKeyRef/name envFrom/configMapRef/name",
                ),
                specs("Node", "spec/configSource/configMap"),
                specs("Role ClusterRole", "rules/resourceNames"),
                specs(
                    "Ingress",
                    &annotations("nginx.ingress.kubernetes.io/fastcgi-params-configmap"),
                ),
            ],
        ),
        to(
            "v1/Secret",
            &[
                in_pods(
                    WITH_CONFIG,
                    "volumes/secret/secretName volumes/projected/sources/secret/name imagePullSecrets/name",
                ),
                in_containers(
                    WITH_CONFIG,
                    "env/valueFrom/secretKeyRef/name envFrom/secretRef/name",
                ),
                // Twice, as in kustomize, where a new name can be followed a second time.
                specs("Ingress", "spec/tls/secretName spec/tls/secretName"),
                specs(
                    "Ingress",
                    &annotations(
                        "ingress.kubernetes.io/auth-secret \
                         nginx.ingress.kubernetes.io/auth-secret \
                         nginx.ingress.kubernetes.io/auth-tls-secret",
                    ),
                ),
                specs("ServiceAccount", "imagePullSecrets/name"),
                specs(
                    "StorageClass",
                    "parameters/secretName parameters/adminSecretName parameters/userSecretName parameters/secretRef",
                ),
                specs("Role ClusterRole", "rules/resourceNames"),
                in_pods(
                    "serving.knative.dev/v1/Service",
                    "containers/env/valueFrom/secretKeyRef/name",
                ),
                specs("PersistentVolume", "spec/azureFile/secretName"),
            ],
        ),
        to(
            "v1/Service",
            &[
                specs("apps//StatefulSet", "spec/serviceName"),
                specs(
                    "Ingress",
                    "spec/rules/http/paths/backend/serviceName spec/backend/serviceName \
                     spec/rules/http/paths/backend/service/name spec/defaultBackend/service/name",
                ),
                specs("apiregistration.k8s.io//APIService", "spec/service/name"),
                specs(
                    &format!(
                        "{ADMISSION}//ValidatingWebhookConfiguration {ADMISSION}//MutatingWebhookConfiguration"
                    ),
                    "webhooks/clientConfig/service",
                ),
            ],
        ),
        to(&format!("{RBAC}//Role"), &[specs(&format!("{RBAC}//RoleBinding"), "roleRef/name")]),
        to(&format!("{RBAC}//ClusterRole"), &[specs(&bindings, "roleRef/name")]),
        to(
            "v1/ServiceAccount",
            &[specs(&bindings, "subjects"), in_pods(WITH_IDENTITY, "serviceAccountName")],
        ),
        to(
            "v1/PersistentVolumeClaim",
            &[in_pods(WITH_IDENTITY, "volumes/persistentVolumeClaim/claimName")],
        ),
        to(
            "v1/PersistentVolume",
            &[
                specs("PersistentVolumeClaim", "spec/volumeName"),
                specs("ClusterRole", "rules/resourceNames"),
            ],
        ),
        to(
            "storage.k8s.io/v1/StorageClass",
            &[
                specs("PersistentVolume PersistentVolumeClaim", "spec/storageClassName"),
                specs("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
            ],
        ),
        to("scheduling.k8s.io/v1/PriorityClass", &[in_pods(WITH_IDENTITY, "priorityClassName")]),
        to(
            &format!("{ADMISSION}//ValidatingAdmissionPolicy"),
            &[specs(&format!("{ADMISSION}//ValidatingAdmissionPolicyBinding"), "spec/policyName")],
        ),
        // kustomize's entry for IngressClass has a misspelt group and matches nothing.
    ];
    references.extend(
        scaled
            .split(' ')
            .map(|kind| to(kind, &[specs("HorizontalPodAutoscaler", "spec/scaleTargetRef/name")])),
    );
    references
}
