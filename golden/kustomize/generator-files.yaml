apiVersion: v1
binaryData:
  logo.bin: //4AAQ==
kind: ConfigMap
metadata:
  name: binary-2dfd924gcg
---
apiVersion: v1
binaryData:
  long.bin: |
    /zAxMjM0NTY3ODkwMTIzNDU2Nzg5MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MD
    EyMzQ1Njc4OTAxMjM0NTY3ODk=
data:
  rye.txt: |
    mix
      bake
kind: ConfigMap
metadata:
  name: both-29f6h69d7b
---
apiVersion: v1
data:
  bom.txt: "\uFEFF\x6D\x69\x78\n"
  crlf.txt: "mix\r\nbake"
  empty.txt: ""
  renamed: |
    mix
      bake
  rye.txt: |
    mix
      bake
kind: ConfigMap
metadata:
  name: text-7h6mt7687t
---
apiVersion: v1
data:
  empty.txt: ""
  logo.bin: //4AAQ==
  long.bin: |
    /zAxMjM0NTY3ODkwMTIzNDU2Nzg5MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MD
    EyMzQ1Njc4OTAxMjM0NTY3ODk=
kind: Secret
metadata:
  name: safe-ggb29d2c7d
type: Opaque
