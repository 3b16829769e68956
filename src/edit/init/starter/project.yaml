apiVersion: drench/v1
kind: Project
metadata:
  name: NAME
spec:
  # Every environment starts from these. drench.hint.yaml says what they may be.
  vars:
    tag: "1.28.0"
  # Each gets a directory of plain YAML under rendered/.
  environments:
    dev:
      vars:
        tag: "1.29.0"
    prod:
      vars:
        replicas: 3
  manifests:
    - name: web
      type: template
      path: web/web.yaml.j2
