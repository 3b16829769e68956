---
# Source: shop/templates/a.yaml
text: |
  7|    7|7    |-0007|+7| 7|007|    -007|ff|0XFF|10|010|0o10|101|0b101|0x000000ff||7    |
  é|'é'|'\u00e9'|U+00E9|U+00E9 'é'|  A|�|'\n'
  é|    é|é    |0000a|éè|"é\x00\xff\u00a0"|"\u00e9"|`a`|"a`"|6162|61 62|0x6162|61|a|"a"
  1.500000|1.00|    3.14|2.2     |-0001.50|+2|4|1.234500e+03|1.20E-04|1e+21|1E-09|1.23e+03|0.000123|1000000|1.50000|1.|0x1.8p+00|0x1.0p+01|4503599627370496p-52|1.000000
  0 0      0 0, 1 1      1 1, 100000 100000 100000 1e+05, 1e+06 1e+06  1e+06 1e+06, 123456.7 123456.7 123456.7 1.2e+05, 1.234567e+06 1.234567e+06 1.234567e+06 1.2e+06, 1e+20 1e+20  1e+20 1e+20, 1e+21 1e+21  1e+21 1e+21, 0.0001 0.0001 0.0001 0.0001, 1e-05 1e-05  1e-05 1e-05, -0.5 -0.5   -0.5 -0.5, 5e-324 5e-324 5e-324 4.9e-324, 
  +Inf   +Inf +Inf  Inf, -Inf   -Inf -Inf -Inf, NaN    NaN +NaN  NaN, 
  true| false|int|<nil>|<nil>|%|%|
  [1 a <nil> 1.5 map[k:true]]|[%!s(int=1) a <nil> %!s(float64=1.5) map[k:%!s(bool=true)]]|[1 %!d(string=a) <nil> %!d(float64=1.5) map[%!d(string=k):%!d(bool=true)]]|['\x01' "a" <nil> %!q(float64=1.5) map["k":%!q(bool=true)]]|[  1   a <nil> 1.5 map[  k:true]]|[]interface {}{1, "a", interface {}(nil), 1.5, map[string]interface {}{"k":true}}|[1 a <nil> 1.5 map[k:true]]
  ["a" "b"]|[]string{"a"}|map[string]string(nil)|[0 1]
  {Version:v1.36.0 normalizedVersion:v1.36.0 Major:1 Minor:36}|common.KubeVersion{Version:"v1.36.0", normalizedVersion:"v1.36.0", Major:"1", Minor:"36"}|{v1.36.0 v1.36.0 1 36}
  b a b   1|1  |1  |1.2|3
