apiVersion: v1
kind: Namespace
metadata:
  name: z
---
apiVersion: bakery.example/v1
kind: Namespace
metadata:
  name: a
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: z
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  namespace: shop-2
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: B
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a10
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a2
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
---
apiVersion: bakery.example/v1
kind: Service
metadata:
  name: a
---
apiVersion: v1
kind: Service
metadata:
  name: a
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: a
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: a
---
apiVersion: bakery.example/v1beta1
kind: Oven
metadata:
  name: a
---
apiVersion: bakery.example/v2
kind: Oven
metadata:
  name: a
---
kind: Crumb
metadata:
  name: a
