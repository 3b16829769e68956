apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: b
    tty: true
  imagePullSecrets:
  - $patch: replace
  tolerations:
  - $patch: replace
  - key: steam
  volumes:
  - emptyDir: {}
    name: b
  - emptyDir: {}
    name: a
