

---
# Source: show/templates/show.yaml
release: default/first
values: {}

---
# Source: overlay/templates/kustomized.yaml
# Source: overlay/templates/kustomized.yaml
apiVersion: v1
data:
  bread: rye
kind: ConfigMap
metadata:
  name: a-menu-z-47mh2m6fck
  namespace: shop
---
# Source: overlay/templates/kustomized.yaml
# Source: overlay/templates/kustomized.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a-web-z
  namespace: shop
spec:
  template:
    spec:
      containers:
      - envFrom:
        - configMapRef:
            name: a-menu-z-47mh2m6fck
        image: web:2
        name: web

---
# Source: overlay/templates/patched_resources.yaml
apiVersion: v1
data:
  bread: rye
kind: ConfigMap
metadata:
  name: menu-47mh2m6fck
---
# Source: overlay/templates/patched_resources.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  template:
    spec:
      containers:
      - envFrom:
        - configMapRef:
            name: menu-47mh2m6fck
        image: web:1
        name: web

