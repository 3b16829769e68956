apiVersion: bakery.example/v1
kind: Recipe
metadata:
  annotations:
    bool: "True"
    date: "2031-1-1"
    float: "1.50"
    folded: |
      a
        b
      c
    hex: "0x10"
    internal.config.kubernetes.io/other: kept
    list: ""
    map: ""
    nothing: ""
    old: "yes"
    tilde: "~"
    word: "null"
  labels:
    count: 16
    fresh: true
    none: null
  name: rye
spec:
  template:
    metadata:
      annotations:
        hex: 16
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  creationTimestamp: null
  labels: {}
  name: spelt
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  labels: null
  name: wheat
