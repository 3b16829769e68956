[
  {
    "metadata": {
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
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "old"
    },
    "spec": {
      "project": "default"
    }
  }
]
