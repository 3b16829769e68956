---
# Source: shop/templates/a.yaml
text: |
  2 1 1 2 98 uint8 1 5
  true true true true true true true
  true true true true true true
  1 2a3bc<nil> <nil> true "1 a\n" []
  &lt;a b=&#39;c&#39;&gt;&amp;&#34;1 2 a\'b\"\u003C\u003E\u0026\u003D\\\u000A é\u2028 a+b%26c%2F%C3%A9~ &lt;no value&gt;
