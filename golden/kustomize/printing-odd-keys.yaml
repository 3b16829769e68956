apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  fitsxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx: a
  ? |
    more
    lines
  : - a
    - b
  ? overxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
  : a
  quoted:
    "": a
    '*': a
    "1.5": a
    "a\tb": a
    'a: b': a
    "null": a
    "true": a
    "yes": a
  ? |-
    two
    lines
  : a: 1
    b: 2
