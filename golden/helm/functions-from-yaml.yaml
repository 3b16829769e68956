---
# Source: calls/templates/calls.yaml
# list (fromYaml "{n: yes, 1: 0755, d: 2031-04-05, a: 1, a: 2}") (fromYaml "") (fromYaml "a: 1\n---\n[") (fromYaml "{}\nlost: 1")
#   []interface {}{map[string]interface {}{"1":493, "a":2, "d":"2031-04-05", "false":true}, map[string]interface {}{}, map[string]interface {}{"a":1}, map[string]interface {}{}}
# list (fromYaml "a: &a {x: 1}\nb: {x: 2, <<: *a}") (fromYamlArray "- 1") (fromYamlArray "")
#   []interface {}{map[string]interface {}{"a":map[string]interface {}{"x":1}, "b":map[string]interface {}{"x":1}}, []interface {}{1}, []interface {}{}}
# list (fromYaml "text") (fromYaml "- 1") (fromYamlArray "a: 1")
#   []interface {}{map[string]interface {}{"Error":"error unmarshaling JSON: while decoding JSON: json: cannot unmarshal string into Go value of type map[string]interface {}"}, map[string]interface {}{"Error":"error unmarshaling JSON: while decoding JSON: json: cannot unmarshal array into Go value of type map[string]interface {}"}, []interface {}{"error unmarshaling JSON: while decoding JSON: json: cannot unmarshal object into Go value of type []interface {}"}}
# list (fromYaml "a: b: c") (fromYaml "a: 1\n b: 2") (fromYaml "a: 1\n- 2") (fromYaml "a: [") (fromYaml "a: 1\nb") (fromYaml "a: *x")
#   []interface {}{map[string]interface {}{"Error":"error converting YAML to JSON: yaml: mapping values are not allowed in this context"}, map[string]interface {}{"Error":"error converting YAML to JSON: yaml: line 2: mapping values are not allowed in this context"}, map[string]interface {}{"Error":"error converting YAML to JSON: yaml: line 1: did not find expected key"}, map[string]interface {}{"Error":"error converting YAML to JSON: yaml: line 1: did not find expected node content"}, map[string]interface {}{"Error":"error converting YAML to JSON: yaml: line 3: could not find expected ':'"}, map[string]interface {}{"Error":"error converting YAML to JSON: yaml: unknown anchor 'x' referenced"}}
