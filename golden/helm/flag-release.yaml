---
# Source: shop/templates/a.yaml
release: {"IsInstall":true,"IsUpgrade":false,"Name":"release-name","Namespace":"default","Revision":1,"Service":"Helm"}
---
# Source: shop/templates/a.yaml
release: {"IsInstall":false,"IsUpgrade":true,"Name":"shop-3","Namespace":"default","Revision":1,"Service":"Helm"}
---
# Source: shop/templates/a.yaml
release: {"IsInstall":true,"IsUpgrade":false,"Name":"a.b","Namespace":"front","Revision":1,"Service":"Helm"}
---
# Source: shop/templates/a.yaml
release: {"IsInstall":true,"IsUpgrade":false,"Name":"rel","Namespace":"back","Revision":1,"Service":"Helm"}
