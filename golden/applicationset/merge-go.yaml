[
  {
    "metadata": {
      "annotations": {
        "all": "{\"name\":\"a\",\"oven\":{\"door\":null,\"heat\":2,\"trays\":[]}}"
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
        "all": "{\"name\":\"c\",\"zone\":1}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "c"
    },
    "spec": {
      "project": "default"
    }
  }
]
