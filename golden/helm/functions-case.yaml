---
# Source: calls/templates/calls.yaml
# list (upper "straße é") (lower "İÉ") (title "a b-c d_e it's") (untitle "Rye Bread") (swapcase "Rye É")
#   []interface {}{"STRAßE É", "ié", "A B-C D_e It'S", "rye bread", "rYE é"}
# list (camelcase "http_server") (camelcase "_a__b-") (camelcase "HTTPServer ok") (camelcase "__")
#   []interface {}{"HttpServer", "_A_B-", "HttpserverOk", "___"}
# list (snakecase "myHTTPServer") (snakecase "http2xx") (snakecase "Bld4Floor3rd") (snakecase "a.B c")
#   []interface {}{"my_http_server", "http_2xx", "bld4_floor_3rd", "a.b_c"}
# list (kebabcase "FirstName") (kebabcase "NO_HTTPS") (kebabcase "Duration2m3s") (kebabcase "日本Go")
#   []interface {}{"first-name", "no-https", "duration-2m3s", "日本-go"}
