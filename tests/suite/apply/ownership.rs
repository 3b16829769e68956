//! Whose an object is, and whose its fields are.

use super::*;

#[test]
#[ignore = "needs cluster"]
fn an_autoscaler_is_a_conflict_and_kubectl_is_drift() {
    let site = Site::in_namespace("rivals");
    site.declare(&[("app", "", &[&deployment("web", 2)])]);
    site.run("apply").exits(0);
    let replicas = || site.get("deployment web").unwrap()["spec"]["replicas"].take();

    site.kubectl("annotate deployment web undeclared=stays");
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
    site.kubectl("scale deployment web --replicas=5");
    site.kubectl("set image deployment/web c=i:2");
    site.run("apply")
        .exits(0)
        .prints("    ~ spec.replicas: 5 -> 2\n")
        .prints("    ~ spec.template.spec.containers[name=c].image: \"i:2\" -> \"i:1\"\n");
    let live = site.get("deployment web").unwrap();
    assert_eq!(live["spec"]["replicas"], 2);
    assert_eq!(live["metadata"]["annotations"]["undeclared"], "stays");

    let scale = || {
        site.kubectl(
            r#"patch deployment web --field-manager=autoscaler -p {"spec":{"replicas":7}}"#,
        )
    };
    scale();
    site.run("apply --adopt")
        .exits(2)
        .says("conflict with \"autoscaler\"")
        .says("`--force-conflicts`");
    assert_eq!(replicas(), 7);
    site.run("apply --force-conflicts").exits(0);
    assert_eq!(replicas(), 2);

    scale();
    site.declare(&[("app", "apply: {forceConflicts: true}", &[&deployment("web", 2)])]);
    site.run("apply").exits(0);
    assert_eq!(replicas(), 2);
}

#[test]
#[ignore = "needs cluster"]
fn another_owner_is_a_conflict_until_adopted() {
    let site = Site::in_namespace("owners");
    site.sandbox.write("first.yaml", config_map("menu", "a: x, b: x"));
    site.cluster.run(&site.sandbox, "apply first.yaml --name first -n owners").exits(0);
    let before = uid(site.get("configmap menu"));

    site.declare(&[("app", "", &[&config_map("menu, labels: {drench/owner: third}", "a: x")])]);
    site.run("apply --adopt").exits(2).says("is declared with the owner `third`");

    site.declare(&[("app", "", &[&config_map("menu", "a: x")])]);
    site.run("apply")
        .exits(2)
        .says("conflict: ConfigMap `owners/menu` belongs to the owner `first.default`");
    site.run("destroy --yes").exits(0).prints("Destroyed: 0 objects");
    site.run("apply --adopt").exits(0).prints("    - data.b: \"x\"\n");
    let live = site.get("configmap menu").unwrap();
    assert_eq!(live["metadata"]["labels"]["drench/owner"], "owners.default");
    assert_eq!((&live["data"], &live["metadata"]["uid"]), (&json!({"a": "x"}), &before));
}

#[test]
#[ignore = "needs cluster"]
fn adoption_from_kubectl_drops_what_only_kubectl_set() {
    let site = Site::in_namespace("adoption");
    let merged = "merged, annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}";
    site.send("apply", &[&config_map("menu", "a: old, b: old"), &config_map("merged", "b: old")]);
    site.declare(&[("app", "", &[&config_map("menu", "a: new"), &config_map(merged, "a: new")])]);
    site.run("apply --force-conflicts").exits(2).says("belongs to `kubectl apply`");
    site.run("apply --adopt")
        .exits(0)
        .prints("    ~ data.a: \"old\" -> \"new\"\n")
        .prints("    - data.b: \"old\"\n");

    let live = site.get("configmap menu").unwrap();
    assert_eq!(live["data"], json!({"a": "new"}));
    assert!(!live.to_string().contains("kubectl"), "{live}");
    assert_eq!(site.get("configmap merged").unwrap()["data"], json!({"a": "new", "b": "old"}));
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn an_object_with_no_owner_is_claimed_but_not_overwritten() {
    let site = Site::in_namespace("unclaimed");
    site.kubectl("create configmap menu --from-literal=a=theirs --from-literal=b=theirs");
    site.declare(&[("app", "", &[NAMESPACE, &config_map("menu", "a: ours")])]);
    site.run("apply")
        .exits(2)
        .prints("update  Namespace unclaimed [ACCEPTED] (it has no owner yet)")
        .says("take it with `--adopt`");
    site.run("apply --adopt").exits(0);
    assert_eq!(site.get("configmap menu").unwrap()["data"], json!({"a": "ours", "b": "theirs"}));
}

#[test]
#[ignore = "needs cluster"]
fn a_secret_is_masked_and_loses_the_keys_that_leave() {
    let site = Site::in_namespace("masks");
    let declare = |fields: &str| {
        let secret =
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: till}}, {fields}}}");
        site.sandbox.write("till.yaml", secret);
    };
    let run = |command: &str| {
        let run =
            site.cluster.run(&site.sandbox, &format!("{command} till.yaml --name masks -n masks"));
        for value in ["hunter", "aHVudGVy", "314159"] {
            assert!(!run.to_string().contains(value), "{run}");
        }
        run
    };
    declare("stringData: {pin: hunter1, old: hunter2}");
    site.send("apply", &[&site.sandbox.read("till.yaml")]);
    declare("stringData: {pin: hunter3}");
    run("plan --adopt --format json").exits(1).prints("\"path\": \"data.pin\"");
    run("apply --adopt")
        .exits(0)
        .prints("~ data.pin: \"***\" -> \"***\"")
        .prints("- data.old: \"***\"");
    declare("stringData: {other: hunter4}");
    run("apply").exits(0);
    assert_eq!(site.get("secret till").unwrap()["data"], json!({"other": "aHVudGVyNA=="}));

    declare("stringData: {pin: 314159}");
    run("apply").exits(2).says("the value of `pin` is not a string");
    declare("data: {pin: 314159}");
    run("apply").exits(2).says("the server rejects Secret `masks/till`");
}

#[test]
#[ignore = "needs cluster"]
fn a_value_that_the_server_respells_is_no_change() {
    let site = Site::in_namespace("respelled");
    let web = deployment("web", 1).replace(
        "resources: {}",
        "resources: {limits: {cpu: 0.5}}, args: [], stdin: false,
         env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
    );
    let role =
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [], status: {},
        metadata: {name: NAME, namespace: ignored, uid: stale, creationTimestamp: null},
        aggregationRule: {clusterRoleSelectors: [{matchLabels: {NAME: x}}]}}";
    site.declare(&[("app", "", &[&web, role])]);
    site.run("apply").exits(0);
    let rules = r#"{"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]}"#;
    site.kubectl(&format!("patch clusterrole NAME --field-manager=aggregator -p {rules}"));
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);

    site.declare(&[("app", "", &[&web.replace("replicas: 1,", ""), role])]);
    site.run("apply").exits(0).prints("(only the record of who holds its fields)");
    assert_eq!(site.run("plan").exits(0).stdout, NOTHING);
}

#[test]
#[ignore = "needs cluster"]
fn the_plan_of_an_adoption_shows_what_goes_and_no_defaults() {
    let site = Site::in_namespace("forecast");
    let richer = |name| deployment(name, 1).replace("resources: {}", "env: [{name: A, value: a}]");
    let poorer = |name| deployment(name, 1).replace("resources: {}", "env: [{name: B}]");
    site.send("create --field-manager=helm", &[&richer("created")]);
    site.send("apply --server-side --field-manager=helm", &[&richer("applied")]);
    site.declare(&[("app", "", &[&poorer("created"), &poorer("applied")])]);
    let applied = site.run("apply --adopt").exits(0);
    let removed: Vec<_> = applied.stdout.lines().filter(|line| line.starts_with("    -")).collect();
    let line =
        r#"    - spec.template.spec.containers[name=c].env[name=A]: {"name":"A","value":"a"}"#;
    assert_eq!(removed, [line; 2], "{applied}");
    let names = site.kubectl("get deployments -o jsonpath={..env[*].name}").stdout;
    assert_eq!(names, "B B");
}

#[test]
#[ignore = "needs cluster"]
fn neither_a_hook_nor_force_deletes_what_somebody_else_made() {
    let site = Site::in_namespace("strangers");
    site.send("create", &[&config_map("menu", "a: theirs"), &job("migrate", "i:1")]);
    let uids = || [uid(site.get("configmap menu")), uid(site.get("job migrate"))];
    let before = uids();
    let hook = config_map("menu, annotations: {helm.sh/hook: pre-install}", "");
    site.declare(&[("a", "", &[&hook]), ("b", "apply: {force: true}", &[&job("migrate", "i:2")])]);
    site.run("apply --force-conflicts")
        .exits(2)
        .says("this would delete ConfigMap `strangers/menu`, which drench did not make")
        .says("this would delete Job `strangers/migrate`");
    assert_eq!(uids(), before);
    site.run("apply --adopt").exits(0);
    assert!(uids().iter().all(|uid| !before.contains(uid)));
}
