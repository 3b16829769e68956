apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    by: common
  labels:
    by: common
  name: p-web-s
  namespace: shop
spec:
  annotationAtJson6902: common
  nameAtJson6902: p-web-s
  nameAtPatches: web
  replicas: 5
  replicasAtPatches: 2
  seen: scale:3
  seenByTransformer: scale:3
  selector:
    matchLabels:
      by: common
  template:
    metadata:
      annotations:
        by: common
      labels:
        by: common
    spec:
      containers:
      - image: scale:3
        name: till
