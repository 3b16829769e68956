# A var that breaks these rules stops the render, at the line that set it.
vars:
  tag:
    description: The version of the web server's image.
    type: string
    format: semver
    required: true
  replicas:
    description: How many pods serve requests.
    type: integer
    default: 1
    minimum: 1
    maximum: 20
