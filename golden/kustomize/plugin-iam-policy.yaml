apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    iam.gke.io/gcp-service-account: baker@bakery.iam.gserviceaccount.com
  name: baker
  namespace: shop
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    iam.gke.io/gcp-service-account: porter@bakery.iam.gserviceaccount.com
  name: porter
