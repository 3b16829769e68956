---
# Source: show/templates/show.yaml
release: shop/web
values: {"entries":"a.txt=false old=true","env":"unset ab $","files":[true,false,true,"note\n",["notes/a.txt"]],"fromJson":[1],"fromYaml":"[]interface {}{1, \"yes\", 1.5}","get":"220 none web","getOrNil":"nothing 220","nil":"\u003cno value\u003e","release":"web shop ./show default","required":220,"secret":"plain","setValueAtPath":{"a":{"b":1,"c":2}},"toYaml":"long: a line that is long enough to be folded by Helm, but that helmfile leaves as it is, whole\noven:\n  heat: 220\n  \"off\": null\n  racks:\n    - top\n    - low\n","tpl":"220 degrees"}

---
# Source: show/templates/show.yaml
release: default/later
values: {"seen":"by later releases"}

