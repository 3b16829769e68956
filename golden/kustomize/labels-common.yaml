apiVersion: v1
kind: Service
metadata:
  labels:
    shop: north
  name: web
spec:
  selector:
    shop: north
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    shop: north
  name: web
spec:
  selector:
    matchLabels:
      shop: north
  template:
    metadata:
      labels:
        shop: north
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app: web
                shop: north
          - labelSelector: {}
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app: web
            shop: north
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    shop: north
  name: web
spec:
  selector:
    matchLabels:
      app: web
      shop: north
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    shop: north
  name: web
spec:
  selector:
    matchLabels:
      shop: north
  template:
    metadata:
      labels:
        shop: north
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  labels:
    shop: north
  name: web
spec:
  selector:
    matchLabels:
      shop: north
  template:
    metadata:
      labels:
        shop: north
---
apiVersion: batch/v1
kind: Job
metadata:
  labels:
    shop: north
  name: once
spec:
  template:
    metadata:
      labels:
        shop: north
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    shop: north
  name: web
spec:
  egress:
  - to:
    - podSelector:
        matchLabels:
          shop: north
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app: web
          shop: north
  podSelector: {}
---
apiVersion: v1
kind: ReplicationController
metadata:
  labels:
    shop: north
  name: web
spec:
  selector:
    shop: north
  template:
    metadata:
      labels:
        shop: north
