apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  plain:
  - 1.2.3
  - 1:70
  - =
  - <<
  - a:b
  - a#b
  - -a
  - ?a
  - :a
  - a,b
  - a[0]
  - it's
  - say "hi"
  - a\b
  - --a
  - a  b
  single:
  - ' a'
  - 'a '
  - 'a: b'
  - 'a #b'
  - 'a:'
  - '*a'
  - '&a'
  - '!a'
  - '@a'
  - '%a'
  - '`a'
  - '{a'
  - '}a'
  - '[a'
  - ']a'
  - ',a'
  - '#a'
  - '|a'
  - '>a'
  - '''a'
  - '"a'
  - '- a'
  - '? a'
  - '-'
  - '?'
  - ':'
  - '---'
  - '---a'
  - '...'
  - ' '
  typed:
  - ""
  - "12"
  - "1.5"
  - "1e3"
  - "0x1F"
  - "0o17"
  - "0b1"
  - "1_000"
  - "true"
  - "null"
  - "~"
  - ".inf"
  - "-.INF"
  - ".NaN"
  - "2031-01-01"
  - "1:30"
  - "089"
