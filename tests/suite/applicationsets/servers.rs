//! The generators that ask a server: Argo CD asks a mock of it, and drench has the same declared.

use serde_json::json;

use super::{comparable, generated, objects};
use crate::harness::{ArgoCd, Reply, Request, Sandbox, Server};

const SHA: &str = "1234567890123456789012345678901234567890";
const LONG_BRANCH: &str = "Fix/R&D's_cart--is@home.and-the-name-goes-on-past-fifty-characters";

const ANSWERS: &str = "\
- set: each
  generator: pullRequest
  match: {github: {repo: till}}
  parameters: []
- set: argocd/each
  generator: pullRequest
  parameters:
    - number: 7
      title: 'Mend: the cart'
      author: ada
      branch: Fix/R&D's_cart--is@home.and-the-name-goes-on-past-fifty-characters
      target_branch: release/1.0
      head_sha: 1234567890123456789012345678901234567890
      labels: [preview, small]
- set: each
  generator: scmProvider
  parameters:
    - organization: bakers
      repository: cart
      repository_id: 41000000
      url: https://git.example/bakers/cart.git
      branch: Main_Line
      sha: 1234567890123456789012345678901234567890
      labels: [go, shop]
- set: each
  generator: plugin
  parameters: [{name: a, size: 2000000, oven: {hot: true, trays: [x, 1.5]}}]
- set: each
  generator: clusterDecisionResource
  parameters: [{name: east, server: 'https://east.example', clusterName: east, score: 3}]
";

const OBJECTS: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: ovens}
data: {token: $server.secretkey, baseUrl: 'http://HOST'}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: placements}
data: {apiVersion: bakery.example/v1, kind: placements, statusListKey: chosen, matchKey: clusterName}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: placements.bakery.example}
spec:
  group: bakery.example
  scope: Namespaced
  names: {kind: Placement, plural: placements}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";
const PLACEMENT: &str = "{apiVersion: bakery.example/v1, kind: Placement, metadata: {name: best}, \
    status: {chosen: [{clusterName: east, score: 3}]}}";
const EAST: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: east, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: east, server: 'https://east.example'}
";

/// GitHub, and a plugin.
fn answer(request: &Request) -> Reply {
    let body = match request.path.split('?').next().unwrap().trim_start_matches("/api/v3") {
        "/repos/bakers/till/pulls" => json!([]),
        "/repos/bakers/cart/pulls" => json!([{
            "number": 7, "title": "Mend: the cart", "user": {"login": "ada"},
            "head": {"ref": LONG_BRANCH, "sha": SHA}, "base": {"ref": "release/1.0"},
            "labels": [{"name": "preview"}, {"name": "small"}],
        }]),
        "/orgs/bakers/repos" => json!([{
            "id": 41_000_000, "name": "cart", "owner": {"login": "bakers"}, "default_branch": "Main_Line",
            "clone_url": "https://git.example/bakers/cart.git", "topics": ["go", "shop"],
        }]),
        "/repos/bakers/cart/branches/Main_Line" => {
            json!({"name": "Main_Line", "commit": {"sha": SHA}})
        }
        "/api/v1/getparams.execute" => {
            let oven = json!({"hot": true, "trays": ["x", 1.5]});
            json!({"output": {"parameters": [{"name": "a", "size": 2_000_000, "oven": oven}]}})
        }
        _ => return Reply::status(404),
    };
    Reply::ok(body.to_string()).header("content-type", "application/json")
}

#[test]
#[ignore = "needs argo"]
fn declared_answers_give_what_the_servers_would() {
    ArgoCd::around(&[], |argocd| {
        let server = Server::start(answer);
        let cluster = &argocd.cluster;
        cluster.kubectl_with("create -f -", &OBJECTS.replace("HOST", &server.host)).exits(0);
        argocd.until("the kind", || cluster.kubectl_with("create -f -", PLACEMENT).code == 0);
        argocd.register(EAST);

        let github = format!("api: 'http://{}/'", server.host);
        let values = "values: {of: 'v-{{DOTbranch}}'}";
        let pulls = format!(
            "pullRequest: {{github: {{{github}, owner: bakers, repo: '{{{{DOTrepo}}}}'}}, {values}}}"
        );
        let generators = [
            (
                format!("matrix: {{generators: [{{list: {{elements: [{{repo: cart}}, {{repo: till}}]}}}}, {{{pulls}}}]}}"),
                "number title author branch branch_slug target_branch target_branch_slug head_sha \
                 head_short_sha head_short_sha_7 labels values.of",
            ),
            (
                format!("scmProvider: {{cloneProtocol: https, github: {{{github}, organization: bakers}}, {values}}}"),
                "organization repository repository_id url branch branchNormalized sha short_sha \
                 short_sha_7 labels values.of",
            ),
            (
                "plugin: {configMapRef: {name: ovens}, values: {of: '{{DOTname}}'}}".into(),
                "name size oven.hot oven.trays values.of",
            ),
            (
                "clusterDecisionResource: {configMapRef: placements, name: best, values: {of: '{{DOTname}}'}}".into(),
                "name server clusterName score values.of",
            ),
        ];
        for ((generator, keys), dot) in generators.iter().flat_map(|it| [(it, ""), (it, ".")]) {
            let shown: String =
                keys.split(' ').map(|key| format!("{key}: '{{{{DOT{key}}}}}', ")).collect();
            let set = format!(
                "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: each, namespace: argocd}}
spec:
  goTemplate: {}
  generators: [{{{generator}}}]
  template:
    metadata: {{name: only, annotations: {{{shown}}}}}
    spec: {{project: default}}
",
                dot == "."
            )
            .replace("DOT", dot);
            let sandbox = Sandbox::new();
            sandbox.write("argocd/set.yaml", &set);
            let theirs = argocd.generate(&objects(&set)[0]).expect(&set);
            assert_eq!(theirs.len(), 1, "{set}");
            let ours = generated(&sandbox, ANSWERS).expect(&set);
            assert_eq!(comparable(ours), comparable(theirs), "{set}");
        }
    });
}
