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
  replicas: 4
  template:
    spec:
      containers:
      - {name: web, image: "web:1"}

