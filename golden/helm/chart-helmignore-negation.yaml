---
# Source: shop/templates/a.yaml
files:
  - tea.txt
