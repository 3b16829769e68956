---
# Source: calls/templates/calls.yaml
# list (date "2006-01-02 15:04:05 MST" 1700000000) (htmlDate 0) (htmlDateInZone 0 "America/New_York") (date_in_zone "MST" 0 "Nowhere")
#   []interface {}{"2023-11-14 22:13:20 UTC", "1970-01-01", "1969-12-31", "UTC"}
# dateInZone "Monday Mon January Jan Janet _2 002 06 3:4:5 PM .000 Z07:00 -0700 MST" 1720000000 "Europe/Berlin"
#   "Wednesday Wed July Jul Janet  3 185 24 11:46:40 AM .000 +02:00 +0200 CEST"
# list (toDate "2006-01-02" "2031-04-05" | toString) (toDate "2006-01-02" "2031-02-30" | toString) (mustToDate "Jan _2 3PM" "feb  3 12AM" | toJson)
#   []interface {}{"2031-04-05 00:00:00 +0000 UTC", "0001-01-01 00:00:00 +0000 UTC", "\"0000-02-03T00:00:00Z\""}
# list (toDate "15:04:05Z07:00 2006" "01:02:03.25+05:30 2031" | toString) (toDate "2006 MST" "2031 EST" | unixEpoch)
#   []interface {}{"2031-01-01 01:02:03.25 +0530 +0530", "1924992000"}
# list (toDate "2006" "2031" | dateModify "-1.5h" | toString) (toDate "2006" "2031" | date_modify "1d" | unixEpoch)
#   []interface {}{"2030-12-31 22:30:00 +0000 UTC", "1924992000"}
# list (toDate "2006" "2031" | mustDateModify "1us" | toString) (toDate "2006" "2031" | must_date_modify "0" | unixEpoch)
#   []interface {}{"2031-01-01 00:00:00.000001 +0000 UTC", "1924992000"}
# list (duration "95") (duration (int64 7200)) (duration 95) (durationRound "49h") (durationRound "1h") (durationRound (int64 90000000000))
#   []interface {}{"1m35s", "2h0m0s", "0s", "2d", "60m", "1m"}
# list (toDate "2006" "2031").Year ((toDate "2006" "2031").Month | toString) ((toDate "2006" "2031").Weekday | int) (toDate "2006" "2031").UnixMilli
#   []interface {}{2031, "January", 3, 1924992000000}
# list (((toDate "2006-01-02" "2031-01-31").AddDate 0 1 0).Format "01-02") ((toDate "2006" "2031").Sub (toDate "2006" "2030") | toString)
#   []interface {}{"03-03", "8760h0m0s"}
