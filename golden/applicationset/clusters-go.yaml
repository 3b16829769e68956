[
  {
    "metadata": {
      "annotations": {
        "all": "{\"metadata\":{\"annotations\":{\"owner\":\"Bakers\"},\"labels\":{\"argocd.argoproj.io/secret-type\":\"cluster\",\"region\":\"eu\",\"tier\":\"live\"}},\"name\":\"East_1\",\"nameNormalized\":\"east-1\",\"project\":\"shop\",\"server\":\"https://east.example\"}",
        "type": "map[string]string"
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
        "all": "{\"metadata\":{\"labels\":{\"argocd.argoproj.io/secret-type\":\"cluster\",\"tier\":\"test\"}},\"name\":\"west\",\"nameNormalized\":\"west\",\"project\":\"\",\"server\":\"https://west.example\"}",
        "type": "map[string]string"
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
