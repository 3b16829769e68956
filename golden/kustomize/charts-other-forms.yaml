apiVersion: v1
data:
  cluster: v1.36.0 false false
  in: shop
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":"yes","size":"old"}
kind: ConfigMap
metadata:
  name: old
---
apiVersion: v1
data:
  cluster: v1.36.0 false true
  in: default
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  name: plugin
---
apiVersion: v1
kind: Service
metadata:
  name: tea
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: pre-install
  name: old-hook
  namespace: own
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: test
  name: old-test
