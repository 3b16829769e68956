---
# Source: show/templates/show.yaml
release: default/web
values: {"big":"20000000","environment":"cli 1","printed":"day: 2031-04-05T00:00:00Z\nlist:\n  - a\n  - z\n  - c\nword: \"yes\"\n","state":{"a.b":12,"big":20000000,"day":"2031-04-05T00:00:00Z","deep":{"a":1,"b":2,"flag":true,"kept":1},"default":1,"env":"inline","file":"over","half":0.5,"list":["a","z","c"],"n":"007","name":"prod","nulled":"here","replaced":[3,4],"seesEarlier":false,"set":"cli","word":"yes"},"types":"int string float64 time.Time"}

