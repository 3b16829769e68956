---
# Source: shop/templates/b.yaml
kind: PriorityClass
---
# Source: shop/templates/b.yaml
kind: Namespace
---
# Source: shop/templates/b.yaml
kind: NetworkPolicy

---
# Source: shop/templates/b.yaml
kind: ResourceQuota
---
# Source: shop/templates/b.yaml
kind: LimitRange
---
# Source: shop/templates/b.yaml
kind: PodSecurityPolicy
---
# Source: shop/templates/b.yaml
kind: PodDisruptionBudget
---
# Source: shop/templates/b.yaml
kind: ServiceAccount
---
# Source: shop/templates/b.yaml
kind: Secret
---
# Source: shop/templates/b.yaml
kind: SecretList
---
# Source: shop/templates/b.yaml
kind: ConfigMap
---
# Source: shop/templates/b.yaml
kind: StorageClass
---
# Source: shop/templates/b.yaml
kind: PersistentVolume
---
# Source: shop/templates/b.yaml
kind: PersistentVolumeClaim
---
# Source: shop/templates/b.yaml
kind: CustomResourceDefinition
---
# Source: shop/templates/b.yaml
kind: ClusterRole
---
# Source: shop/templates/b.yaml
kind: ClusterRoleList
---
# Source: shop/templates/b.yaml
kind: ClusterRoleBinding
---
# Source: shop/templates/b.yaml
kind: ClusterRoleBindingList
---
# Source: shop/templates/b.yaml
kind: Role
---
# Source: shop/templates/b.yaml
kind: RoleList
---
# Source: shop/templates/b.yaml
kind: RoleBinding
---
# Source: shop/templates/b.yaml
kind: RoleBindingList
---
# Source: shop/charts/till/templates/z.yaml
KIND: Service

---
# Source: shop/templates/a.yaml
{kind: Service, n: 2}
---
# Source: shop/templates/a.yaml
{kind: Service, n: 1}
---
# Source: shop/templates/b.yaml
kind: Service
---
# Source: shop/templates/b.yaml
kind: DaemonSet
---
# Source: shop/templates/b.yaml
kind: Pod
---
# Source: shop/templates/b.yaml
kind: ReplicationController
---
# Source: shop/templates/b.yaml
kind: ReplicaSet
---
# Source: shop/templates/b.yaml
kind: Deployment
---
# Source: shop/templates/b.yaml
kind: HorizontalPodAutoscaler
---
# Source: shop/templates/b.yaml
kind: StatefulSet
---
# Source: shop/templates/b.yaml
kind: Job
---
# Source: shop/templates/b.yaml
kind: CronJob
---
# Source: shop/templates/b.yaml
kind: IngressClass
---
# Source: shop/templates/b.yaml
kind: Ingress
---
# Source: shop/templates/b.yaml
kind: APIService
---
# Source: shop/templates/b.yaml
kind: MutatingWebhookConfiguration
---
# Source: shop/templates/b.yaml
kind: ValidatingWebhookConfiguration
---
# Source: shop/templates/a.yaml
no: kind

---
# Source: shop/templates/b.yaml
kind: Apple
---
# Source: shop/templates/b.yaml
kind: Zebra
