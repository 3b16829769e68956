apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  empty:
    list: []
    map: {}
    nested:
    - []
    - {}
    - - - a
        - b
      - - c
  flow:
    glaze: ""
    seeds: ""
  items:
  - null
  - a
  nothing: null
  nulls:
  - null
  - null
  - null
  - null
  - nULL
  old:
  - "yes"
  - "no"
  - "on"
  - "off"
  - "y"
  - "n"
  - "Y"
  - "N"
  - "Yes"
  - "NO"
  - "On"
  - "OFF"
  - yEs
  real:
  - true
  - true
  - true
  - false
  - false
  - tRUE
  sexagesimal:
  - "1:30"
  - 1:70
  - "190:20:30.15"
  - "-1:30"
  - "0:5"
