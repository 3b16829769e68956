apiVersion: v1
data:
  BAKERY_BARE_KEY: ""
  COMMENT: 'rye # kept'
  EMPTY: ""
  EQUALS: a=b
  EXTRA: "1"
  FIRST: "1"
  INDENTED: "yes"
  LAST: "2"
  OPEN: "7"
  QUOTED: '"rye"'
  SINGLE: '''rye'''
  SPACE: 'a '
  dotted.key-1: x
kind: ConfigMap
metadata:
  name: shop-c4t87ftmk5
---
apiVersion: v1
data:
  FIRST: MQ==
  LAST: Mg==
  SPACE: YSA=
kind: Secret
metadata:
  name: shop-h8k2b7kdt4
type: Opaque
