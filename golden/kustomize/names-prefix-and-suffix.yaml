apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: bakery.example/v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovens.bakery.example
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: b-a-baker-x-y
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.bakery.example
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: b-a-rye-x-y
