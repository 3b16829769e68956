apiVersion: v1
data:
  cluster: v1.36.0 false false
  in: eu
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
  name: eu-inherits
---
apiVersion: v1
data:
  cluster: v1.36.0 false false
  in: fixed
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
  name: eu-own
---
apiVersion: v1
data:
  cluster: v1.36.0 false false
  in: us
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  annotations:
    a: b
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
  name: inherits-us
---
apiVersion: v1
data:
  cluster: v1.36.0 false false
  in: fixed
  values: |
    {"gone":"here","nested":{"a":1,"b":[1,2]},"open":true,"size":"small"}
kind: ConfigMap
metadata:
  annotations:
    a: b
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
  name: own-us
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
    helm.sh/hook: pre-install
  name: eu-inherits-hook
  namespace: own
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
    helm.sh/hook: pre-install
  name: inherits-hook-us
  namespace: own
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
    helm.sh/hook: test
  name: eu-inherits-test
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    config.kubernetes.io/origin: |
      configuredIn: base/kustomization.yaml
      configuredBy:
        apiVersion: builtin
        kind: HelmChartInflationGenerator
    helm.sh/hook: test
  name: inherits-test-us
