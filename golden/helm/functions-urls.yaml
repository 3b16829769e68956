---
# Source: calls/templates/calls.yaml
# urlParse "HTTPS://baker:r%40ye@[::1]:8443/a%20b?q=%20#top"
#   map[string]interface {}{"fragment":"top", "host":"[::1]:8443", "hostname":"::1", "opaque":"", "path":"/a b", "query":"q=%20", "scheme":"https", "userinfo":"baker:r%40ye"}
# list (urlParse "mailto:a@b").opaque (urlParse "host:80").scheme (urlParse "//host").hostname (urlParse "pg://a:1,b:2/db").hostname
#   []interface {}{"a@b", "host", "host", "a:1,b"}
# list (urlJoin (dict "scheme" "http" "host" "h" "path" "a b" "query" "q" "fragment" "f g")) (urlJoin (dict "path" "a:b")) (urlJoin (dict "host" "h" "userinfo" "u:p@"))
#   []interface {}{"http://h/a%20b?q#f%20g", "./a:b", "//u:p%40@h"}
