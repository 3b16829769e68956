---
# Source: shop/templates/a.yaml
version: v1.36.0 v1.36.0 v1.36.0 1 36
struct: "{v1.36.0 v1.36.0 1 36}"
json: {"Version":"v1.36.0","Major":"1","Minor":"36"}
count: 55 v1 true
has: true false false
helm: true true
lookup: {}
host: ""
---
# Source: shop/templates/a.yaml
version: v1.31 v1.31 v1.31 1 31
struct: "{v1.31 v1.31 1 31}"
json: {"Version":"v1.31","Major":"1","Minor":"31"}
count: 58 v1 true
has: true true true
helm: true true
lookup: {}
host: ""
---
# Source: shop/templates/a.yaml
version: v1.33.4 v1.33.4-gke.12 v1.33.4-gke.12 1 33
struct: "{v1.33.4-gke.12 v1.33.4 1 33}"
json: {"Version":"v1.33.4-gke.12","Major":"1","Minor":"33"}
count: 55 v1 true
has: true false false
helm: true true
lookup: {}
host: ""
