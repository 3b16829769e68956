apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: cellar
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovens.bakery.example
spec:
  group: bakery.example
  names:
    kind: Oven
  scope: Cluster
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: strict
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: baker
  namespace: old
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hours
  namespace: shop
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: bin
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fresh
  namespace: shop
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: deck
  namespace: shop
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: newer
  namespace: shop
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta1
kind: FlowSchema
metadata:
  name: older
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: front
---
apiVersion: v1
kind: Node
metadata:
  name: counter
