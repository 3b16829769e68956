---
# Source: shop/templates/a.yaml
text: |
  %!d(float64=1) %!s(<nil>) %!s(int=1) %!t(string=a) %!f(int=1) %!z(int=1) %!d(string=    a)
  a %!s(MISSING) a%!(EXTRA string=b, int=1, <nil>) a%!(NOVERB) %!!(MISSING) %!é(int=1) %!.(int=1)
  %!d(BADINDEX) %!d(BADINDEX) %!d(BADINDEX) %!(NOVERB) %!d(BADINDEX) %!d(BADINDEX) %!(BADWIDTH)1 %!(BADPREC)2 %!(NOVERB)%!(EXTRA int=1)
