apiVersion: v1
data:
  open: "7"
kind: ConfigMap
metadata:
  name: north-holiday-hours-1-mmfgdt6bb9
---
apiVersion: v1
data:
  open: "7"
kind: ConfigMap
metadata:
  name: north-hours-1-mmfgdt6bb9
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: north-rye-1
spec:
  flour: rye
  steps:
  - mix
  - prove
  - bake
