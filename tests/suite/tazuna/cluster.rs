//! Tazuna projects on a real server.

use crate::harness::{Cluster, Registry, Run, Sandbox};
use crate::secrets::{applier, discreetly, live_data, store_item};

const FIVE_TYPES: &str = "-- tazuna.yaml --
spec:
  context_matches: [throw.*]
  tests:
    - type: ExistNonExist
      timeoutSeconds: 20
      existNonExist: {resource: {apiVersion: v1, kind: Secret}, namespace: five, name: db, shouldExist: true}
  manifests:
    - {name: five-space, type: kustomize, path: space}
    - name: five-both
      type: parallel
      parallel:
        children:
          - {name: five-creds, type: genesissecret, path: creds.yaml}
          - name: five-remote
            type: oras
            oras:
              reference: REGISTRY/tazuna/five:1
              target: deploy
              plainHTTP: true
              delegate:
                type: helmfile
                helmfile: {defaultNamespace: five, vars: {size: {from: static, static: remote}}}
    - includes: [{path: parts/chart.yaml}]
-- parts/chart.yaml --
spec:
  manifests:
    - name: five-chart
      type: helmfile
      path: deploy
      helmfile: {defaultNamespace: five, wait: true, vars: {size: {from: static, static: small}}}
      tests:
        - type: WaitUntil
          timeoutSeconds: 20
          waitUntil: {resource: {apiVersion: v1, kind: ConfigMap}, namespace: five, name: small, condition: object.data.size == 'small'}
-- space/kustomization.yaml --
resources: [all.yaml]
-- space/all.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: five}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: menu, namespace: five}, data: {cake: plum}}
-- creds.yaml --
spec:
  secrets: [{uri: 'op://host/infra/db', items: {password: {mapTo: PASSWORD}}}]
  outputs: [{kubernetesSecret: {namespace: five, name: db}}]
-- deploy/helmfile.yaml.gotmpl --
releases: [{name: {{ .Values.size }}, chart: ./chart}]
-- deploy/chart/Chart.yaml --
{apiVersion: v2, name: tray, version: 1.0.0}
-- deploy/chart/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {size: {{ .Release.Name }}}}
";

#[test]
#[ignore = "needs cluster, docker-registry, oras"]
fn a_project_of_all_five_types_goes_from_render_to_destroy() {
    let (cluster, registry) = (Cluster::shared(), Registry::open());
    let sandbox = Sandbox::with(&FIVE_TYPES.replace("REGISTRY", &registry.host));
    store_item(&sandbox, "infra/db", &[["password", "", "hunter1"]]);
    Run::of(&mut sandbox.program("tar", "-czf five.tar.gz deploy")).exits(0);
    let layer = "five.tar.gz:application/vnd.oci.image.layer.v1.tar+gzip";
    let push = format!("push --plain-http {}/tazuna/five:1 {layer}", registry.host);
    Run::of(sandbox.program("oras", &push).env("HOME", sandbox.path(""))).exits(0);
    let run = |command: &str| {
        discreetly(&mut applier(cluster, &sandbox, &format!("{command} rendered/default")))
    };

    sandbox.run("render").exits(2).says("drench vendor");
    sandbox.run("vendor").exits(0);
    assert_eq!(sandbox.run("render").exits(0).prints("Rendered 4 objects").stderr, "");
    run("state diff").exits(1).prints("five-space//v1/ConfigMap/five/menu").prints("0 modified");
    run("apply").exits(0);
    assert_eq!(live_data(cluster, "five", "db"), ["PASSWORD=hunter1"]);
    for name in ["small", "remote"] {
        assert_eq!(
            cluster.get(&format!("configmap {name} -n five")).unwrap()["data"]["size"],
            name
        );
    }
    run("plan").exits(0);
    run("state diff").prints("always-sync").prints("State: 0 added, 0 modified, 0 removed");

    sandbox.write("space/all.yaml", sandbox.read("space/all.yaml").replace("plum", "pear"));
    sandbox.run("render").exits(0);
    run("state diff")
        .exits(1)
        .prints("0 added, 1 modified")
        .prints("five-space//v1/ConfigMap/five/menu");

    sandbox.write("guarded.yaml", sandbox.read("tazuna.yaml").replace("throw.*", "^throw"));
    sandbox.run("render -f guarded.yaml").exits(0).says("must match the whole name");
    run("destroy --yes").exits(2).says("throwaway");
    sandbox.run("render").exits(0);
    let _apis = Cluster::keep_apis_up();
    run("destroy --yes").exits(0);
    for object in ["secret db", "configmap menu", "configmap small", "configmap remote"] {
        assert_eq!(cluster.get(&format!("{object} -n five")), None);
    }
    assert!(
        cluster.get("namespace five").is_none_or(|space| space["status"]["phase"] == "Terminating")
    );
}

/// A project without a name, whose one manifest has these ConfigMaps in `default`.
fn unnamed(manifest: &str, names: &[&str]) -> Sandbox {
    let entry = format!(
        "{{name: {manifest}, type: kustomize, path: ., kustomize: {{defaultNamespace: default}}}}"
    );
    let sandbox = Sandbox::with(&format!("-- tazuna.yaml --\nspec: {{manifests: [{entry}]}}\n"));
    let generator = |name: &&str| format!("{{name: {name}, literals: [cake=plum]}}");
    let generators = names.iter().map(generator).collect::<Vec<_>>().join(", ");
    let options = "generatorOptions: {disableNameSuffixHash: true}";
    sandbox.write("kustomization.yaml", format!("{options}\nconfigMapGenerator: [{generators}]"));
    sandbox.run("render").exits(0);
    sandbox
}

#[test]
#[ignore = "needs cluster"]
fn projects_without_a_name_leave_each_other_alone() {
    let cluster = Cluster::shared();
    let run = |sandbox: &Sandbox, command: &str| {
        cluster.run(sandbox, &format!("{command} rendered/default"))
    };
    let exists = |name: &str| cluster.get(&format!("configmap {name}")).is_some();
    let north = unnamed("north", &["north-a"]);
    run(&north, "apply").exits(0);
    let south = unnamed("south", &["south-a", "south-b", "south-c"]);
    run(&south, "apply --prune").exits(0);
    let overlapping = unnamed("south", &["south-a", "south-b"]);
    run(&overlapping, "apply --prune")
        .exits(2)
        .says("applied from another repository or directory");
    south.write("kustomization.yaml", overlapping.read("kustomization.yaml"));
    south.run("render").exits(0);
    run(&south, "apply --prune").exits(0);
    assert!(exists("north-a") && !exists("south-c"));
    run(&south, "state diff").exits(0);
    run(&south, "destroy --yes").exits(0);
    assert!(exists("north-a") && !exists("south-a"));
    let namesake = unnamed("north", &["north-b"]);
    run(&namesake, "apply --prune --allow-destructive").exits(2).says("set `metadata.name`");
    assert!(exists("north-a") && !exists("north-b"));
    run(&namesake, "apply --adopt").exits(0);
    run(&namesake, "destroy --yes").exits(0).says("north-a` is passed over");
    assert!(exists("north-a") && !exists("north-b"));
    run(&north, "apply").exits(0);
    run(&north, "plan").exits(0);
    run(&north, "state diff").exits(0);
}

#[test]
#[ignore = "needs cluster"]
fn what_tazuna_applied_is_adopted_and_its_records_are_left_alone() {
    let cluster = Cluster::shared();
    let sandbox = unnamed("handed", &["handed-over"]);
    let hash = sandbox.read("rendered/default/drench.index");
    let hash = hash.lines().find_map(|line| line.strip_prefix("  contentHash: ")).unwrap();
    let applied = format!(
        "{{apiVersion: v1, kind: Namespace, metadata: {{name: tazuna}}}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: handed-over}}, data: {{cake: plum}}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: tazuna-state-handed, namespace: tazuna}}
data:
  handed____v1__ConfigMap__default__handed-over: '{{\"contentHash\":\"{hash}\"}}'
  handed____v1__Secret__default__till: '{{\"contentHash\":\"hunter\"}}'"
    );
    cluster.kubectl_with("apply --server-side --field-manager tazuna -f -", &applied).exits(0);
    let object = || cluster.get("configmap handed-over").unwrap();
    let record = || cluster.get("configmap tazuna-state-handed -n tazuna").unwrap();
    let before = (object()["metadata"]["uid"].clone(), record());

    let state = |command: &str| {
        discreetly(&mut cluster.applier(&sandbox, &format!("state {command} rendered/default")))
    };
    state("list").exits(0).prints(hash).prints("Secret/default/till");
    state("diff").exits(1).prints("0 added, 0 modified, 1 removed");

    cluster.run(&sandbox, "apply rendered/default").exits(0);
    state("diff").exits(0);
    assert!(object()["metadata"]["labels"]["drench/owner"].is_string());
    cluster.run(&sandbox, "plan rendered/default").exits(0);
    assert_eq!((object()["metadata"]["uid"].clone(), record()), before);
}
