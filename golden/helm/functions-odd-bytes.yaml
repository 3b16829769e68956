---
# Source: shop/templates/a.yaml
json: "{\"\\ufffd�\":[\"�\",\"a\\ufffd\"]}"
yaml:
- {"Error":"error converting YAML to JSON: yaml: invalid leading UTF-8 octet"}
- {"Error":"error converting YAML to JSON: yaml: invalid trailing UTF-8 octet"}
- {"Error":"error converting YAML to JSON: yaml: incomplete UTF-8 octet sequence"}
- {"Error":"error converting YAML to JSON: yaml: control characters are not allowed"}
nil: "<nil>|  <nil>|in"
case: "wheat�� a_�b1�"
