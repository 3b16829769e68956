[
  {
    "metadata": {
      "annotations": {
        "kept": "x",
        "new": "a"
      },
      "finalizers": [
        "own.example/x",
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "a"
    },
    "spec": {
      "destination": {
        "name": "east"
      },
      "project": "default",
      "source": {
        "helm": {
          "valueFiles": [
            "x",
            "z"
          ],
          "valuesObject": {
            "kept": 1,
            "more": {
              "a": 1
            },
            "size": 2
          }
        },
        "path": "chart",
        "repoURL": "https://git.example/deploy.git"
      },
      "syncPolicy": {
        "automated": {
          "prune": true
        }
      }
    }
  },
  {
    "metadata": {
      "annotations": {
        "kept": "x",
        "new": "b"
      },
      "finalizers": [
        "own.example/x",
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "b"
    },
    "spec": {
      "destination": {
        "name": "east"
      },
      "project": "default",
      "source": {
        "helm": {
          "valuesObject": {
            "kept": 1,
            "more": {
              "a": 1
            },
            "size": 2
          }
        },
        "path": "chart",
        "repoURL": "https://git.example/deploy.git"
      }
    }
  }
]
