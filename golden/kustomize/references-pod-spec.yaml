apiVersion: v1
imagePullSecrets:
- name: north-safe-k695gkmbtk
kind: ServiceAccount
metadata:
  name: north-baker
secrets:
- name: safe
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: north-hours-4h2mbtbbt6
---
apiVersion: v1
data:
  a: Yg==
kind: Secret
metadata:
  name: north-safe-k695gkmbtk
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  name: north-web
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: north-rush
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: north-flour
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: north-web
spec:
  serviceName: north-web
  template:
    spec:
      containers:
      - env:
        - name: A
          valueFrom:
            configMapKeyRef:
              key: a
              name: north-hours-4h2mbtbbt6
        - name: B
          valueFrom:
            secretKeyRef:
              key: a
              name: north-safe-k695gkmbtk
        - name: C
          valueFrom:
            secretKeyRef:
              key: a
              name: hours
        name: b
      imagePullSecrets:
      - name: north-safe-k695gkmbtk
      - name: elsewhere
      initContainers:
      - envFrom:
        - configMapRef:
            name: north-hours-4h2mbtbbt6
        - secretRef:
            name: north-safe-k695gkmbtk
        name: a
      priorityClassName: north-rush
      serviceAccount: baker
      serviceAccountName: north-baker
      volumes:
      - configMap:
          name: north-hours-4h2mbtbbt6
        name: a
      - name: b
        secret:
          secretName: north-safe-k695gkmbtk
      - name: c
        persistentVolumeClaim:
          claimName: north-flour
      - name: d
        projected:
          sources:
          - configMap:
              name: north-hours-4h2mbtbbt6
          - secret:
              name: north-safe-k695gkmbtk
      - configMap: null
        name: e
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: north-nightly
spec:
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: north-baker
          volumes:
          - configMap:
              name: north-hours-4h2mbtbbt6
            name: a
