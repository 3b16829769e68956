---
# Source: shop/templates/a.yaml
complaints:
- "invalid character '%' in exponent of numeric literal"
- "invalid character 'x' in exponent of numeric literal"
- "invalid character 'x' after decimal point in numeric literal"
- "invalid character 'x' in numeric literal"
- "invalid character '0' after top-level value"
- "invalid character '1' after array element"
- "invalid character '0' after object key:value pair"
- "invalid character ' ' after decimal point in numeric literal"
- "invalid character ' ' in numeric literal"
- "invalid character ' ' in exponent of numeric literal"
- "invalid character ' ' in literal true (expecting 'e')"
- "unexpected end of JSON input"
- "unexpected end of JSON input"
- "unexpected end of JSON input"
- "unexpected end of JSON input"
