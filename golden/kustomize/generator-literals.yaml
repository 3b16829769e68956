apiVersion: v1
data:
  bool: "true"
  date: "2031-01-01"
  double: quoted
  empty: ""
  equals: a=b
  html: <a&b>
  lines: |
    a
    b
  lone: '"'
  mismatched: '"quoted'''
  none: "null"
  number: "12"
  old: "yes"
  plain: rye
  single: quoted
  spaced: ' a '
  twice: '"a"'
  unicode: "é\U0001F950"
kind: ConfigMap
metadata:
  name: prices-ftcthckkbh
