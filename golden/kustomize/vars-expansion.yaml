apiVersion: bakery.example/v1
kind: Recipe
metadata:
  name: rye
spec:
  count: 3
  digits: "42"
  fresh: true
  price: 1.5
  steps:
  - do: mix
  - do: bake
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    count: "3"
  labels:
    count: 3
    recipe: rye
  name: web
spec:
  containers:
  - args:
    - 3
    - 3
    - true
    - 1.5
    - "42"
    - x3true1.5
    command:
    - rye-bake
    - $(NAME)
    - $rye
    - $(UNKNOWN)
    - $(NAME
    - $NAME
    - $()
    - a$b
    - end$
    env:
    - name: $(NAME)
      value: 3
    image: $(NAME)
    name: till
    volumeMounts:
    - mountPath: /rye
      name: a
