---
# Source: calls/templates/calls.yaml
# list (tuple) (append (list 1) 2) (push (until 1) nil) (mustAppend list 1) (mustPush list 1) (prepend (list 1) 0) (mustPrepend list 0)
#   []interface {}{[]interface {}{}, []interface {}{1, 2}, []interface {}{0, interface {}(nil)}, []interface {}{1}, []interface {}{1}, []interface {}{0, 1}, []interface {}{0}}
# list (concat (list 1) (splitList "," "a")) (concat list) (toJson (concat))
#   []interface {}{[]interface {}{1, "a"}, []interface {}(nil), "null"}
# list (first list) (mustFirst (list 1 2)) (last (list 1 2)) (mustLast list)
#   []interface {}{interface {}(nil), 1, 2, interface {}(nil)}
# list (rest (list 1 2)) (mustRest list) (initial (list 1)) (mustInitial list) (reverse (until 3)) (mustReverse list)
#   []interface {}{[]interface {}{2}, []interface {}(nil), []interface {}{}, []interface {}(nil), []interface {}{2, 1, 0}, []interface {}{}}
# list (compact (list 0 "" "a" nil list)) (mustCompact list) (without (list 1 1.0 2) 1) (mustWithout (list "a") "a")
#   []interface {}{[]interface {}{"a"}, []interface {}{}, []interface {}{1, 2}, []interface {}{}}
# list (uniq (list 1 "1" 1 1.0 (dict "a" 1) (dict "a" 1))) (mustUniq list) (has 1 (list 1.0)) (has 1 nil) (mustHas "a" (list "a"))
#   []interface {}{[]interface {}{1, "1", 1, map[string]interface {}{"a":1}}, []interface {}{}, false, false, true}
# list (slice (list 1 2 3) 1) (slice (until 4) 1 3) (mustSlice list 5) (chunk 2 (until 3)) (mustChunk 1 list)
#   []interface {}{[]interface {}{2, 3}, []int{1, 2}, interface {}(nil), [][]interface {}{[]interface {}{0, 1}, []interface {}{2}}, [][]interface {}{}}
# list (toStrings (list 1 nil)) (toStrings "a") (join "-" (list 1 nil "a")) (join "-" nil) (sortAlpha (list 10 9 "B" "a")) (sortAlpha nil)
#   []interface {}{[]string{"1"}, []string{"a"}, "1-a", "", []string{"10", "9", "B", "a"}, []string{"<nil>"}}
