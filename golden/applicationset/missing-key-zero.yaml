[
  {
    "metadata": {
      "annotations": {
        "label": "<>",
        "other": "<no value>"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "west"
    },
    "spec": {
      "project": "default"
    }
  }
]
