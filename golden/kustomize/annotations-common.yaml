apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    blank: ""
    count: "3"
    fresh: "on"
    note: |
      a
      b
    own: kept
  name: web
spec:
  template:
    metadata:
      annotations:
        blank: ""
        count: "3"
        fresh: "on"
        note: |
          a
          b
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    blank: ""
    count: "3"
    fresh: "on"
    note: |
      a
      b
  name: nightly
spec:
  jobTemplate:
    metadata:
      annotations:
        blank: ""
        count: "3"
        fresh: "on"
        note: |
          a
          b
    spec:
      template:
        metadata:
          annotations:
            blank: ""
            count: "3"
            fresh: "on"
            note: |
              a
              b
---
apiVersion: bakery.example/v1
kind: Oven
metadata:
  annotations:
    blank: ""
    count: "3"
    fresh: "on"
    note: |
      a
      b
  name: deck
spec:
  template: {}
