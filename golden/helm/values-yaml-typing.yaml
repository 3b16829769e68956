---
# Source: shop/templates/a.yaml
values: {"1.5":"key","16":"key","dates":["2031-04-05","2031-04-05T06:07:08Z"],"false":"key","numbers":[493,15,31,3,1000,1.1,12000,0.5,1,0,89,"1:30",9007199254740992],"sizes":[999999,1000000,12345678,0.0001,0.00001,1e+21],"tagged":["12",3,4,"tea","x"],"true":"key","twice":2,"words":[true,false,true,false,true,false,"yes","no",true,false,null,null,"null"]}
printed: "999999 1e+06 1.2345678e+07 0.0001 1e-05 1e+21 "
type: float64
