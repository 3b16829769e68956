[
  {
    "metadata": {
      "annotations": {
        "missing": "<no value> <no value> d",
        "parsed": "[1 2] [x] map[]",
        "scalars": "2e+06 1.5 true [a map[b:1]] <no value> 2000000",
        "slugs": "cart-of-buns cart-of cart-of-b ca",
        "yaml": "- a\n- b: 1"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "cart-of.buns"
    },
    "spec": {
      "project": "default"
    }
  }
]
