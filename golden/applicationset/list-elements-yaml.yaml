[
  {
    "metadata": {
      "annotations": {
        "size": "{{size}}",
        "values.x": "{{values.x}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "a"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "size": "{{size}}",
        "values.x": "{{values.x}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "b"
    },
    "spec": {
      "project": "default"
    }
  }
]
