//! What `push` sends, what it spares, and what it refuses.

use serde_json::json;

use super::*;
use crate::harness::{Fault, Registry};

fn writes(server: &Server) -> Vec<Request> {
    server.requests().into_iter().filter(|one| !["GET", "HEAD"].contains(&&*one.method)).collect()
}

#[test]
#[ignore = "needs docker-registry"]
fn only_what_changed_is_sent_and_the_tags_move_last() {
    let registry = Registry::open();
    let (sandbox, proxy) = (shop(), Server::proxy(&registry.host, |_| Fault::None));
    let push =
        |flags: &str| sandbox.run(&format!("push oci://{}/sparing {flags}", proxy.host)).exits(0);
    let planned = push("--dry-run --revision 1");
    assert!(proxy.requests().is_empty());
    let first = push("--revision 1").says("Pushed 2 environments: 2 tags moved");
    assert_eq!(first.stdout, planned.stdout);
    let sent = writes(&proxy);
    // A layer and a config for each, and the empty blob that their records share.
    assert_eq!(sent.iter().filter(|one| one.is("PUT", "/blobs/")).count(), 5);
    assert!(
        sent[sent.len() - 2..]
            .iter()
            .all(|one| one.path.ends_with("/dev") || one.path.ends_with("/prod"))
    );
    for name in ["dev", "prod"] {
        assert_eq!(tagged(&registry.host, "sparing", name), Some(digest_in(&first, name)));
    }

    push("--revision 1").says("0 tags moved");
    assert_eq!(writes(&proxy).len(), 0);

    serve_in(&sandbox, "dev", "kale");
    let second = push("").says("1 tag moved");
    assert_ne!(digest_in(&second, "dev"), digest_in(&first, "dev"));
    assert_eq!(digest_in(&second, "prod"), digest_in(&first, "prod"));
    assert_eq!(
        writes(&proxy).iter().map(|one| &*one.method).collect::<Vec<_>>(),
        ["POST", "PUT", "POST", "PUT", "PUT"]
    );
}

#[test]
fn a_new_commit_is_attached_and_uploads_no_content() {
    let (sandbox, registry) = (shop(), Server::registry());
    tool(&sandbox, "git init -q");
    tool(&sandbox, "git remote add origin https://ci:hunter2@code.example/bakery/shop.git");
    tool(&sandbox, "git add -A");
    let push = || {
        let mut command = sandbox.command(&format!("push oci://{}/shop -e dev", registry.host));
        digest_in(&Run::of(command.env("PATH", std::env::var("PATH").unwrap())).exits(0), "dev")
    };
    let commit = || {
        tool(
            &sandbox,
            "git -c user.name=test -c user.email=test@bakery.example commit --allow-empty -qm next",
        );
        tool(&sandbox, "git rev-parse HEAD").stdout.trim().to_owned()
    };
    let record = |revision: &str| {
        json!({"org.opencontainers.image.revision": revision,
            "org.opencontainers.image.source": "https://code.example/bakery/shop.git"})
    };
    commit();
    let digest = push();
    registry.requests();
    let second = commit();
    assert_eq!(push(), digest);
    let [attached] = &writes(&registry)[..] else { panic!("more than the record was written") };
    assert_eq!(parse(&attached.body)["annotations"], record(&second));
    assert_eq!(parse(&attached.body)["subject"]["digest"], digest);

    sandbox.write("dev.yaml", objects("leek") + "# edited\n");
    push();
    assert_eq!(
        parse(&writes(&registry)[0].body)["annotations"],
        record(&format!("{second}-dirty"))
    );
}

#[test]
fn the_list_of_commits_under_a_tag_keeps_the_first_the_latest_and_all_else() {
    let (sandbox, registry) = published();
    let upstream = registry.host.clone();
    let without_api = Server::start(move |request| {
        let mut reply = request.send_to(&upstream);
        reply.headers.remove("oci-subject");
        if request.path.contains("/referrers/") { Reply::status(404) } else { reply }
    });
    let path = format!(
        "shop/manifests/{}",
        tagged(&registry.host, "shop", "dev").unwrap().replace(':', "-")
    );
    let entry = |at: usize| {
        let kind = if at == 1 { "text/plain" } else { "application/vnd.drench.source.v1" };
        json!({"digest": format!("sha256:{}", hex(at.to_string())), "artifactType": kind})
    };
    let mut entries: Vec<Value> = (0..=100).map(entry).collect();
    call(&registry.host, "PUT", &path, json!({"manifests": entries}).to_string().as_bytes());
    sandbox.run(&format!("push oci://{}/shop -e dev --revision new", without_api.host)).exits(0);
    let mut listed = get(&registry.host, &path)["manifests"].as_array().unwrap().clone();
    assert_eq!(listed.pop().unwrap()["annotations"]["org.opencontainers.image.revision"], "new");
    entries.remove(2);
    assert_eq!(listed, entries);
}

#[test]
fn a_release_tag_keeps_what_to_roll_back_to() {
    let sandbox = shop();
    let old = sandbox.snapshot("rendered/prod");
    let first = sandbox.run("push oci-layout://store --also-tag v1 --format json").exits(0);
    assert_eq!(
        parse(first.stdout.as_bytes())["environments"][1]["tags"],
        json!(["prod-v1", "prod"])
    );
    serve_in(&sandbox, "prod", "kale");
    sandbox.run("push oci-layout://store --also-tag v2").exits(0).says("3 tags moved");
    sandbox.run("pull oci-layout://store:prod -o now").exits(0);
    assert_eq!(sandbox.snapshot("now"), sandbox.snapshot("rendered/prod"));

    let pulled = sandbox.run("pull oci-layout://store:prod-v1 -o old").exits(0);
    assert_eq!(sandbox.run("push oci-layout://store --from old").exits(0).stdout, pulled.stdout);
    sandbox.run("pull oci-layout://store:prod -o now").exits(0);
    assert_eq!(sandbox.snapshot("now"), old);
    sandbox.run("push oci-layout://store:chosen -e dev").exits(0);
    sandbox
        .run("pull oci-layout://store:chosen -o now")
        .exits(0)
        .prints("dev oci-layout://store@sha256:");
}

#[test]
fn a_tree_that_differs_from_its_index_is_refused_before_any_request() {
    const INDEX: &str = "rendered/dev/drench.index";
    let edit = |path: &'static str, change: fn(String) -> String| {
        move |sandbox: &Sandbox| sandbox.write(path, change(sandbox.read(path)))
    };
    type Damage<'a> = &'a dyn Fn(&Sandbox);
    let cases: [(Damage, &str); 13] = [
        (&edit(MENU, |text| text.replace("leek", "kale")), "does not have the listed hash"),
        (&edit(MENU, |text| text.replace('\n', "\r\n")), "CRLF"),
        (&edit(INDEX, |text| text.replace('\n', "\r\n")), "CRLF"),
        (&edit(INDEX, |text| format!("\u{feff}{text}")), "byte order mark"),
        (&edit(INDEX, |text| text.replace("...", "")), "is damaged at line"),
        (&edit(INDEX, |text| text.replace("format: 1", "format: 2")), "upgrade drench"),
        (
            &edit(INDEX, |text| text.replace("environment: dev", "environment: prod")),
            "is the tree of `prod`",
        ),
        (
            &edit(INDEX, |text| text.replace("\nmanifests:", "\npartial: true\nmanifests:")),
            "only some manifests",
        ),
        (&|sandbox| std::fs::remove_file(sandbox.path(MENU)).unwrap(), "is missing"),
        (&|sandbox| std::fs::remove_file(sandbox.path(INDEX)).unwrap(), "`drench render`"),
        (&|sandbox| sandbox.write("rendered/dev/extra.yml", ""), "`extra.yml` is not in the index"),
        (&|sandbox| sandbox.write("rendered/dev/drench.journal", ""), "was interrupted"),
        (&|sandbox| sandbox.symlink("rendered/dev/link", "../prod"), "is a link"),
    ];
    let registry = Server::registry();
    for (damage, message) in cases {
        let sandbox = shop();
        damage(&sandbox);
        let run = sandbox.run(&format!("push oci://{}/shop", registry.host)).exits(2).says(message);
        assert_eq!(run.stdout, "");
    }
    assert!(registry.requests().is_empty());
}

#[test]
fn placeholders_and_resolved_secrets_are_never_pushed() {
    let sandbox = Sandbox::new();
    for (extra, message) in
        [("  placeholders: [PIN]\n", "encrypted `PIN`"), ("  sensitive: true\n", "secret values")]
    {
        write_environment(&sandbox, "dev", &[("web/shop/a.yaml", "a: 1\n")], extra);
        for flags in ["", "--dry-run"] {
            sandbox
                .run(&format!("push oci-layout://store --from dev {flags}"))
                .exits(2)
                .says(message);
        }
    }
    assert!(!sandbox.path("store").exists());
}

#[test]
fn slips_in_references_and_tags_are_named() {
    let (sandbox, registry) = (shop(), Server::registry());
    sandbox.write(
        "drench.yaml",
        sandbox.read("drench.yaml").replace("dev: {}", "dev: {}, prod-eu: {}"),
    );
    serve_in(&sandbox, "prod-eu", "leek");
    for (arguments, message) in [
        ("HOST/shop", "must start with `oci://`"),
        ("oci://HOST", "needs both a registry and a repository"),
        ("oci://HOST/Shop", "lower-case"),
        ("oci://HOST/shop/../other", "not a valid name"),
        ("oci://baker:hunter2@HOST/shop", "cannot hold a user name"),
        ("oci://HOST/shop@sha256:00", "64 lower-case hex digits"),
        ("oci://HOST/shop:one", "one tag cannot name 3 environments"),
        ("oci://HOST/shop --also-tag 1.0+2", "`dev-1.0+2` cannot be a tag"),
        ("oci://HOST/shop --also-tag ''", "is empty"),
        ("oci://HOST/shop -e prod --also-tag eu", "the tag of the environment `prod-eu`"),
        ("oci://HOST/shop:prod -e dev", "`dev` under the tag of the environment `prod`"),
        ("oci://HOST/shop -e prd", "did you mean `prod`?"),
        ("oci://HOST/shop --from rendered", "such as `rendered/dev`"),
        ("oci://HOST/shop --from rendered/dev rendered/dev", "would be written twice"),
        ("oci-layout://rendered", "is no OCI layout"),
    ] {
        let run = sandbox.run(&format!("push {}", arguments.replace("HOST", &registry.host)));
        assert!(!run.exits(2).says(message).stderr.contains("hunter2"));
    }
    assert!(registry.requests().is_empty());
}
