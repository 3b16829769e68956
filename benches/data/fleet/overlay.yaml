namespace: APP
namePrefix: ENV-
resources: [../base]
components: [../../../components/metrics]
labels:
  - pairs: {environment: ENV}
configMapGenerator:
  - {name: APP-settings, behavior: merge, literals: [CLUSTER=ENV]}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: APP}
      spec:
        replicas: COUNT
        template:
          spec:
            containers:
              - name: main
                env: [{name: MODE, value: ENV}]
  - target: {kind: Ingress}
    patch: |
      - {op: replace, path: /spec/rules/0/host, value: APP.ENV.example}
