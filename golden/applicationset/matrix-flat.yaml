[
  {
    "metadata": {
      "annotations": {
        "path": "live/cart",
        "server": "https://east.example"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "east-1-cart"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "path": "test/west",
        "server": "https://west.example"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "west-west"
    },
    "spec": {
      "project": "default"
    }
  }
]
