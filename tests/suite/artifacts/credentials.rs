//! Docker's configuration, helpers, TLS, and the Basic and Bearer schemes.

use std::sync::Mutex;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::*;
use crate::harness::Registry;

fn run(sandbox: &Sandbox, arguments: &str) -> Run {
    let mut command = sandbox.command(arguments);
    let run = Run::of(command.env("DOCKER_CONFIG", "docker").env("PATH", sandbox.path("bin")));
    assert!(!format!("{run}").contains("sesame"), "{run}");
    run
}

fn basic(password: &str) -> String {
    BASE64_STANDARD.encode(format!("baker:{password}"))
}

fn write_helper(sandbox: &Sandbox, name: &str, script: &str) {
    let path = format!("bin/docker-credential-{name}");
    // Copied by another process: a file that this one has open for writing could not be run.
    sandbox
        .write("helper", format!("#!/bin/sh\nread -r host\necho \"$1 $host\" >>asked\n{script}\n"));
    sandbox.write(&path, "");
    tool(sandbox, &format!("install -m 700 helper {path}"));
}

#[test]
#[ignore = "needs docker-registry, openssl"]
fn a_registry_with_tls_and_a_password() {
    let registry = Registry::secure();
    let (sandbox, host) = (shop(), &registry.host);
    registry.trust(&sandbox);
    let push = |flags: &str| run(&sandbox, &format!("push oci://{host}/secure {flags}"));
    push("")
        .exits(2)
        .says(&format!("the certificate of `{host}` is not trusted"))
        .says("`--ca-file`");
    push("--ca-file drench.yaml").exits(2).says("holds no certificate");
    push("--ca-file ca.pem --revision 1").exits(0);
    let mut pull = sandbox.command(&format!("pull oci://{host}/secure:dev -o out"));
    std::fs::rename(sandbox.path("docker"), sandbox.path(".docker")).unwrap();
    Run::of(pull.env("SSL_CERT_FILE", "ca.pem").env("HOME", sandbox.path(""))).exits(0);
    assert_eq!(sandbox.snapshot("out"), sandbox.snapshot("rendered/dev"));

    push("--ca-file ca.pem")
        .exits(2)
        .says("has no credentials for it")
        .says(&format!("docker login {host}"));
    let config =
        |host: &str, password| json!({"auths": {host: {"auth": basic(password)}}}).to_string();
    sandbox.write("docker/config.json", config(host, "shut:sesame"));
    push("--ca-file ca.pem").exits(2).says("answered 401").says("came from `docker/config.json`");

    let far = not_loopback(host);
    sandbox.write("docker/config.json", config(&far, Registry::PASSWORD));
    run(&sandbox, &format!("pull oci://{far}/secure:prod -o out --ca-file ca.pem")).exits(0);
    let by_name = host.replace("127.0.0.1", "localhost");
    run(&sandbox, &format!("pull oci://{by_name}/secure:prod -o out --ca-file ca.pem"))
        .exits(2)
        .says("a current certificate for this name");
}

#[test]
fn the_first_source_that_is_configured_decides() {
    let (sandbox, registry) = published();
    let upstream = registry.host.clone();
    let guard = Server::start(move |request| {
        match request.header("authorization") == format!("Basic {}", basic("open:sesame")) {
            true => request.send_to(&upstream),
            false => Reply::status(401).header("www-authenticate", "Basic realm=\"bakery\""),
        }
    });
    let host = guard.host.as_str();
    write_helper(&sandbox, "right", r#"echo '{"Username": "baker", "Secret": "open:sesame"}'"#);
    write_helper(&sandbox, "empty", "echo credentials not found in native keychain; exit 1");
    write_helper(&sandbox, "broken", "echo open:sesame; echo open:sesame >&2; exit 3");
    write_helper(&sandbox, "odd", "echo open:sesame");
    let (right, wrong) = (json!({"auth": basic("open:sesame")}), json!({"auth": basic("sesame")}));
    for (config, failure) in [
        (json!({"auths": {host: right, "other": wrong}}), None),
        (json!({"auths": {format!("https://{host}/v2/"): right}, "credsStore": ""}), None),
        (json!({"auths": {host: {"username": "baker", "password": "open:sesame"}}}), None),
        (json!({"auths": {host: wrong}, "credsStore": "right"}), None),
        (json!({"credHelpers": {host: "right"}, "credsStore": "broken"}), None),
        (json!({"auths": {host: right}, "credHelpers": {"other": "broken"}}), None),
        (json!({"auths": {"127.0.0.1": right}}), Some("has no credentials")),
        (
            json!({"auths": {host: right}, "credsStore": "empty"}),
            Some("`docker-credential-empty` has no"),
        ),
        (json!({"credsStore": "broken"}), Some("failed with exit status: 3")),
        (json!({"credsStore": "odd"}), Some("did not print JSON")),
        (json!({"credsStore": "absent"}), Some("`docker-credential-absent` cannot be run")),
        (json!({"auths": {host: {"auth": "open:sesame"}}}), Some("in base64")),
        (
            json!({"auths": {host: "open:sesame"}}),
            Some("not a valid Docker configuration, at line"),
        ),
    ] {
        sandbox.write("docker/config.json", format!("\u{feff}{config:#}").replace('\n', "\r\n"));
        let pulled = run(&sandbox, &format!("pull oci://{host}/shop:dev -o out"));
        pulled.exits(if failure.is_some() { 2 } else { 0 }).says(failure.unwrap_or_default());
    }
    assert_eq!(sandbox.read("asked"), format!("get {host}\n").repeat(5));

    sandbox.write("docker/config.json", json!({"auths": {host: wrong}}).to_string());
    guard.requests();
    run(&sandbox, &format!("push oci://{host}/shop")).exits(2);
    assert_eq!(
        guard.requests().iter().filter(|one| !one.header("authorization").is_empty()).count(),
        1
    );
}

/// A token server, and a registry that takes each of its tokens for `uses` requests.
fn with_tokens(registry: &Server, uses: usize) -> (Server, Server) {
    let issued = Mutex::new(0);
    let tokens = Server::start(move |request| {
        let form = String::from_utf8_lossy(&request.body).into_owned();
        let is_known = request.header("authorization") == format!("Basic {}", basic("sesame"))
            || form.contains("grant_type=refresh_token&refresh_token=sesame&");
        let is_anonymous = request.header("authorization").is_empty() && form.is_empty();
        let asked = form + &request.path;
        if !(is_known || is_anonymous) || !asked.contains("service=bakery%2C+inc") {
            return Reply::status(401);
        }
        let may_push = is_known && asked.contains("scope=repository%3Ashop%3Apull%2Cpush");
        let mut issued = issued.lock().unwrap();
        *issued += 1;
        let token = format!("{}-sesame-{issued}", if may_push { "push" } else { "pull" });
        Reply::ok(
            json!({if request.method == "POST" { "access_token" } else { "token" }: token})
                .to_string(),
        )
    });
    let challenge = format!(r#"Bearer realm="http://{}/token",service="bakery, inc""#, tokens.host);
    let (upstream, seen) = (registry.host.clone(), Mutex::new(Vec::new()));
    let guard = Server::start(move |request| {
        let (token, mut seen) = (request.header("authorization").to_owned(), seen.lock().unwrap());
        let is_allowed = token.starts_with("Bearer push-")
            || token.starts_with("Bearer pull-") && ["GET", "HEAD"].contains(&&*request.method);
        let is_fresh = seen.iter().filter(|other| **other == token).count() < uses;
        seen.push(token);
        match is_allowed && is_fresh {
            true => request.send_to(&upstream),
            false => Reply::status(401).header("www-authenticate", &challenge),
        }
    });
    (tokens, guard)
}

#[test]
fn bearer_tokens_come_from_a_password_a_refresh_token_or_nothing() {
    let (sandbox, registry) = published();
    let (tokens, guard) = with_tokens(&registry, usize::MAX);
    let host = guard.host.as_str();
    run(&sandbox, &format!("pull oci://{host}/shop:dev -o out")).exits(0);
    let push =
        |release: usize| run(&sandbox, &format!("push oci://{host}/shop --also-tag {release}"));
    push(0).exits(2).says("cannot push to").says("has no credentials");

    write_helper(&sandbox, "token", r#"echo '{"Username": "<token>", "Secret": "sesame"}'"#);
    let configs = [
        (json!({"auths": {host: {"auth": basic("sesame")}}}), 1),
        (json!({"auths": {host: {"auth": basic(""), "identitytoken": "sesame"}}}), 1),
        (json!({"credsStore": "token"}), 1),
        (json!({"auths": {host: {"registrytoken": "push-sesame"}}}), 0),
    ];
    for (release, (config, logins)) in configs.into_iter().enumerate() {
        tokens.requests();
        sandbox.write("docker/config.json", config.to_string());
        push(release).exits(0).says("2 tags moved");
        assert_eq!(tokens.requests().len(), logins);
    }
    assert!(guard.requests().iter().all(|one| !one.header("authorization").starts_with("Basic")));
    sandbox.write(
        "docker/config.json",
        json!({"auths": {host: {"auth": basic("old sesame")}}}).to_string(),
    );
    push(9).exits(2).says(&format!("`{}` answered 401", tokens.host)).says("renew them");
}

#[test]
fn a_token_that_expires_midway_is_renewed() {
    let (sandbox, registry) = (shop(), Server::registry());
    let (tokens, guard) = with_tokens(&registry, 3);
    sandbox.write(
        "docker/config.json",
        json!({"auths": {&guard.host: {"auth": basic("sesame")}}}).to_string(),
    );
    run(&sandbox, &format!("push oci://{}/shop", guard.host)).exits(0).says("2 tags moved");
    assert!(tokens.requests().len() > 2);
}

#[test]
fn credentials_stay_with_the_registry() {
    let (sandbox, registry) = (shop(), Server::registry());
    let (upstream, wants_login) = (registry.host.clone(), std::sync::Arc::new(Mutex::new(false)));
    let asks = wants_login.clone();
    let storage = Server::start(move |request| match *asks.lock().unwrap() {
        true => Reply::status(401).header("www-authenticate", "Basic realm=\"storage\""),
        false => request.send_to(&upstream),
    });
    let (upstream, elsewhere) = (registry.host.clone(), format!("http://{}", storage.host));
    let guard = Server::start(move |request| match request.method.as_str() {
        _ if request.header("authorization").is_empty() => {
            Reply::status(401).header("www-authenticate", "Basic realm=\"bakery\"")
        }
        "POST" => Reply::status(202)
            .header("location", format!("{elsewhere}{}one?key=sesame", request.path)),
        "GET" | "HEAD" if request.path.contains("/blobs/") => {
            Reply::status(307).header("location", format!("{elsewhere}{}?key=sesame", request.path))
        }
        _ => request.send_to(&upstream),
    });
    sandbox.write(
        "docker/config.json",
        json!({"auths": {&guard.host: {"auth": basic("sesame")}}}).to_string(),
    );
    run(&sandbox, &format!("push oci://{}/shop", guard.host)).exits(0);
    let pull = || run(&sandbox, &format!("pull oci://{}/shop:dev -o out", guard.host));
    pull().exits(0);
    *wants_login.lock().unwrap() = true;
    pull().exits(2).says(&format!("`{}` answered 401", storage.host));
    let seen = storage.requests();
    assert!(["GET", "PUT"].iter().all(|method| seen.iter().any(|one| one.method == *method)));
    assert!(
        seen.iter()
            .all(|one| one.header("authorization").is_empty() && one.header("referer").is_empty())
    );
}

#[test]
fn a_password_does_not_leave_the_machine_without_tls() {
    let (sandbox, tokens) = (shop(), Server::start(|_| Reply::status(500)));
    let challenge = format!("Bearer realm=\"http://{}/token\"", not_loopback(&tokens.host));
    let guard = Server::start(move |_| Reply::status(401).header("www-authenticate", &challenge));
    sandbox.write(
        "docker/config.json",
        json!({"auths": {&guard.host: {"auth": basic("sesame")}}}).to_string(),
    );
    run(&sandbox, &format!("push oci://{}/shop", guard.host)).exits(2).says("without TLS");
    assert!(tokens.requests().is_empty());
}
