//! The habits of hosted registries, each put in front of the registry in memory.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::signatures::{signing, write_keys};
use super::*;

/// A registry with a habit, and a rendered project with a key.
struct Hosted {
    front: Server,
    store: Server,
    sandbox: Sandbox,
}

impl Hosted {
    /// `habit` gets each request with the host of the store, and may leave the answer to that.
    fn new(habit: impl Fn(&Request, &str) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let (store, sandbox) = (Server::registry(), shop());
        let behind = store.host.clone();
        let front =
            Server::start(move |it| habit(it, &behind).unwrap_or_else(|| it.send_to(&behind)));
        write_keys(&sandbox, "cosign");
        Self { front, store, sandbox }
    }

    fn push(&self, flags: &str) -> Run {
        let host = &self.front.host;
        signing(&self.sandbox, &format!("push oci://{host}/shop -e dev --http-retries 0 {flags}"))
    }

    fn pull(&self, tag: &str, flags: &str) -> Run {
        self.sandbox.run(&format!("pull oci://{}/shop:{tag} -o out {flags}", self.front.host))
    }
}

fn refusal(status: u16, code: &str, detail: Value) -> Reply {
    let errors = json!({"errors": [{"code": code, "message": "refused", "detail": detail}]});
    Reply { status, ..Reply::ok(errors.to_string()) }
}

/// As a registry with no referrers API answers.
fn without_referrers(request: &Request, store: &str) -> Reply {
    if request.path.contains("/referrers/") {
        return Reply::status(404);
    }
    let mut reply = request.send_to(store);
    reply.headers.remove("oci-subject");
    reply
}

const SIGNED: &str = "--sign-key cosign.key --revision 1";

#[test]
fn a_registry_that_knows_only_the_types_of_images_takes_a_signed_release() {
    let hosted = Hosted::new(|request, store| {
        let manifest = parse(&request.body);
        let types = [&manifest["artifactType"], &manifest["config"]["mediaType"]];
        let mut types = types.into_iter().filter_map(Value::as_str);
        Some(match types.find(|name| !name.starts_with("application/vnd.oci.image.")) {
            Some(unknown) => refusal(400, "MANIFEST_INVALID", json!(format!("unknown {unknown}"))),
            None => without_referrers(request, store),
        })
    });
    let pushed = hosted.push(SIGNED).exits(0).says("takes no Sigstore bundle");
    assert!(!pushed.stderr.contains("no record"), "{pushed}");
    hosted.pull("dev", "--verify-key cosign.pub").exits(0);
    let tag = digest_in(&pushed, "dev").replace(':', "-");
    let records = get(&hosted.store.host, &format!("shop/manifests/{tag}"));
    assert_eq!(records["manifests"][0]["annotations"]["org.opencontainers.image.revision"], "1");
}

#[test]
fn the_config_describes_each_layer_as_quay_and_artifactory_require() {
    let hosted = Hosted::new(|_, _| None);
    let signature = digest_in(&hosted.push(SIGNED).exits(0), "dev").replace(':', "-") + ".sig";
    for tag in ["dev", &signature] {
        let manifest = get(&hosted.store.host, &format!("shop/manifests/{tag}"));
        let digest = manifest["config"]["digest"].as_str().unwrap();
        let config = get(&hosted.store.host, &format!("shop/blobs/{digest}"));
        let lists = [&manifest["layers"], &config["history"], &config["rootfs"]["diff_ids"]];
        assert_eq!(lists.map(|list| list.as_array().unwrap().len()), [1; 3]);
    }
}

#[test]
fn a_refusal_shows_its_detail_in_any_shape() {
    for detail in
        [json!("too salty"), json!({"message": "too salty"}), json!([{"is": "too salty"}])]
    {
        let hosted = Hosted::new(move |request, _| {
            request
                .is("PUT", "/manifests/")
                .then(|| refusal(400, "MANIFEST_INVALID", detail.clone()))
        });
        hosted.push("").exits(2).says("too salty");
    }
}

#[test]
fn a_push_reads_no_blob_and_signs_once() {
    let hosted = Hosted::new(|it, _| it.is("GET", "/blobs/").then(|| Reply::status(403)));
    hosted.push(SIGNED).exits(0);
    hosted.front.requests();
    hosted.push(SIGNED).exits(0);
    assert!(!hosted.front.requests().iter().any(|request| request.method == "PUT"));
}

#[test]
fn a_403_for_what_is_absent_is_told_from_a_denial() {
    let hosted = Hosted::new(|request, store| {
        let reply = request.send_to(store);
        Some(if reply.status == 404 { Reply::status(403) } else { reply })
    });
    hosted.sandbox.run(&format!("diff --base oci://{}/shop", hosted.front.host)).exits(1);
    hosted.push(SIGNED).exits(0);
    hosted.pull("dev", "--verify-key cosign.pub").exits(0);
    hosted.pull("deb", "").exits(2).says("has no `deb`");

    let denying = Hosted::new(|it, _| it.is("GET", "/manifests/dev").then(|| Reply::status(403)));
    denying.push("").exits(0);
    denying.pull("dev", "").exits(2).says("403");
}

#[test]
fn a_proxy_that_knows_no_head_is_asked_with_get() {
    let hosted = Hosted::new(|it, _| (it.method == "HEAD").then(|| Reply::status(405)));
    hosted.push(SIGNED).exits(0).says("1 tag moved");
    hosted.push(SIGNED).exits(0).says("0 tags moved");
}

#[test]
fn records_that_a_cleanup_has_removed_leave_the_index() {
    let removed = Arc::new(Mutex::new(BTreeSet::<String>::new()));
    let gone = removed.clone();
    let hosted = Hosted::new(move |request, store| {
        let mut gone = gone.lock().unwrap();
        let version = request.path.rsplit('/').next().unwrap();
        let text = String::from_utf8_lossy(&request.body);
        Some(match request.method.as_str() {
            "PUT" if gone.iter().any(|digest| text.contains(digest)) => {
                refusal(400, "MANIFEST_BLOB_UNKNOWN", Value::Null)
            }
            "PUT" if gone.remove(version) => without_referrers(request, store),
            _ if gone.contains(version) => Reply::status(404),
            _ => without_referrers(request, store),
        })
    });
    let tag = digest_in(&hosted.push("--revision 1").exits(0), "dev").replace(':', "-");
    let listed = || -> Vec<String> {
        let index = get(&hosted.store.host, &format!("shop/manifests/{tag}"));
        let entries = index["manifests"].as_array().unwrap().iter();
        entries.map(|entry| entry["digest"].as_str().unwrap().to_owned()).collect()
    };
    // The second time, it is the same commit's record that has to be stored again.
    for _ in 0..2 {
        removed.lock().unwrap().extend(listed());
        let pushed = hosted.push("--revision 2").exits(0);
        assert!(!pushed.stderr.contains("warning"), "{pushed}");
        let [only] = &listed()[..] else { panic!("{:?}", listed()) };
        assert!(!removed.lock().unwrap().contains(only));
    }
}

#[test]
fn an_immutable_index_costs_a_record_and_no_release() {
    let hosted = Hosted::new(|request, store| {
        let is_taken =
            || Request { method: "HEAD".into(), ..request.clone() }.send_to(store).status;
        Some(match request.is("PUT", "/manifests/sha256-") && is_taken() == 200 {
            true => refusal(412, "PRECONDITION", json!("configured as immutable")),
            false => without_referrers(request, store),
        })
    });
    hosted.push("--revision 1").exits(0);
    hosted.push("--revision 2 --also-tag v2").exits(0).says("takes no list of referrers");
    hosted.pull("dev-v2", "").exits(0);
}

#[test]
fn a_registrys_own_list_stops_growing_and_still_takes_a_signature() {
    let hosted = Hosted::new(|_, _| None);
    for revision in 0..52 {
        hosted.push(&format!("--revision {revision}")).exits(0);
    }
    let stored = hosted.store.requests().into_iter().filter(|it| it.is("PUT", "/manifests/"));
    assert_eq!(stored.filter(|it| !parse(&it.body)["subject"].is_null()).count(), 50);
    hosted.push("--sign-key cosign.key --revision new").exits(0);
    let bundle = |it: &Request| parse(&it.body)["artifactType"].to_string().contains("sigstore");
    assert!(hosted.store.requests().iter().any(bundle));
}

/// Asks for a token, which is the query that it was fetched with, and which must hold `action`.
fn challenge(request: &Request, action: &str) -> Option<Reply> {
    if let Some(query) = request.path.strip_prefix("/token?") {
        return Some(Reply::ok(json!({"token": query}).to_string()));
    }
    let realm = format!("http://{}/token", request.header("host"));
    let asked = format!(r#"Bearer realm="{realm}",scope="repository:shop:{action}""#);
    let has_it = request.header("authorization").contains(action);
    (!has_it).then(|| Reply::status(401).header("www-authenticate", asked))
}

#[test]
fn a_token_has_the_scope_that_the_challenge_names() {
    let hosted = Hosted::new(|request, _| {
        challenge(request, if request.path.contains("/tags/") { "metadata_read" } else { "pull" })
    });
    hosted.push("").exits(0);
    hosted.pull("deb", "").exits(2).says("did you mean `dev`");
}

#[test]
fn another_host_is_asked_for_its_own_token_and_pages_and_gets_no_login() {
    let hosted = Hosted::new(|request, _| challenge(request, "pull"));
    hosted.push("--also-tag a --also-tag b --also-tag zebra").exits(0);
    hosted.front.requests();
    let far = hosted.front.host.clone();
    let near = Server::start(move |request| match request.header("authorization") {
        "" => Reply::status(401).header("www-authenticate", "Basic realm=near"),
        _ => Reply::status(307).header("location", format!("http://{far}{}", request.path)),
    });
    let login = json!({"auths": {&near.host: {"username": "baker", "password": "rye"}}});
    hosted.sandbox.write("docker/config.json", login.to_string());
    let pull = |tag: &str| {
        let mut pull =
            hosted.sandbox.command(&format!("pull oci://{}/shop:{tag} -o out", near.host));
        Run::of(pull.env("DOCKER_CONFIG", "docker"))
    };
    pull("dev").exits(0);
    pull("dev-zebro").exits(2).says("did you mean `dev-zebra`");
    assert!(!hosted.front.requests().iter().any(|it| it.header("authorization").contains("Basic")));
}
