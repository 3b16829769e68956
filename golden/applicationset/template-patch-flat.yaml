[
  {
    "metadata": {
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "labels": {
        "of": "a"
      },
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
      "labels": {
        "of": "b"
      },
      "name": "b"
    },
    "spec": {
      "project": "default"
    }
  }
]
