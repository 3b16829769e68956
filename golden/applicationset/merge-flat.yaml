[
  {
    "metadata": {
      "annotations": {
        "values.cache": "no",
        "values.size": "l"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "east-1"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "values.cache": "no",
        "values.size": "s"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "in-cluster"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "values.cache": "yes",
        "values.size": "s"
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
