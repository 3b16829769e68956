all: 1
anyNamespace: 1
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
all: 1
anyNamespace: 1
apiVersion: v1
byKind: 1
default: 1
kind: ConfigMap
metadata:
  name: dark-rye
  namespace: default
---
all: 1
anyNamespace: 1
apiVersion: bakery.example/v1
byKind: 1
group: 1
kind: Recipe
metadata:
  name: rye-dark
  namespace: shop
prefix: 1
shop: 1
---
all: 1
anyNamespace: 1
apiVersion: bakery.example/v1
byKind: 1
default: 1
either: 1
exact: 1
group: 1
kind: Recipe
metadata:
  name: rye
prefix: 1
---
all: 1
anyNamespace: 1
apiVersion: bakery.example/v1beta1
default: 1
either: 1
kind: Oven
metadata:
  name: deck
