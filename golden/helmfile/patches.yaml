---
# Source: app/crds/patched_crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    team: ovens
  name: ovens.bakery.example
---

---
# Source: app/templates/patched_resources.yaml
apiVersion: v1
data:
  braces: '{{ .Kept }}'
  bread: "007"
  keys: replicas
kind: ConfigMap
metadata:
  labels:
    team: ovens
  name: menu
  namespace: kitchen
---
# Source: app/templates/patched_resources.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    team: ovens
  name: web
spec:
  replicas: 3
  template:
    spec:
      containers:
      - env:
        - name: OPEN
          value: "yes"
        image: web:1
        name: web
---
# Source: app/templates/patched_resources.yaml
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: test
  labels:
    team: ovens
  name: taste
---
# Source: app/templates/patched_resources.yaml
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    helm.sh/hook: pre-install
    release: web
  labels:
    team: ovens
  name: preheat

