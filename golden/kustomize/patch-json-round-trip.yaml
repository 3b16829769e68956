apiVersion: bakery.example/v1
kind: Recipe
metadata:
  annotations:
    hex: "16"
    price: "1.5"
  name: rye
spec:
  bare: null
  date: "2031-01-01T00:00:00Z"
  flow:
  - "2031-01-01T10:00:00.50Z"
  folded: |
    a

      b
    c
  old: "yes"
  quoted: 5
  quotedNumber: "5"
