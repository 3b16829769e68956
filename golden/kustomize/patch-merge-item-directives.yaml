apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - image: b
    name: replaced
    tty: true
  - env: []
    image: c
    name: merged
  - image: new
    name: added
  volumes: []
