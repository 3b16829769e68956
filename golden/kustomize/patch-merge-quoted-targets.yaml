apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  added: "5"
  bool: "true"
  date: "2031-1-1"
  double: "5"
  folded: |
    a

      b
    c
  literal: "5"
  number: "true"
  oldBool: "yes"
  plain: "5"
  single: "0x10"
