[
  {
    "metadata": {
      "annotations": {
        "text": "{{ \"x\" }}"
      },
      "name": "plain"
    },
    "spec": {
      "project": "default"
    }
  }
]
