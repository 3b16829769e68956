# variables
--- {"apiVersion":"v1","data":{"namespace":"shop","values":"{\"all\":\"variables shopx default\",\"kept\":\"chart\",\"layer\":\"shop\",\"literal\":\"$ARGOCD_APP_NAME\",\"odd\":\"pa $5 a $ b open $\",\"source\":\"chart@main\"}"},"kind":"ConfigMap","metadata":{"name":"variables","namespace":"shop"}}
