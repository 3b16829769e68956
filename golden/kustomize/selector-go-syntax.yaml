apiVersion: v1
class: true
kind: Pod
metadata:
  name: a.b
quoted: true
spec:
  containers:
  - image: c++:quoted
  - image: rye:letters
---
apiVersion: v1
kind: Pod
metadata:
  name: a1b
---
apiVersion: v1
kind: Pod
metadata:
  name: é
unicode: true
