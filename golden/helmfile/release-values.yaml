---
# Source: show/templates/show.yaml
release: default/web
values: {"both":"1","day":"2031-04-05T00:00:00Z","file":true,"glob":1,"gone":null,"inline":"yes","items":[1,"x,y"],"list":[3],"map":{"a":1,"b":2,"c":"a,b{c}"},"number":10000000,"octal":15,"on":1,"strings":["1","true"],"text":"two\nlines\n"}

