apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  "\U0001F35E": key
  escaped:
  - "a\tb"
  - "a\rb"
  - "\a\b\v\f\e\0\x01"
  - "a\uFEFFb"
  - "\U0001F950"
  - "quote \" slash \\ \t"
  - "é\U0001F956\nnext"
  größe: key
  html: <b>salt & rye</b>
  nextLine: a b
  raw:
  - crème brûlée
  - хлеб
  - 食パン
  -  pad
  - a​b
  - �
  separators:
  - 'a     b'
  - 'a     b'
