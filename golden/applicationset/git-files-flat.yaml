[
  {
    "metadata": {
      "annotations": {
        "hot": "{{hot}}",
        "none": "{{none}}",
        "oven.empty": "{{oven.empty}}",
        "oven.trays.1.b": "{{oven.trays.1.b}}",
        "path": "envs/live/deep",
        "path-1": "live",
        "path.basename": "deep",
        "size": "{{size}}",
        "values.file": "Config_2.json",
        "values.own": "{{values.own}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "config-2.json-first"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "hot": "{{hot}}",
        "none": "{{none}}",
        "oven.empty": "{{oven.empty}}",
        "oven.trays.1.b": "{{oven.trays.1.b}}",
        "path": "envs/live/deep",
        "path-1": "live",
        "path.basename": "deep",
        "size": "{{size}}",
        "values.file": "Config_2.json",
        "values.own": "{{values.own}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "config-2.json-second"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "hot": "{{hot}}",
        "none": "{{none}}",
        "oven.empty": "{{oven.empty}}",
        "oven.trays.1.b": "{{oven.trays.1.b}}",
        "path": "envs/.hidden",
        "path-1": ".hidden",
        "path.basename": ".hidden",
        "size": "{{size}}",
        "values.file": "config.yaml",
        "values.own": "{{values.own}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "config.yaml-hidden"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "hot": "true",
        "none": "<nil>",
        "oven.empty": "{{oven.empty}}",
        "oven.trays.1.b": "1.5",
        "path": "envs/live",
        "path-1": "live",
        "path.basename": "live",
        "size": "2e+06",
        "values.file": "config.yaml",
        "values.own": "1"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "config.yaml-live"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "hot": "{{hot}}",
        "none": "{{none}}",
        "oven.empty": "{{oven.empty}}",
        "oven.trays.1.b": "{{oven.trays.1.b}}",
        "path": ".",
        "path-1": "{{path[1]}}",
        "path.basename": ".",
        "size": "{{size}}",
        "values.file": "top.yaml",
        "values.own": "{{values.own}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "top.yaml-top"
    },
    "spec": {
      "project": "default"
    }
  }
]
