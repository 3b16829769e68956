//! `Manifest::apply`, `dry_run` and `delete`.

use std::error::Error;
use std::sync::{Arc, Mutex};

use drench::cluster::{
    ApiError, ApiResource, ApplyOptions, Client, DeleteOptions, FakeClient, Propagation,
};
use drench::{Manifest, Predicate};
use futures::FutureExt;
use serde_json::{Value, json};

use super::{block_on, connect};
use crate::harness::Cluster;

const BAKERY: &str = "
- {apiVersion: v1, kind: Namespace, metadata: {name: library}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: ovens.library.test}
  spec:
    group: library.test
    scope: Namespaced
    names: {kind: Oven, plural: ovens}
    versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- {apiVersion: library.test/v1, kind: Oven, metadata: {name: deck, namespace: library}, spec: {heat: 200, fan: true}}
- {apiVersion: v1, kind: Secret, metadata: {name: till, namespace: library}, stringData: {pin: '1234', old: x}}
";

fn manifest(text: &str) -> Manifest {
    text.parse().unwrap()
}

fn code(error: &drench::Error) -> Option<u16> {
    error.source()?.downcast_ref::<ApiError>()?.code()
}

/// What both clients must do alike.
async fn bake(client: &dyn Client) {
    let (ours, bakery) = (ApplyOptions::new("baker"), manifest(BAKERY));
    let ovens = ApiResource::new("library.test/v1", "Oven", "ovens", true);
    let oven = ovens.target("library", "deck");
    let spec = async || client.get(&oven).await.unwrap().map(|oven| oven["spec"].clone());

    let orphaned = bakery.filter(&Predicate::no_crds()).apply(client, &ours).await.unwrap_err();
    assert!(
        orphaned.to_string().contains("the server has no Oven in `library.test/v1`"),
        "{orphaned}"
    );
    let trial = bakery.apply(client, &ours.clone().dry_run(true)).await.unwrap();
    let put_off: Vec<_> = trial.iter().flat_map(|answer| &answer.warnings).collect();
    assert!(put_off[0].contains("CustomResourceDefinition") && put_off[1].contains("Namespace"));
    assert_eq!(bakery.dry_run(client, &ours).await.unwrap().len(), 4);

    assert!(bakery.apply(client, &ours).await.unwrap().iter().all(|answer| answer.created));
    assert!(bakery.apply(client, &ours).await.unwrap().iter().all(|answer| !answer.created));
    assert_eq!(bakery.dry_run(client, &ours).await.unwrap(), [Value::Null; 0]);

    let edited = manifest(&BAKERY.replace("200, fan: true", "220").replace(", old: x", ""));
    let named = |api_version: &str, kind: &str, name: &str, field: &str, change: Value| {
        let metadata = json!({"name": name, "namespace": "library"});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, field: change})
    };
    let patches = [
        named("library.test/v1", "Oven", "deck", "spec", json!({"heat": 220, "fan": null})),
        named("v1", "Secret", "till", "data", json!({"old": null})),
    ];
    assert_eq!(edited.dry_run(client, &ours).await.unwrap(), patches);
    assert_eq!(spec().await, Some(json!({"heat": 200, "fan": true})));

    let turned_down = manifest(&BAKERY.replace("200, fan: true", "90"));
    let rival = ApplyOptions::new("rival").overwrite(true);
    turned_down.filter(&Predicate::kind("Oven")).apply(client, &rival).await.unwrap();
    let conflict = edited.apply(client, &ours).await.unwrap_err();
    let cause = &conflict.source().unwrap().downcast_ref::<ApiError>().unwrap().causes()[0];
    assert_eq!((&*cause.reason, &*cause.field), ("FieldManagerConflict", ".spec.heat"));
    assert_eq!(conflict.diagnostics()[0].line(), Some(15));
    edited.apply(client, &ours.clone().overwrite(true)).await.unwrap();
    assert_eq!(spec().await, Some(json!({"heat": 220})));

    let only_oven = bakery.filter(&Predicate::kind("Oven"));
    let deleting = |edit: fn(&mut DeleteOptions)| {
        let mut options = DeleteOptions::default();
        edit(&mut options);
        let only_oven = &only_oven;
        async move { only_oven.delete(client, &options).await.map_err(|error| code(&error)) }
    };
    assert_eq!(deleting(|options| options.uid = Some("another".into())).await, Err(Some(409)));
    assert_eq!(
        deleting(|options| options.resource_version = Some("1".into())).await,
        Err(Some(409))
    );
    assert_eq!(deleting(|options| options.dry_run = true).await, Ok(()));
    assert!(spec().await.is_some());
    assert_eq!(deleting(|_| ()).await, Ok(()));
    assert_eq!(spec().await, None);
    assert_eq!(deleting(|options| options.must_exist = true).await, Err(Some(404)));
    bakery.delete(client, &DeleteOptions::default()).await.unwrap();
}

#[test]
fn the_fake_records_the_calls_of_a_whole_life_cycle() {
    let fake = FakeClient::new();
    block_on(bake(&fake));
    let calls = fake.calls();
    let last: Vec<_> = calls[calls.len() - 4..].iter().map(|call| call.target.name()).collect();
    assert_eq!(last, ["till", "deck", "ovens.library.test", "library"]);
}

#[test]
#[ignore = "needs cluster"]
fn the_server_does_as_the_fake_does() {
    block_on(async { bake(&connect(Cluster::shared().kubeconfig())).await });
}

#[test]
#[ignore = "needs cluster"]
fn kubectl_accepts_the_patches_of_a_dry_run() {
    let cluster = Cluster::shared();
    let web = |rest: &str| {
        manifest(&format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: library-web}}, spec: {{
            selector: {{matchLabels: {{a: b}}}},
            template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: c, {rest}}}]}}}}}}}}"
        ))
    };
    block_on(async {
        let (client, ours) = (connect(cluster.kubeconfig()), ApplyOptions::new("baker"));
        web("image: 'web:1', args: [a]").apply(&client, &ours).await.unwrap();
        let next = web("image: 'web:2'");
        let [patch] = &next.dry_run(&client, &ours).await.unwrap()[..] else { panic!() };
        cluster.kubectl(&format!("patch deploy library-web --type merge -p '{patch}'")).exits(0);
        assert_eq!(next.dry_run(&client, &ours).await.unwrap(), [Value::Null; 0]);

        let mut options = DeleteOptions::default();
        options.propagation = Propagation::Orphan;
        next.delete(&client, &options).await.unwrap();
    });
}

#[test]
#[ignore = "needs cluster"]
fn a_grace_period_reaches_the_server_with_its_warnings_coming_back() {
    let cluster = Cluster::shared();
    let space = manifest(
        "{apiVersion: v1, kind: Namespace,
          metadata: {name: library-pods, labels: {pod-security.kubernetes.io/warn: baseline}}}",
    );
    let pod = manifest(
        "
        - {apiVersion: v1, kind: ServiceAccount, metadata: {name: p, namespace: library-pods}}
        - {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: library-pods}, spec: {
           serviceAccountName: p, nodeName: n1, hostPID: true, containers: [{name: c, image: i}]}}",
    );
    block_on(async {
        let client = connect(cluster.kubeconfig());
        let answers = space.append(&pod).apply(&client, &ApplyOptions::new("baker")).await.unwrap();
        assert!(answers[2].warnings[0].contains(r#"PodSecurity "baseline:latest""#), "{answers:?}");
        let mut options = DeleteOptions::default();
        options.grace_period = Some(std::time::Duration::from_secs(77));
        pod.delete(&client, &options).await.unwrap();
    });
    assert_eq!(
        cluster.get("pod p -n library-pods").unwrap()["metadata"]["deletionGracePeriodSeconds"],
        77
    );
}

#[test]
#[ignore = "needs cluster"]
fn a_refusal_is_in_the_servers_words_without_the_secret() {
    let cluster = Cluster::shared();
    let refusal = |text: &str| {
        let applying = async {
            manifest(text).apply(&connect(cluster.kubeconfig()), &ApplyOptions::new("baker")).await
        };
        block_on(applying).unwrap_err().to_string()
    };
    let said =
        refusal("{apiVersion: v1, kind: Secret, metadata: {name: odd}, data: {pin: 918273}}");
    assert!(said.contains(".data.pin: expected string") && !said.contains("918273"), "{said}");
    let said = refusal("{apiVersion: v1, kind: ConfigMap, metadata: {name: 'a?b#c'}}");
    assert!(said.contains(r#"Invalid value: "a?b#c""#), "{said}");
    let said = refusal("{apiVersion: v1, kind: ConfigMap, metadata: {name: ../secrets/x}}");
    assert!(said.contains("cannot be a name"), "{said}");
}

const PAIR: &str = "
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
";

#[test]
fn an_override_answers_in_the_fakes_place() {
    let (fake, ours) = (FakeClient::new(), ApplyOptions::new("baker"));
    fake.intercept(|call| {
        (call.target.name() == "b").then(|| Err(ApiError::new(403, "Forbidden", "not today")))
    });
    let error = block_on(manifest(PAIR).apply(&fake, &ours)).unwrap_err();
    assert_eq!(
        (code(&error), error.diagnostics()[0].message()),
        (Some(403), "cannot apply it: not today")
    );
    assert!(fake.object("ConfigMap", "default", "a").is_some());
    assert!(fake.object("ConfigMap", "default", "b").is_none());
}

#[test]
fn an_encrypted_object_stops_everything() {
    let sealed = "- {apiVersion: v1, kind: Secret, metadata: {name: s}, sops: {mac: 'ENC[x]'}}";
    let (fake, all) = (FakeClient::new(), manifest(&format!("{PAIR}{sealed}")));
    let error = block_on(all.apply(&fake, &ApplyOptions::new("baker"))).unwrap_err();
    assert!(error.to_string().contains("still encrypted") && fake.calls().is_empty(), "{error}");
}

#[test]
fn dropping_the_future_cancels_and_a_second_call_finishes() {
    let (fake, bakery, ours) = (FakeClient::new(), manifest(BAKERY), ApplyOptions::new("baker"));
    let is_stuck = Arc::new(Mutex::new(true));
    let stuck = is_stuck.clone();
    // The CRD is lost, so the apply waits for its kind.
    fake.intercept(move |call| {
        (*stuck.lock().unwrap() && call.target.name() == "ovens.library.test")
            .then(|| Ok(json!({})))
    });
    block_on(async {
        // `boxed` also shows that the future can move between threads.
        assert!(bakery.apply(&fake, &ours).boxed().now_or_never().is_none());
        assert_eq!(fake.calls().len(), 2);
        *is_stuck.lock().unwrap() = false;
        let answers = bakery.apply(&fake, &ours).await.unwrap();
        let created: Vec<_> = answers.iter().map(|answer| answer.created).collect();
        assert_eq!(created, [false, true, true, true]);
    });
}

#[test]
fn each_write_is_logged_without_its_values() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber =
        tracing_subscriber::fmt().with_writer(Arc::new(log.reopen().unwrap())).finish();
    // With one subscriber alone, tracing takes its interest in an event from the first thread there.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    tracing::subscriber::with_default(subscriber, || {
        block_on(manifest(BAKERY).apply(&FakeClient::new(), &ApplyOptions::new("baker"))).unwrap()
    });
    let text = std::fs::read_to_string(log.path()).unwrap();
    assert!(text.contains("applied object=Secret `library/till` created=true"), "{text}");
    assert!(!text.contains("MTIzNA"));
}
