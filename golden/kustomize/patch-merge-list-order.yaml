apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - image: d
    name: d
  - args:
    - three
    env:
    - name: C
      value: new
    - name: D
      value: d
    - name: A
      value: new
    - name: B
      value: b
    name: b
    volumeMounts:
    - mountPath: /b
      name: salt
    - mountPath: /a
      name: flour
  - image: a
    name: a
  - image: c
    name: c
  hostAliases:
  - hostnames:
    - dairy
    ip: 192.0.2.2
  - hostnames:
    - mill
    ip: 192.0.2.1
  imagePullSecrets:
  - name: a
  schedulingGates:
  - name: baked
  tolerations:
  - key: steam
