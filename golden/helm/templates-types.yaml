---
# Source: shop/templates/a.yaml
text: |
  common.Values (map), common.Values (map), map[string]interface {} (map), []interface {} (slice), map[string]interface {} (map), map[string]interface {} (map), int (int), common.Values (map), map[string]interface {} (map), []interface {} (slice), map[string]string (map), engine.files (map), map[string]interface {} (map), *common.Capabilities (ptr), common.KubeVersion (struct), common.VersionSet (slice), version.BuildInfo (struct), 
  int, int64, int, []string, []int, map[string]string, map[string]interface {}, []uint8, 
  200 common.Values "list:\n- 1\n- null\noven:\n  heat: 200\n"
  map[list:[1 <nil>] oven:map[heat:200]] [1 <nil> a map[k:<nil>]] ww==
