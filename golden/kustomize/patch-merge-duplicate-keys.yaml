apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - env:
    - name: A
      value: second
    - name: B
      value: b
    name: in-target
  - env:
    - name: A
      value: first
    - name: B
      value: b
    name: in-patch
  - env:
    - name: A
      value: second
    - name: B
      value: b
    name: untouched
    ports:
    - containerPort: 80
      name: second
