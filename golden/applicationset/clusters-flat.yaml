[
  {
    "metadata": {
      "annotations": {
        "metadata.annotations.owner": "Bakers",
        "metadata.labels.region": "eu",
        "name": "East_1",
        "project": "shop",
        "server": "https://east.example",
        "values.of": "East_1 live"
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
        "metadata.annotations.owner": "{{metadata.annotations.owner}}",
        "metadata.labels.region": "{{metadata.labels.region}}",
        "name": "in-cluster",
        "project": "",
        "server": "https://kubernetes.default.svc",
        "values.of": "in-cluster {{metadata.labels.tier}}"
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
        "metadata.annotations.owner": "{{metadata.annotations.owner}}",
        "metadata.labels.region": "{{metadata.labels.region}}",
        "name": "west",
        "project": "",
        "server": "https://west.example",
        "values.of": "west test"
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
