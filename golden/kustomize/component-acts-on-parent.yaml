apiVersion: v1
data:
  close: "22"
  open: "7"
kind: ConfigMap
metadata:
  labels:
    seeds: poppy
  name: late-hours-92fmm47d6g
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    seeds: poppy
  name: late-web
spec:
  replicas: 2
  template:
    spec:
      containers:
      - image: till:v2
        name: till
      volumes:
      - configMap:
          name: late-hours-92fmm47d6g
        name: a
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  labels:
    seeds: poppy
  name: rye
spec:
  byParent: true
  flour: rye
  steps:
  - mix
  - prove
  - bake
