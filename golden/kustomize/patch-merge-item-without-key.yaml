apiVersion: v1
kind: Pod
metadata:
  name: in-patch
spec:
  containers:
  - image: b
    name: till
---
apiVersion: v1
kind: Pod
metadata:
  name: in-target
spec:
  containers:
  - image: nameless
