---
# Source: calls/templates/calls.yaml
# list (default "d") (default "d" 0) (default "d" false) (default "d" list) (default "d" "x")
#   []interface {}{"d", "d", "d", "d", "x"}
# list (empty nil) (empty 0.0) (empty dict) (empty (semver "0.0.0")) (coalesce 0 "" 3) (coalesce)
#   []interface {}{true, true, true, false, 3, interface {}(nil)}
# list (all) (all 1 "") (any) (any 0 "a") (ternary 1 2 true) (ternary 1 2 false)
#   []interface {}{true, false, false, true, 1, 2}
# list (typeOf 1) (typeOf (add 1)) (typeOf nil) (typeOf .Values) (kindOf .Values) (kindOf nil) (kindOf (until 1))
#   []interface {}{"int", "int64", "<nil>", "common.Values", "map", "invalid", "slice"}
# list (typeIs "string" "") (kindIs "float64" 1.0) (typeIsLike "semver.Version" (semver "1")) (typeIs "semver.Version" (semver "1"))
#   []interface {}{true, true, true, false}
# list (deepEqual 1 1.0) (deepEqual (list 1 dict) (list 1 dict)) (deepEqual list (rest list)) (deepEqual (list "a") (splitList "," "a"))
#   []interface {}{false, true, false, false}
