apiVersion: apps/v1
kind: Deployment
metadata:
  name: north-idle
spec:
  replicas: 0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: north-unset
spec:
  replicas: 0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: north-web
spec:
  replicas: "3"
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: north-web
spec:
  replicas: 3
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: north-web
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: north-web
spec:
  replicas: 3
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: north-web
spec:
  replicas: 1
---
apiVersion: v1
kind: ReplicationController
metadata:
  name: north-web
spec:
  replicas: 3
