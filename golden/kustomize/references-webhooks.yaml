apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovens.bakery.example
spec:
  conversion:
    webhook:
      clientConfig:
        service:
          name: check
          namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  name: north-check
  namespace: shop
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.bakery.example
spec:
  service:
    name: north-check
    namespace: shop
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v2.bakery.example
spec:
  service:
    namespace: shop
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: north-check
webhooks:
- clientConfig:
    service:
      name: north-check
      namespace: shop
  name: a
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: north-check
webhooks:
- clientConfig:
    service:
      name: north-check
      namespace: shop
  name: a
- clientConfig:
    service:
      name: stranger
      namespace: mill
  name: b
- clientConfig:
    service:
      name: check
      namespace: mill
  name: c
