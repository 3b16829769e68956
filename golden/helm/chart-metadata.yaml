---
# Source: shop/templates/a.yaml
chart: {"APIVersion":"v2","Annotations":{"note":"a\nb","ratio":"0.12345679","shelf":"3"},"AppVersion":"1.1","Condition":"","Dependencies":[],"Deprecated":true,"Description":"Bread and buns ","Home":"","Icon":"","IsRoot":true,"Keywords":["bread","7","false"],"KubeVersion":"\u003e=1.20-0","Maintainers":[{"Email":"baker@bakery.example","Name":"Baker","URL":""}],"Name":"shop","Sources":["https://bakery.example"],"Tags":"","Type":"application","Version":"v1.02"}
missing: "string "
release: {"IsInstall":true,"IsUpgrade":false,"Name":"rel","Namespace":"default","Revision":1,"Service":"Helm"}
template: {"BasePath":"shop/templates","Name":"shop/templates/a.yaml"}
keys: [Capabilities Chart Files Release Subcharts Template Values]
