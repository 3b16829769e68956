apiVersion: v1
kind: Namespace
metadata:
  name: a
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: a
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: a
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: a
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: a
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: a
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
---
apiVersion: v1
kind: Secret
metadata:
  name: a
---
apiVersion: v1
kind: Endpoints
metadata:
  name: a
---
apiVersion: v1
kind: Service
metadata:
  name: a
---
apiVersion: v1
kind: LimitRange
metadata:
  name: a
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: a
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: a
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: a
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: a
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: a
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: a
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: a
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: a
---
apiVersion: batch/v1
kind: Job
metadata:
  name: a
---
apiVersion: v1
kind: Pod
metadata:
  name: a
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: a
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: a
