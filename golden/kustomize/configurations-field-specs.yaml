apiVersion: bakery.example/v1
kind: Oven
metadata:
  annotations:
    by: ann
  labels:
    common: a
    plain: a
    template: a
  name: p-deck-s
  namespace: shop
spec:
  a/b:
    by: ann
  decks: 4
  home:
    namespace: shop
  labels:
    plain: a
    template: a
  prefixed: p-a
  selector:
    common: a
  suffixed: a-s
  template:
    labels:
      template: a
  trays:
  - firmware: till:v2
  - firmware: till:v2
