vars:
  tag: {type: string, required: true, format: semver}
  domain: {type: string, required: true, format: hostname}
  replicas: {type: integer, default: 1, minimum: 1, maximum: 20}
  settings: {type: map, required: true}
