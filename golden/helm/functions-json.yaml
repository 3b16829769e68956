---
# Source: calls/templates/calls.yaml
# list (toJson (dict "b" "<&>\u2028" "a" (list 1e21 1e20 1e-7 0.000001 nil))) (mustToJson (trunc 1 "é")) (toJson (float64 "inf"))
#   []interface {}{"{\"a\":[1e+21,100000000000000000000,1e-7,0.000001,null],\"b\":\"\\u003c\\u0026\\u003e\\u2028\"}", "\"\\ufffd\"", ""}
# list (toRawJson "<&>\\u003c") (mustToRawJson 1.0) (toPrettyJson (dict "a" (list 1 dict list))) (mustToPrettyJson nil)
#   []interface {}{"\"<&>\\\\u003c\"", "1", "{\n  \"a\": [\n    1,\n    {},\n    []\n  ]\n}", "null"}
# list (toJson .Capabilities.KubeVersion) (toYaml .Capabilities.KubeVersion)
#   []interface {}{"{\"Version\":\"v1.36.0\",\"Major\":\"1\",\"Minor\":\"36\"}", "Major: \"1\"\nMinor: \"36\"\nVersion: v1.36.0"}
# list (fromJson "{\"a\": [1, null], \"a\": 2}") (fromJson "null") (fromJsonArray "[1]") (mustFromJson "\"text\"")
#   []interface {}{map[string]interface {}{"a":2}, map[string]interface {}(nil), []interface {}{1}, "text"}
# list (fromJson "[1]") (fromJson "") (fromJson "a: 1") (fromJson "{\"a\": 1,}") (fromJson "nope") (fromJsonArray "{}")
#   []interface {}{map[string]interface {}{"Error":"json: cannot unmarshal array into Go value of type map[string]interface {}"}, map[string]interface {}{"Error":"unexpected end of JSON input"}, map[string]interface {}{"Error":"invalid character 'a' looking for beginning of value"}, map[string]interface {}{"Error":"invalid character '}' looking for beginning of object key string"}, map[string]interface {}{"Error":"invalid character 'o' in literal null (expecting 'u')"}, []interface {}{"json: cannot unmarshal object into Go value of type []interface {}"}}
