apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
---
apiVersion: v1
kind: Service
metadata:
  name: web
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: check
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hours
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  name: deck
