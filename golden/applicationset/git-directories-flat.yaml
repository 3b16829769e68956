[
  {
    "metadata": {
      "annotations": {
        "path": "apps-b/x",
        "path-1": "x",
        "path-2": "{{path[2]}}",
        "path.basename": "x",
        "values.at": "in apps-b",
        "values.not": "{{values.at}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "apps-b-x"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "path": "apps/Cart_1",
        "path-1": "Cart_1",
        "path-2": "{{path[2]}}",
        "path.basename": "Cart_1",
        "values.at": "in apps",
        "values.not": "{{values.at}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "apps-cart-1"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "path": "apps/old/inner",
        "path-1": "old",
        "path-2": "inner",
        "path.basename": "inner",
        "values.at": "in apps",
        "values.not": "{{values.at}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "apps-inner"
    },
    "spec": {
      "project": "default"
    }
  }
]
