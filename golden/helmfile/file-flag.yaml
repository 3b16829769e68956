---
# Source: show/templates/show.yaml
release: forced/web
values: {"namespace":"forced","region":"north"}

