//! The real client behind a proxy that misbehaves as servers and networks do.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use drench::cluster::{ApiError, ApiResource, ApplyOptions, Client, KubeClient};
use serde_json::json;

use super::{Site, block_on, connect};
use crate::harness::{Cluster, Fault, Reply, Request, Run, Sandbox, Server};

fn through<T>(server: &Server, call: impl AsyncFnOnce(&KubeClient) -> T) -> T {
    let sandbox = Sandbox::new();
    block_on(async { call(&connect(&Cluster::kubeconfig_via(&sandbox, &server.host))).await })
}

/// Gives `replies` in turn, and the last for ever.
fn scripted(replies: Vec<Reply>) -> Server {
    let asked = AtomicUsize::new(0);
    Server::start(move |_| replies[asked.fetch_add(1, SeqCst).min(replies.len() - 1)].clone())
}

/// The outcome of one write, and how many requests it took.
fn write(replies: Vec<Reply>) -> (Result<(), ApiError>, usize) {
    let target = ApiResource::new("v1", "ConfigMap", "configmaps", true).target("default", "a");
    let (server, object, options) = (scripted(replies), json!({}), ApplyOptions::new("wire"));
    let outcome = through(&server, async |client| client.apply(&target, &object, &options).await);
    (outcome.map(drop), server.requests().len())
}

#[test]
fn only_what_is_safe_and_hopeful_is_tried_again() {
    let busy = || {
        Reply { body: "Too many requests,\nplease.".into(), ..Reply::status(429) }
            .header("retry-after", 0)
    };
    let (done, cut) = (|| Reply::ok("{}"), || Reply::status(0));
    assert_eq!(write(vec![busy(), busy(), done()]), (Ok(()), 3));
    assert_eq!(write(vec![cut(), Reply::status(503), done()]), (Ok(()), 3));
    let past = Reply::status(503).header("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT");
    assert_eq!(write(vec![past, done()]), (Ok(()), 2));

    let failure = |replies| {
        let (outcome, requests) = write(replies);
        let error = outcome.unwrap_err();
        (error.code(), requests, error.to_string())
    };
    assert_eq!(
        failure(vec![busy()]),
        (Some(429), 10, "the server answered 429: Too many requests, please.".into())
    );
    let typed = Reply {
        body: r#"{"message": "failed to create typed patch"}"#.into(),
        ..Reply::status(500)
    };
    assert_eq!(failure(vec![typed, done()]), (Some(500), 1, "failed to create typed patch".into()));
    let (_, _, said) = failure(vec![Reply::ok("<html>Sign in</html>")]);
    assert_eq!(said, "the server answered 200 with no JSON object");
}

#[test]
#[ignore = "needs cluster"]
fn a_create_whose_answer_is_lost_is_not_repeated() {
    let site = Site::in_namespace("wire-create");
    site.sandbox.write("a.yaml", site.menu("a", 1));
    let is_create = |request: &Request| request.method == "POST";
    let proxy = Server::proxy(&site.cluster.plain_host, move |request| match is_create(request) {
        true => Fault::Cut,
        false => Fault::None,
    });
    let arguments = format!("apply a.yaml --name NAME {}", site.via(&proxy));
    site.run_exactly(&arguments).exits(2).says("no answer from http://127.0.0.1:");
    assert_eq!(proxy.requests().into_iter().filter(is_create).count(), 1);
}

#[test]
#[ignore = "needs cluster"]
fn a_server_without_aggregated_discovery_is_asked_group_by_group() {
    let cluster = Cluster::shared();
    let server = Server::start(|request| {
        let mut request = Request::clone(request);
        request.headers.remove("accept");
        match request.path.as_str() {
            "/apis/batch/v1" => Reply::status(500),
            _ => request.send_to(&cluster.plain_host),
        }
    });
    let old = through(&server, async |client| client.discover().await.unwrap());
    let new = block_on(async { connect(cluster.kubeconfig()).discover().await.unwrap() });
    for (api_version, kind) in
        [("v1", "Pod"), ("v1", "Node"), ("autoscaling/v1", "HorizontalPodAutoscaler")]
    {
        assert_eq!(old.get(api_version, kind).expect(kind), new.get(api_version, kind).unwrap());
    }
    assert!(old.get("apps/v1", "Scale").is_none() && old.get("batch/v1", "Job").is_none());

    // Unknown is not absent: a delete must not pass for done.
    let job: drench::Manifest =
        "{apiVersion: batch/v1, kind: Job, metadata: {name: a}}".parse().unwrap();
    let error =
        through(&server, async |client| job.delete(client, &Default::default()).await.unwrap_err());
    assert_eq!(error.diagnostics()[0].message(), "`batch/v1` does not answer");
}

#[test]
#[ignore = "needs cluster"]
fn a_list_of_kubeconfigs_is_merged_as_kubectl_merges_it() {
    let site = Site::in_namespace("wire-merge");
    site.sandbox.write("a.yaml", site.menu("a", 1));
    site.sandbox.write("blank", "{apiVersion: v1, kind: Config, current-context: '', users: null}");
    let list = format!("missing:blank:{}", site.cluster.kubeconfig().display());
    Run::of(site.applier("status a.yaml --name a").env("KUBECONFIG", list))
        .exits(0)
        .says("context `throwaway`");
}

#[test]
fn a_kubeconfig_that_cannot_be_used_says_why_and_shows_no_credential() {
    let sandbox = Sandbox::new();
    let config = |server: &str, user: &str| {
        format!(
            "current-context: prod\ncontexts: [{{name: prod, context: {{cluster: c, user: u, namespace: shop}}}}]\n\
             clusters: [{{name: c, cluster: {{server: '{server}'}}}}]\nusers: [{{name: u, user: {user}}}]\n"
        )
    };
    let open = |text: &[u8], context| {
        sandbox.write("config", text);
        block_on(async { KubeClient::connect(Some(&sandbox.path("config")), context) })
    };
    let server = scripted(Vec::new());
    let url = format!("http://me:hunter2@{}", server.host);
    let good = config(&url, "{token: hunter2}");
    let plugin = |script: &str| {
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script],
            "interactiveMode": "Never", "env": [{"name": "KEY", "value": "hunter2"}]});
        config(&url, &json!({"exec": exec}).to_string())
    };
    let cases = [
        (good.clone(), Some("prd"), "did you mean `prod`?"),
        (good.replace("current-context: prod", ""), None, "has no current context"),
        (config(&url, "{token: [hunter2}"), None, "line 4 does not belong"),
        (config("localhost:6443", "{}"), None, "`server` is not a URL"),
        (plugin("echo $KEY; echo log in first >&2; exit 3"), None, "exit status: 3. log in first"),
        (plugin("echo '{\"status\": [hunter2'"), None, "printed no ExecCredential"),
    ];
    for (text, context, expected) in cases {
        let said = open(text.as_bytes(), context).unwrap_err().to_string();
        assert!(said.contains(expected) && !said.contains("hunter2"), "{said}");
    }
    let windows = format!("\u{feff}{}", good.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [good.as_bytes(), windows.as_bytes(), &utf16] {
        let client = open(bytes, None).unwrap();
        assert_eq!(format!("{client:?}"), format!("KubeClient(prod at http://{})", server.host));
        assert_eq!(client.default_namespace(), "shop");
    }
    let missing = block_on(async { KubeClient::connect(Some(&sandbox.path("none")), None) });
    assert!(missing.unwrap_err().to_string().starts_with("there is no kubeconfig at"));
    assert!(server.requests().is_empty());
}
