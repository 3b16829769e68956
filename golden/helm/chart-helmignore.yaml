---
# Source: shop/charts/till/templates/a.yaml
files:
  - .helmignore
  - a.txt

---
# Source: shop/templates/a.yaml
files:
  - .helmignore
  - build
  - deep/top.txt
  - docs/deep/b.md
  - linked/x.txt
  - note-a1.txt

---
# Source: shop/templates/deep/.kept
kept: true
