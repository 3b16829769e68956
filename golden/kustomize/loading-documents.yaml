apiVersion: v1
data:
  a: no newline
kind: ConfigMap
metadata:
  name: bare
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: bom
---
apiVersion: v1
data:
  a: |
    x
    z
kind: ConfigMap
metadata:
  name: crlf
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: crlf2
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: first
---
apiVersion: v1
data:
  a: é
  "n": 1
kind: ConfigMap
metadata:
  name: json
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: second
