apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: kustomize-v5.8.1
  name: hours-6ct58987ht
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/managed-by: kustomize-v5.8.1
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - image: till:1
        name: till
