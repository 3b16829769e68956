# The fields of the objects that `export` prints, as Flux 2.9 and Argo CD 3.6 have them.
# A key that ends in `!` is required, `[x]` is a list of x, and `a|b` is a choice.
metadata:
  name!: name
  namespace!: namespace
  labels: labels
  annotations: annotations
  finalizers: [string]

Kustomization:
  buildMetadata: [originAnnotations|transformerAnnotations]
  commonMetadata: &common {annotations: annotations, labels: labels}
  components: [string]
  decryption: {provider!: sops|, secretRef: &ref {name!: string}, serviceAccountName: string}
  deletionPolicy: MirrorPrune|Delete|WaitForTermination|Orphan
  dependsOn: [{name!: string, namespace: string, readyExpr: string}]
  force: boolean
  healthCheckExprs:
    - {apiVersion!: string, current!: string, failed: string, inProgress: string, kind: string}
  healthChecks: [{apiVersion: string, kind!: string, name!: string, namespace: string}]
  ignore:
    - paths!: [string]
      target: &target
        annotationSelector: string
        group: string
        kind: string
        labelSelector: string
        name: string
        namespace: string
        version: string
  ignoreMissingComponents: boolean
  images: [{digest: string, name!: string, newName: string, newTag: string}]
  interval!: duration
  kubeConfig: {configMapRef: *ref, secretRef: {key: string, name!: string}}
  namePrefix: string
  nameSuffix: string
  patches: [{patch!: string, target: *target}]
  path: string
  postBuild:
    substitute: strings
    substituteFrom: [{kind!: Secret|ConfigMap, name!: string, optional: boolean}]
    substituteStrategy: WithVariables|Always
  prune!: boolean
  retryInterval: duration
  serviceAccountName: string
  sourceRef!:
    apiVersion: string
    kind!: OCIRepository|GitRepository|Bucket|ExternalArtifact
    name!: string
    namespace: string
  suspend: boolean
  targetNamespace: namespace
  timeout: duration
  wait: boolean

OCIRepository:
  certSecretRef: *ref
  ignore: string
  insecure: boolean
  interval!: duration
  layerSelector: {mediaType: string, operation: extract|copy}
  provider: generic|aws|azure|gcp
  proxySecretRef: *ref
  ref: {digest: string, semver: string, semverFilter: string, tag: string}
  secretRef: *ref
  serviceAccountName: string
  suspend: boolean
  timeout: minutes
  url!: string
  verify:
    matchOIDCIdentity: [{issuer!: string, subject!: string}]
    provider!: cosign|notation
    secretRef: *ref
    trustedRootSecretRef: *ref

GitRepository:
  ignore: string
  include: [{fromPath: string, repository!: *ref, toPath: string}]
  interval!: duration
  provider: generic|aws|azure|github
  proxySecretRef: *ref
  recurseSubmodules: boolean
  ref: {branch: string, commit: string, name: string, semver: string, tag: string}
  secretRef: *ref
  serviceAccountName: string
  sparseCheckout: [string]
  suspend: boolean
  timeout: minutes
  url!: string
  verify: {mode: head|HEAD|Tag|TagAndHEAD, secretRef!: *ref}

Bucket:
  bucketName!: string
  certSecretRef: *ref
  endpoint!: string
  ignore: string
  insecure: boolean
  interval!: duration
  prefix: string
  provider: generic|aws|gcp|azure
  proxySecretRef: *ref
  region: string
  secretRef: *ref
  serviceAccountName: string
  sts: {certSecretRef: *ref, endpoint!: string, provider!: aws|ldap, secretRef: *ref}
  suspend: boolean
  timeout: minutes

Application:
  destination!: {name: string, namespace: string, server: string}
  ignoreDifferences:
    - group: string
      jqPathExpressions: [string]
      jsonPointers: [string]
      kind!: string
      managedFieldsManagers: [string]
      name: string
      namespace: string
  info: [&pair {name!: string, value!: string}]
  project!: string
  revisionHistoryLimit: integer
  # Without the fields that would render the tree a second time.
  source!:
    directory: {exclude: string, include: string, recurse: boolean}
    name: string
    path: string
    plugin:
      env: [*pair]
      name: string
      parameters: [{array: [string], map: strings, name: string, string: string}]
    repoURL!: string
    tagPrefix: string
    targetRevision: string
  syncPolicy:
    automated: {allowEmpty: boolean, enabled: boolean, prune: boolean, selfHeal: boolean}
    managedNamespaceMetadata: *common
    retry:
      backoff: {duration: seconds, factor: integer, maxDuration: seconds}
      limit: integer
      refresh: boolean
    syncOptions: [string]
