---
# Source: calls/templates/calls.yaml
# list (int "0x1f") (int "010") (int "1_0") (int "2.00") (int "2.5") (int 2.9) (int true) (int nil) (int list) (int64 "-3")
#   []interface {}{31, 8, 10, 2, 0, 2, 1, 0, 0, -3}
# list (float64 "1e3") (float64 "x") (float64 true) (float64 "1e999") (atoi "010") (atoi "99999999999999999999") (toDecimal "0755") (toDecimal 9)
#   []interface {}{1000, 0, 1, 0, 10, 9223372036854775807, 493, 0}
# list (add) (add 1 "2" 3.9) (add1 9223372036854775807) (sub 1 3) (mul 2 3 4) (div -7 2) (mod -7 2)
#   []interface {}{0, 6, -9223372036854775808, -2, 24, -3, -1}
# list (max 1 "5" 3) (biggest 1 2) (min 1 -2.5) (maxf 1 2.5) (minf 1 "0.5")
#   []interface {}{5, 2, -2, 2.5, 0.5}
# list (addf 0.1 0.2) (add1f 0.1) (subf 1 0.9) (mulf 1.1 1.1) (divf 2 3) (divf 1 1e20) (addf)
#   []interface {}{0.3, 1.1, 0.1, 1.21, 0.6666666666666667, 0, 0}
# list (floor -1.5) (ceil "1.1") (round 2.345 2) (round -2.5 0) (round 1.26 1 0.7) (round 1250 -2)
#   []interface {}{-2, 2, 2.35, -3, 1.2, 1300}
# list (until 3) (until -2) (until 0) (untilStep 1 8 3) (untilStep 3 0 -2) (untilStep 0 3 0)
#   []interface {}{[]int{0, 1, 2}, []int{0, -1}, []int{}, []int{1, 4, 7}, []int{3, 1}, []int{}}
# list (seq) (seq 3) (seq -1) (seq 2 4) (seq 4 2) (seq 0 2 5) (seq 5 2 0)
#   []interface {}{"", "1 2 3", "1 0 -1", "2 3 4", "4 3 2", "0 2 4", ""}
