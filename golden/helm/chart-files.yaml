---
# Source: shop/templates/a.yaml
all: "bom.txt charts/a.prov conf/a.ini conf/b.toml conf/deep/c.ini crds/a.yaml raw.bin "
"conf/*": "conf/a.ini conf/b.toml "
"conf/**": "conf/a.ini conf/b.toml conf/deep/c.ini "
"**.ini": "conf/a.ini conf/deep/c.ini "
"conf/**/*.ini": "conf/deep/c.ini "
"conf/**/a.ini": "conf/a.ini "
"conf/?.{ini,toml}": "conf/a.ini conf/b.toml "
"conf/[!a].*": "conf/b.toml "
"{bom,raw}.*": "bom.txt raw.bin "
"*": "bom.txt raw.bin "
"conf/[": "bom.txt charts/a.prov conf/a.ini conf/b.toml conf/deep/c.ini crds/a.yaml raw.bin "
"none": ""
get: ["one\ntwo\n","","tea"]
bytes: "[0 255 128] 0 AP+A"
text: tea
lines: [["one","two"],[]]
config:
  a.ini: |
    one
    two
  b.toml: |
    x = 1
  c.ini: |
    three
secrets:
  raw.bin: AP+A
none: {}
