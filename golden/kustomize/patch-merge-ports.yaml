apiVersion: v1
kind: Service
metadata:
  name: both
spec:
  ports:
  - name: new
    port: 90
    protocol: TCP
  - name: a
    port: 53
    protocol: TCP
  - name: b
    port: 53
    protocol: UDP
    targetPort: 5353
  - name: c
    port: 80
    protocol: TCP
---
apiVersion: v1
kind: Service
metadata:
  name: neither
spec:
  ports:
  - name: b
    port: 81
    targetPort: 8081
  - name: new
    port: 90
  - name: a
    port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: only-patch
spec:
  ports:
  - name: a
    port: 80
  - name: b
    port: 81
---
apiVersion: v1
kind: Service
metadata:
  name: only-target
spec:
  ports:
  - name: a
    port: 80
    protocol: TCP
  - name: b
    port: 81
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: till
    ports:
    - containerPort: 53
      protocol: TCP
    - containerPort: 80
  topologySpreadConstraints:
  - maxSkew: 2
    topologyKey: zone
    whenUnsatisfiable: ScheduleAnyway
  - maxSkew: 1
    topologyKey: zone
    whenUnsatisfiable: DoNotSchedule
