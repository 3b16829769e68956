resources: [objects.yaml]
configMapGenerator:
  - name: APP-settings
    literals: [LOG_LEVEL=info, TIMEOUT=30s]
images:
  - {name: registry.example/APP, newTag: 1.0.0}
