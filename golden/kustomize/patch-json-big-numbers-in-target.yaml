apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  numbers:
  - 9007199254740992
  - 1.8446744073709552e+19
  - 1000000
  - 1e+21
  - 1
  - 16
  patched: true
