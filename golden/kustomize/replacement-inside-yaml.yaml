apiVersion: v1
data:
  menu: |-
    # today
    trays:
    - slot: top
      load: spelt
    loaf:
      quoted: "spelt"
      flour: spelt # stone ground
      sizes: [1, 2]
      price: 1.50
    new:
      key: spelt
kind: ConfigMap
metadata:
  name: menu
