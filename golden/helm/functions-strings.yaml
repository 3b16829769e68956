---
# Source: calls/templates/calls.yaml
# hello
#   "Hello!"
# list (toString 1.0) (toString nil) (toString (list 1 nil)) (toString (dict "a" 1))
#   []interface {}{"1", "<nil>", "[1 <nil>]", "map[a:1]"}
# list (indent 2 "a\n\nb\n") (nindent 1 "") (nindent 0 "a")
#   []interface {}{"  a\n  \n  b\n  ", "\n ", "\na"}
# list (quote "a\"é\n" 1 nil) (quote nil) (squote "it's" 2 nil) (cat "a" nil 1.5 "")
#   []interface {}{"\"a\\\"é\\n\" \"1\"", "", "'it's' '2'", "a 1.5 "}
# list (contains "" "") (contains "b" "abc") (hasPrefix "ab" "abc") (hasSuffix "ab" "abc")
#   []interface {}{true, true, true, false}
# list (trim "\u00a0 a b\n") (trimAll "é-" "-éaé-") (trimall "a" "aba") (trimPrefix "a" "aab") (trimSuffix "-" "a--")
#   []interface {}{"a b", "a", "b", "ab", "a-"}
# list (trunc 2 "aéb") (trunc -2 "abc") (trunc 9 "abc") (trunc -9 "abc") (trunc 0 "abc")
#   []interface {}{"a\xc3", "bc", "abc", "abc", ""}
# list (substr 1 2 "abc") (substr -1 2 "abc") (substr 1 -1 "abc") (substr 1 9 "abc")
#   []interface {}{"b", "ab", "bc", "bc"}
# list (replace "a" "bb" "aXa") (replace "" "-" "aé") (replace "" "-" "") (repeat 2 "ab") (plural "one" "many" 1) (plural "one" "many" 0)
#   []interface {}{"bbXbb", "-a-é-", "-", "abab", "one", "many"}
# list (splitList "," "a,,b") (splitList "," "") (splitList "" "aé") (splitList "" "")
#   []interface {}{[]string{"a", "", "b"}, []string{""}, []string{"a", "é"}, []string{}}
# list (split "." "a.b") (splitn "." 2 "a.b.c") (splitn "" 2 "abc") (splitn "." 0 "a")
#   []interface {}{map[string]string{"_0":"a", "_1":"b"}, map[string]string{"_0":"a", "_1":"b.c"}, map[string]string{"_0":"a", "_1":"bc"}, map[string]string{}}
# list (abbrev 5 "hello world") (abbrev 3 "hello") (abbrevboth 5 10 "1234 5678 9123 4567") (abbrevboth 12 8 "1234 5678 9123")
#   []interface {}{"he...", "hello", "...5678...", "... 9123"}
# list (wrap 5 "a long unbreakable line") (wrapWith 4 "|" "a long unbreakable line")
#   []interface {}{"a\nlong\nunbreakable\nline", "a|long|unbr|eaka|ble|line"}
# list (nospace "a b\tc") (nospace "é é") (initials "rye and spelt")
#   []interface {}{"abc", "Ã©Ã©", "ras"}
