[
  {
    "metadata": {
      "annotations": {
        "all": "{\"path\":{\"basename\":\".\",\"basenameNormalized\":\"\",\"filename\":\"top.yaml\",\"filenameNormalized\":\"top.yaml\",\"path\":\".\",\"segments\":[\".\"]},\"values\":{\"file\":\"top.yaml\"}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "empty"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "all": "{\"name\":\"first\",\"path\":{\"basename\":\"deep\",\"basenameNormalized\":\"deep\",\"filename\":\"Config_2.json\",\"filenameNormalized\":\"config-2.json\",\"path\":\"envs/live/deep\",\"segments\":[\"envs\",\"live\",\"deep\"]},\"values\":{\"file\":\"Config_2.json\"}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "first"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "all": "{\"name\":\"hidden\",\"path\":{\"basename\":\".hidden\",\"basenameNormalized\":\"hidden\",\"filename\":\"config.yaml\",\"filenameNormalized\":\"config.yaml\",\"path\":\"envs/.hidden\",\"segments\":[\"envs\",\".hidden\"]},\"values\":{\"file\":\"config.yaml\"}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "hidden"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "all": "{\"hot\":true,\"name\":\"live\",\"none\":null,\"oven\":{\"empty\":{},\"trays\":[\"a\",{\"b\":1.5}]},\"path\":{\"basename\":\"live\",\"basenameNormalized\":\"live\",\"filename\":\"config.yaml\",\"filenameNormalized\":\"config.yaml\",\"path\":\"envs/live\",\"segments\":[\"envs\",\"live\"]},\"size\":2000000,\"values\":{\"file\":\"config.yaml\"}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "live"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "annotations": {
        "all": "{\"name\":\"second\",\"path\":{\"basename\":\"deep\",\"basenameNormalized\":\"deep\",\"filename\":\"Config_2.json\",\"filenameNormalized\":\"config-2.json\",\"path\":\"envs/live/deep\",\"segments\":[\"envs\",\"live\",\"deep\"]},\"values\":{\"file\":\"Config_2.json\"}}"
      },
      "finalizers": [
        "resources-finalizer.argocd.argoproj.io"
      ],
      "name": "second"
    },
    "spec": {
      "project": "default"
    }
  }
]
