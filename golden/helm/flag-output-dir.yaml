wrote out/shop/crds/a/a.json
wrote out/shop/crds/b.YML
wrote out/shop/charts/till/crds/a.yaml
wrote out/shop/charts/oven/crds/a.yaml
wrote out/shop/templates/a.yaml
wrote out/shop/templates/hooks.yaml
wrote out/shop/templates/hooks.yaml
wrote out/shop/templates/hooks.yaml
wrote out/shop/templates/hooks.yaml
wrote out/shop/templates/hooks.yaml

