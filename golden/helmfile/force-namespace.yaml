---
# Source: app/crds/oven.yaml
# Source: app/crds/oven.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ovens.bakery.example, namespace: forced}

---
# Source: app/templates/all.yaml
# Source: app/templates/all.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: menu
  namespace: kitchen
data:
  keys: "replicas side"
  braces: "{{ .Kept }}"
---
# Source: app/templates/charts/side/templates/side.yaml
# Source: app/charts/side/templates/side.yaml
apiVersion: v1
kind: Service
metadata:
  name: side
  namespace: forced
spec:
  ports:
    - port: 80

---
# Source: app/templates/all.yaml
# Source: app/templates/all.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web # the release's
  namespace: forced
spec:
  replicas: 1
  template:
    spec:
      containers:
        - {name: web, image: "web:1"}
---
# Source: app/templates/hooks.yaml
# Source: app/templates/hooks.yaml
apiVersion: v1
kind: Pod
metadata:
  name: taste
  annotations: {helm.sh/hook: test}
  namespace: forced
---
# Source: app/templates/hooks.yaml
# Source: app/templates/hooks.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: preheat
  annotations: {helm.sh/hook: pre-install}
  namespace: forced


