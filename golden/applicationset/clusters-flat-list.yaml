[
  {
    "metadata": {
      "annotations": {
        "names": "[East_1 in-cluster west]"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "all"
    },
    "spec": {
      "project": "default"
    }
  }
]
