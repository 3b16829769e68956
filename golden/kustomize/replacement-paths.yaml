apiVersion: v1
kind: Pod
metadata:
  annotations:
    bakery.example/escaped: till-1
    bakery.example/image: till-1
  name: web
spec:
  containers:
  - args:
    - a
    - till-1
    - till-1
    - last
    env:
    - name: IMAGE
      value: till-1
    image: till-1
    name: till
    workingDir: till-1
  - env:
    - name: OTHER
      value: x
    name: till-two
    workingDir: till-1
  - command:
    - last
    - last
    env:
    - name: IMAGE
      value: till-1
    name: scale
    workingDir: x
