[
  {
    "metadata": {
      "finalizers": [
        "own.example/x"
      ],
      "labels": {
        "blank": "shared",
        "more": "shared",
        "own": "a"
      },
      "name": "a"
    },
    "spec": {
      "destination": {
        "name": "in-cluster",
        "namespace": "own"
      },
      "project": "default",
      "source": {
        "helm": {
          "skipCrds": true,
          "valueFiles": [
            "own.yaml"
          ],
          "valuesObject": {
            "own": 1
          }
        },
        "path": "chart",
        "repoURL": "https://git.example/deploy.git"
      }
    }
  },
  {
    "metadata": {
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "labels": {
        "blank": "shared",
        "more": "shared",
        "own": "shared"
      },
      "name": "b"
    },
    "spec": {
      "destination": {
        "name": "in-cluster",
        "namespace": "shared"
      },
      "project": "default",
      "source": {
        "helm": {
          "skipCrds": true,
          "valueFiles": [
            "shared.yaml"
          ],
          "valuesObject": {
            "shared": 1
          }
        },
        "path": "chart",
        "repoURL": "https://git.example/deploy.git"
      }
    }
  }
]
