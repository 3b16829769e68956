[
  {
    "metadata": {
      "annotations": {
        "server": "https://kubernetes.default.svc"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "hub"
    },
    "spec": {
      "project": "default"
    }
  }
]
