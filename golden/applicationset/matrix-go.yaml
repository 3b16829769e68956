[
  {
    "metadata": {
      "annotations": {
        "oven": "{\"door\":\"glass\",\"heat\":1,\"trays\":[]}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "cart-a"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "oven": "{\"door\":\"glass\",\"heat\":1,\"trays\":[]}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "cart-b"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "oven": "{\"heat\":1,\"trays\":[]}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "till-a"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "oven": "{\"heat\":1,\"trays\":[]}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "till-b"
    },
    "spec": {
      "project": "default"
    }
  }
]
