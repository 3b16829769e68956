---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":1, "b":"1.5", "c":"007", "d":0, "e":-3, "f":true, "g":interface {}(nil), "h":"", "i":"9223372036854775808", "j":4, "k":""}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":map[string]interface {}{"b.c":"x,y"}, "l":[]interface {}{1, "two", true}, "m":[]interface {}{""}, "url":"http://h/?a=b"}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"l":[]interface {}{"a", []interface {}{interface {}(nil), "b"}, map[string]interface {}{"name":"c", "port":80}}}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"l":[]interface {}{map[string]interface {}{"c":3}, map[string]interface {}{"a":1, "b":2}}, "m":map[string]interface {}{"a":1, "b":2}}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":"1", "b":"true", "c":[]interface {}{"1", "null"}}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":map[string]interface {}{"b":[]interface {}{1, 2.5, interface {}(nil)}, "e":1}, "c":"x", "d":interface {}(nil), "l":[]interface {}{interface {}(nil), true}}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":map[string]interface {}{"text":"Fresh daily.\n"}}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":map[string]interface {}{"b":[]interface {}{"x,y\\z={1}"}}}
---
# Source: shop/templates/values.yaml
values: |
  common.Values{"a":"literal", "b":"string", "c":1, "d":2}
