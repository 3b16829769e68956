---
# Source: shop/templates/values.yaml
values: {"after":{"flour":"rye","hours":9,"oven":{"heat":200}},"before":{"flour":"rye","hours":4,"oven":{"heat":200}},"both":{"flour":"spelt","hours":4,"oven":{"heat":200},"seeds":true},"quoted":{"\u003c\u003c":1},"rye":{"flour":"rye","hours":4,"oven":{"heat":200,"steam":true}},"spelt":{"flour":"spelt","seeds":true},"twice":{"flour":"rye","hours":4,"oven":{"heat":200},"seeds":true}}
