---
# Source: calls/templates/calls.yaml
# list (semver "v1.02" | toString) (semver "v1.02").Original (semver "1.2.3-a.1+b").Prerelease (semver "1+b").Metadata (semver "1.2.3" | toJson)
#   []interface {}{"1.2.0", "v1.02", "a.1", "b", "\"1.2.3\""}
# list (semver "1.2.3").Major (semver "1.2.3").Minor (semver "1.2.3").Patch ((semver "1.0.0-2").Compare (semver "1.0.0-10")) ((semver "1-a").LessThan (semver "1"))
#   []interface {}{0x1, 0x2, 0x3, -1, true}
# list ((semver "1.2.3-a").IncPatch | toString) ((semver "1.2.3").IncMinor | toString) ((semver "1").IncMajor | toString) ((semver "1").SetPrerelease "rc" | toString)
#   []interface {}{"1.2.3", "1.3.0", "2.0.0", "1.0.0-rc"}
# list (semverCompare "1.2" "1.2.5") (semverCompare ">1.2" "1.2.5") (semverCompare "<=1.2" "1.2.5") (semverCompare "!=1.x" "1.9") (semverCompare "*" "0.0.1")
#   []interface {}{true, false, true, false, true}
# list (semverCompare "^1.2" "1.9") (semverCompare "^0.2.1" "0.3") (semverCompare "^0.0.3" "0.0.4") (semverCompare "~1.2.3" "1.2.9") (semverCompare "~>1" "1.9")
#   []interface {}{true, false, false, true, true}
# list (semverCompare "1.2 - 1.4" "1.4.9") (semverCompare ">= 1, <2 || 3.x" "3.1") (semverCompare "1 - 5 2 - 3" "4")
#   []interface {}{true, true, false}
# list (semverCompare ">=1.20" "v1.30.1-eks") (semverCompare ">=1.20-0" "v1.30.1-eks") (semverCompare ">=1.20 <2-0" "1.30.1-eks") (semverCompare ">=1 || <0-0" "1.1-a")
#   []interface {}{false, true, true, false}
