apiVersion: v1
kind: Service
metadata:
  labels:
    custom: ""
    plain: "1"
    selector: "yes"
    template: "true"
  name: web
spec:
  selector:
    selector: "yes"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    custom: ""
    plain: "1"
    selector: "yes"
    template: "true"
  name: web
spec:
  selector:
    matchLabels:
      selector: "yes"
  template:
    metadata:
      labels:
        selector: "yes"
        template: "true"
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    custom: ""
    plain: "1"
    selector: "yes"
    template: "true"
  name: web
spec:
  selector:
    matchLabels:
      selector: "yes"
  template:
    metadata:
      labels:
        selector: "yes"
        template: "true"
  volumeClaimTemplates:
  - metadata:
      labels:
        selector: "yes"
        template: "true"
    spec: {}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  labels:
    custom: ""
    plain: "1"
    selector: "yes"
    template: "true"
  name: nightly
spec:
  jobTemplate:
    metadata:
      labels:
        selector: "yes"
        template: "true"
    spec:
      template:
        metadata:
          labels:
            selector: "yes"
            template: "true"
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  labels:
    custom: ""
    plain: "1"
    selector: "yes"
    template: "true"
  name: deck
spec:
  made:
    labels:
      custom: ""
  trays:
  - labels:
      custom: ""
    slot: top
  - labels:
      custom: ""
    slot: low
