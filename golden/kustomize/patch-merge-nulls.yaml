apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  added:
    b: 1
  addedItems:
  - a: null
  - null
  deep:
    written: null
  filled:
    a: 1
  items:
  - bare: null
    written: null
  tilde: null
  written: null
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: unpatched
spec:
  bare: null
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - env: []
    name: till
    resources: null
  volumes: null
