apiVersion: v1
data:
  open: "7"
kind: ConfigMap
metadata:
  name: all-north-hours-late-mmfgdt6bb9
---
apiVersion: v1
data:
  open: "7"
kind: ConfigMap
metadata:
  name: all-north-hours-mmfgdt6bb9
---
apiVersion: v1
data:
  open: "9"
kind: ConfigMap
metadata:
  name: all-south-hours-cf2hg97c4f
---
apiVersion: v1
kind: Pod
metadata:
  name: all-north-web
spec:
  volumes:
  - configMap:
      name: all-north-hours-mmfgdt6bb9
    name: a
---
apiVersion: v1
kind: Pod
metadata:
  name: all-north-web-late
spec:
  volumes:
  - configMap:
      name: all-north-hours-late-mmfgdt6bb9
    name: a
---
apiVersion: v1
kind: Pod
metadata:
  name: all-south-web
spec:
  volumes:
  - configMap:
      name: all-south-hours-cf2hg97c4f
    name: a
