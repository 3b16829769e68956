---
# Source: calls/templates/layouts.yaml
toYaml:
  blocks:
  - |-
    a
    b
  - |
    a
  - |+
    a
  
  - |2-
     a
    b
  - "a \nb"
  keys:
    _x: 1
    "9": 1
    "10": 1
    B: 1
    a2: 1
    a10: 1
  keysAfterDigit:
    "1": 1
    "10": 1
    1a: 1
  lists:
  - - 1
    - []
  - a:
    - b
    c: {}
  - null
  long: a line that goes on for long enough to be folded at a space after the eightieth
    column of it
  numbers:
  - 1000000
  - 1.2345675e+06
  - 1e+21
  - 1e-05
  - -0.5
  quoted:
  - "y"
  - "1:30"
  - "2031-04-05"
  - ""
  - "a\tb"
  - "\U0001F35E"
  - 'a: b'
  - '- a'
  - ' a'
  - é
toYamlPretty:
  blocks:
    - |-
      a
      b
    - |
      a
    - |+
      a
  
    - |2-
       a
      b
    - "a \nb"
  keys:
    _x: 1
    "9": 1
    "10": 1
    B: 1
    a2: 1
    a10: 1
  keysAfterDigit:
    "1": 1
    1a: 1
    "10": 1
  lists:
    - - 1
      - []
    - a:
        - b
      c: {}
    - null
  long: a line that goes on for long enough to be folded at a space after the eightieth column of it
  numbers:
    - 1e+06
    - 1.2345675e+06
    - 1e+21
    - 1e-05
    - -0.5
  quoted:
    - "y"
    - "1:30"
    - "2031-04-05"
    - ""
    - "a\tb"
    - "\U0001F35E"
    - 'a: b'
    - '- a'
    - ' a'
    - é
alone: ["null","a","null","[]","","a b"]
toToml: |
  f = 2.0
  s = "a\"\n"
  z = 1
  
  ["a b"]
    ["a b".c]
      d = [1, {e = true}]
  
  [[rows]]
    n = 1
  
  [[rows]]
  
toml: ["1","toml: cannot encode array with nil element","toml: top-level values must be Go maps or structs"]
fromToml: [{"a b":{"c":{"d":[1,{"e":true}]}},"f":2,"rows":[{"n":1},{}],"s":"a\"\n","z":1},{"t":"2031-04-05T06:07:08Z"},"int64",["Error"]]
