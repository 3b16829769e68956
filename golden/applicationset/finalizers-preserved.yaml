[
  {
    "metadata": {
      "name": "a"
    },
    "spec": {
      "project": "default"
    }
  },
  {
    "metadata": {
      "name": "b"
    },
    "spec": {
      "project": "default"
    }
  }
]
