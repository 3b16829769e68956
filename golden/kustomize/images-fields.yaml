apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - image: bakery.example/new
  - image: bakery.example/new:1@sha256:aa
  - image: tag:2.0
  - image: tag:2.0
  - image: tag:2.0
  - image: tag-two:1
  - image: mill/tag:1
  - image: digest@sha256:bb
  - image: both:v2@sha256:bb
  - image: suffix:1-rye-rye
  - image: suffix:-rye-rye
  - image: bakery.example:5000/till:v2
  - image: bakery.example:5000/till:v2
  - name: no-image
