apiVersion: v1
kind: ConfigMap
metadata:
  finalizers:
  - c
  - b
  - a
  name: known
  ownerReferences:
  - name: new
    uid: u2
  - name: old
    uid: u1
---
apiVersion: v1
kind: ConfigMap
metadata:
  finalizers:
  - c
  - b
  name: none
  ownerReferences:
  - name: new
    uid: u2
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  finalizers:
  - c
  - b
  name: newer
  ownerReferences:
  - name: new
    uid: u2
---
apiVersion: bakery.example/v1
kind: Recipe
metadata:
  finalizers:
  - c
  - b
  name: custom
  ownerReferences:
  - name: new
    uid: u2
