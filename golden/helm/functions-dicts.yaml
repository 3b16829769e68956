---
# Source: calls/templates/dicts.yaml
dict: {"2":"two","a":1,"odd":""}
get: [1,"",true,false,[1,1]]
keys: [["2","a","a","odd"],[1]]
pick: [{"a":1},{"2":"two","odd":""}]
shared: {"2":"two","a":1,"new":true}
dig: [null,"none"]
merge: {"inner":{"a":1,"b":2},"kept":"old","list":[1],"no":true,"text":"new","zero":1}
mergeOverwrite: {"inner":{"a":1,"b":2},"kept":null,"list":[],"nil":null,"no":false,"text":"","zero":0}
must: [{"a":1},{"a":1},null]
aliased: {"b":2,"viaMerge":1,"viaPick":1}
copied: {"b":2}
