apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reader
rules:
- resourceNames:
  - prices-gfd6tt7c94
  - other
  resources:
  - configmaps
---
apiVersion: v1
data:
  open: "7"
kind: ConfigMap
metadata:
  name: hours-mmfgdt6bb9
  namespace: north
---
apiVersion: v1
data:
  rye: "3"
kind: ConfigMap
metadata:
  name: prices-gfd6tt7c94
  namespace: north
---
apiVersion: v1
data:
  open: "9"
kind: ConfigMap
metadata:
  name: hours-cf2hg97c4f
  namespace: south
---
apiVersion: v1
data:
  open: "8"
kind: ConfigMap
metadata:
  name: hours-md7gck727m
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: default
spec:
  volumes:
  - configMap:
      name: hours-md7gck727m
    name: a
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: north
spec:
  volumes:
  - configMap:
      name: hours-mmfgdt6bb9
    name: a
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: south
spec:
  volumes:
  - configMap:
      name: hours-cf2hg97c4f
    name: a
  - configMap:
      name: prices
    name: b
