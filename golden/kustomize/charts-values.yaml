apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovens.bakery.example
---
apiVersion: v1
data:
  cluster: v1.31.0 true false
  in: default
  values: |
    {"from":"a","nested":{"a":1,"b":[1,2]},"open":true,"size":"b"}
kind: ConfigMap
metadata:
  name: file
---
apiVersion: v1
data:
  cluster: v1.31.0 true false
  in: default
  values: |
    {"cap":2000000,"gone":"here","nested":{"a":1,"b":[1,2],"c":"007"},"open":"yes","size":"small"}
kind: ConfigMap
metadata:
  name: merge
---
apiVersion: v1
data:
  cluster: v1.29.0 true false
  in: default
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  name: n3
---
apiVersion: v1
data:
  cluster: v1.31.0 true false
  in: default
  values: |
    {"cap":2000000,"gone":"here","nested":{"a":1,"b":[3],"c":"007"},"open":"yes","size":"large"}
kind: ConfigMap
metadata:
  name: override
---
apiVersion: v1
data:
  cluster: v1.31.0 true false
  in: default
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  name: release-name
---
apiVersion: v1
data:
  cluster: v1.31.0 true false
  in: default
  values: |
    {"cap":2000000,"nested":{"a":1,"b":[3],"c":"007"},"open":true,"size":"large"}
kind: ConfigMap
metadata:
  name: replace
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: pre-install
  name: n3-hook
  namespace: own
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: pre-install
  name: release-name-hook
  namespace: own
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: test
  name: release-name-test
