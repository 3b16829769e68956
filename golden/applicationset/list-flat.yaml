[
  {
    "metadata": {
      "annotations": {
        "cart.example/key": "x",
        "lines": "{{\nname}}",
        "once": "{{name}}",
        "spaced": "cart/1.10",
        "unknown": "{{ nothing }} {{}} {{{name}}} {{ .name }}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "cart"
    },
    "spec": {
      "destination": {
        "namespace": "shop-cart",
        "server": "https://east.example"
      },
      "project": "default",
      "source": {
        "helm": {
          "values": "name: cart\nown: \"{{ .Release.Name }}\"\n",
          "valuesObject": {
            "cart": [
              "https://east.example",
              null,
              3,
              true
            ],
            "empty": ""
          }
        },
        "path": "chart",
        "repoURL": "https://git.example/deploy.git"
      }
    }
  },
  {
    "metadata": {
      "annotations": {
        "lines": "{{\nname}}",
        "once": "",
        "spaced": "till/{{  values.tag}}",
        "till.example/key": "x",
        "unknown": "{{ nothing }} {{}} {{{name}}} {{ .name }}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "till"
    },
    "spec": {
      "destination": {
        "namespace": "shop-till",
        "server": "https://west.example"
      },
      "project": "default",
      "source": {
        "helm": {
          "values": "name: till\nown: \"{{ .Release.Name }}\"\n",
          "valuesObject": {
            "empty": "",
            "till": [
              "https://west.example",
              null,
              3,
              true
            ]
          }
        },
        "path": "chart",
        "repoURL": "https://git.example/deploy.git"
      }
    }
  }
]
