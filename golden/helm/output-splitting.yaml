---
# Source: shop/templates/a.yaml
a: 1
---
# Source: shop/templates/a.yaml
# comment
b: 2
---
# Source: shop/templates/a.yaml
c: 3
---
# Source: shop/templates/a.yaml
---
d: 4
---
# Source: shop/templates/a.yaml
# only a comment
---
# Source: shop/templates/a.yaml
---
null
---
# Source: shop/templates/a.yaml
e: 5
e: 6



---
# Source: shop/templates/c.txt
f: |
    ---
    text
...
not: [read

---
# Source: shop/templates/d.json
{"kind": 7, "metadata": {"name": 8, "annotations": {"a": true, "b": null}}}
