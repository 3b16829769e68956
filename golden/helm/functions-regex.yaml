---
# Source: calls/templates/calls.yaml
# list (regexMatch "^\\d$" "٣") (regexMatch "^\\w$" "é") (regexMatch "\\s" "\v") (regexMatch "(" "(") (mustRegexMatch "(?i)^É$" "é")
#   []interface {}{false, false, false, false, true}
# list (regexFind "a{" "a{") (regexFind "a{,2}" "a{,2}") (regexFind "[[a]+" "x[a") (regexFind "[a&&b]+" "a&b") (mustRegexFind "\\<" "a<")
#   []interface {}{"a{", "a{,2}", "[a", "a&b", "<"}
# list (regexFind "\\Q.*\\E+" "a.**") (regexFind "[]a-]+" "]-a") (regexFind "[[:upper:]\\d-z]+" "aB1-z") (regexFind "\\p{Greek}+\\x41\\101" "βAA")
#   []interface {}{".**", "]-a", "B1-z", "βAA"}
# list (regexMatch "a**" "a") (regexMatch "a{1001}" "a") (regexMatch "(?=a)" "a") (regexMatch "(a)\\1" "aa") (regexMatch "\\bé" "é")
#   []interface {}{false, false, false, false, false}
# list (regexFindAll "a*" "baé" -1) (regexFindAll "." "abc" 2) (mustRegexFindAll "x" "abc" -1)
#   []interface {}{[]string{"", "a", ""}, []string{"a", "b"}, []string(nil)}
# list (regexSplit ",+" "a,,b," -1) (regexSplit "" "aé" -1) (regexSplit "," "a,b,c" 2) (regexSplit "," "" -1) (mustRegexSplit "," "a" 0)
#   []interface {}{[]string{"a", "b", ""}, []string{"a", "é"}, []string{"a", "b,c"}, []string{""}, []string(nil)}
# list (regexReplaceAll "(a)(?P<b>b)" "ab" "$1x|${1}x|$b|$$|$9|${|$") (regexReplaceAll "x*" "éx" "-") (mustRegexReplaceAll "(?m)^" "a\nb" "> ")
#   []interface {}{"|ax|b|$||${|$", "-é-", "> a\n> b"}
# list (regexReplaceAllLiteral "(a)" "aa" "$1") (mustRegexReplaceAllLiteral "\\W+" "a b" "_") (regexQuoteMeta "a.b-c[1]#")
#   []interface {}{"$1$1", "a_b", "a\\.b-c\\[1\\]#"}
