---
# Source: shop/charts/till/charts/drawer/templates/values.yaml
values: {"global":{"clash":{"a":1},"hours":{"close":18,"days":{"mon":true,"sun":false},"open":7},"late":true,"map":1,"own":1,"town":"Ulm"}}

---
# Source: shop/charts/till/templates/values.yaml
values: {"drawer":{"global":{"clash":{"a":1},"hours":{"close":18,"days":{"mon":true,"sun":false},"open":7},"late":true,"map":1,"own":1,"town":"Ulm"}},"global":{"clash":{"a":1},"hours":{"close":18,"days":{"mon":true,"sun":false},"open":7},"late":true,"map":1,"own":1,"town":"Ulm"},"rate":9}

---
# Source: shop/templates/values.yaml
values: {"global":{"clash":1,"hours":{"days":{"mon":true,"sun":false},"open":7},"map":{"a":1},"town":"Ulm"},"secret":"parent","till":{"drawer":{"global":{"clash":{"a":1},"hours":{"close":18,"days":{"mon":true,"sun":false},"open":7},"late":true,"map":1,"own":1,"town":"Ulm"}},"global":{"clash":{"a":1},"hours":{"close":18,"days":{"mon":true,"sun":false},"open":7},"late":true,"map":1,"own":1,"town":"Ulm"},"rate":9}}
