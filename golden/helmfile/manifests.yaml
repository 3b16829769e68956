---
# Source: plain/templates/menu.yaml
# Source: plain/templates/menu.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
# Source: plain/templates/menu.yaml
# Source: plain/templates/menu.yaml
# The menu.
apiVersion: v1
kind: ConfigMap
metadata:
  name: menu
data:
  kept: "{{ .Braces }}"
  text: |
    two
    lines

---
# Source: plain/templates/more/web.yml
# Source: plain/templates/more/web.yml
apiVersion: v1
kind: Service
metadata:
  name: bare
  namespace: own
spec:
  ports:
  - port: 80

---
# Source: plain/templates/menu.yaml
# Source: plain/templates/menu.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop, namespace: shop}
---
# Source: plain/templates/menu.yaml
# Source: plain/templates/menu.yaml
# The menu.
apiVersion: v1
kind: ConfigMap
metadata:
  name: menu
  namespace: shop
data:
  kept: "{{ .Braces }}"
  text: |
    two
    lines

---
# Source: plain/templates/more/web.yml
# Source: plain/templates/more/web.yml
apiVersion: v1
kind: Service
metadata:
  name: placed
  namespace: own
spec:
  ports:
    - port: 80

