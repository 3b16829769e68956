---
# Source: app/crds/oven.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ovens.bakery.example}

---
# Source: app/templates/all.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: menu
  namespace: kitchen
data:
  keys: "replicas"
  braces: "{{ .Kept }}"

---
# Source: app/templates/all.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web # the release's
spec:
  replicas: 1
  template:
    spec:
      containers:
      - {name: web, image: "web:1"}
---
# Source: app/templates/version.yaml
version: v1.31.0
---
# Source: app/templates/hooks.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: preheat
  annotations: {helm.sh/hook: pre-install}


