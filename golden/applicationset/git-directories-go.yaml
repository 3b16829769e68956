[
  {
    "metadata": {
      "annotations": {
        "all": "{\"app\":{\"path\":{\"basename\":\"Cart_1\",\"basenameNormalized\":\"cart-1\",\"path\":\"apps/Cart_1\",\"segments\":[\"apps\",\"Cart_1\"]}},\"values\":{\"at\":\"apps\"}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "cart-1"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "all": "{\"app\":{\"path\":{\"basename\":\"old\",\"basenameNormalized\":\"old\",\"path\":\"apps/old\",\"segments\":[\"apps\",\"old\"]}},\"values\":{\"at\":\"apps\"}}"
      },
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
