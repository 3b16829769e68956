apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  absentNested:
    b: 2
  absentReplaced:
    b: 2
  emptied: {}
  merged:
    a: 1
    b: 2
  replaced:
    b: 2
  untouched:
    a: 1
