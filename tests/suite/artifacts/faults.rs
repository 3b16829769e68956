//! Through a proxy that breaks things, each tag and directory ends up old or complete.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::signatures::{signing, write_keys};
use super::*;
use crate::harness::{Fault, Registry};

const FAULTS: [Fault; 7] = [
    Fault::Cut,
    Fault::CutAnswer,
    Fault::CutBody,
    Fault::Status(429),
    Fault::Status(500),
    Fault::FlipRequest,
    Fault::FlipAnswer,
];

/// Gives `fault` to the first `times` requests that fit.
fn breaking(
    upstream: &str,
    fits: (&'static str, &'static str),
    fault: Fault,
    times: usize,
) -> Server {
    let count = AtomicUsize::new(0);
    Server::proxy(upstream, move |request| {
        let fits = request.is(fits.0, fits.1) && count.fetch_add(1, Ordering::SeqCst) < times;
        if fits { fault } else { Fault::None }
    })
}

/// Each fault waits out its own back-offs.
fn for_each_fault(test: impl Fn(usize, Fault) + Sync) {
    let test = &test;
    std::thread::scope(|scope| {
        FAULTS
            .into_iter()
            .enumerate()
            .for_each(|(at, fault)| drop(scope.spawn(move || test(at, fault))));
    });
}

#[test]
#[ignore = "needs docker-registry"]
fn a_fault_in_every_kind_of_request_is_outlasted() {
    let registry = Registry::open();
    for_each_fault(|at, fault| {
        let sandbox = shop();
        write_keys(&sandbox, "ours");
        let seen = std::sync::Mutex::new(std::collections::BTreeSet::new());
        let proxy = Server::proxy(&registry.host, move |request| {
            let marks = [
                "/uploads/",
                "/blobs/",
                "/referrers/",
                "/manifests/sha256:",
                "/manifests/sha256-",
                "/dev",
            ];
            let kind =
                (request.method.clone(), marks.iter().position(|mark| request.path.contains(mark)));
            if seen.lock().unwrap().insert(kind) { fault } else { Fault::None }
        });
        let repository = format!("oci://{}/outlast{at}", proxy.host);
        let pushed =
            signing(&sandbox, &format!("push {repository} -e dev --sign-key ours.key")).exits(0);
        assert_eq!(
            tagged(&registry.host, &format!("outlast{at}"), "dev"),
            Some(digest_in(&pushed, "dev"))
        );
        let pulled =
            sandbox.run(&format!("pull {repository}:dev -o out --verify-key ours.pub")).exits(0);
        assert!(
            (pushed.stderr + &pulled.stderr).contains("trying again"),
            "{fault:?} had no effect"
        );
        assert_eq!(sandbox.snapshot("out"), sandbox.snapshot("rendered/dev"));
    });
}

#[test]
#[ignore = "needs docker-registry"]
fn a_lasting_fault_leaves_tags_and_directories_as_they_were() {
    let registry = Registry::open();
    let (sandbox, host) = (shop(), &registry.host);
    let old = sandbox.run(&format!("push oci://{host}/lasting")).exits(0);
    sandbox.run(&format!("pull oci://{host}/lasting:dev -o out")).exits(0);
    let old_files = sandbox.snapshot("out");
    serve_in(&sandbox, "dev", "kale");
    serve_in(&sandbox, "prod", "kale");
    for fault in FAULTS {
        let through = |fits, arguments: &str| {
            let proxy = breaking(host, fits, fault, usize::MAX);
            let arguments =
                arguments.replace("REPOSITORY", &format!("oci://{}/lasting", proxy.host));
            let run =
                sandbox.run(&format!("{arguments} --http-retries 0")).exits(2).says(&proxy.host);
            assert!(run.stdout.is_empty() && run.stderr.contains("help: "), "{run}");
            run
        };
        // An upload's answer has no body to damage, and a download's request has none.
        if !matches!(fault, Fault::CutBody | Fault::FlipAnswer | Fault::CutAnswer) {
            through(("PUT", "/uploads/"), "push REPOSITORY").says("no tag was moved");
        }
        if fault != Fault::FlipRequest {
            through(("GET", "/manifests/"), "pull REPOSITORY:prod -o out");
            through(("GET", "/blobs/"), "pull REPOSITORY:prod -o out");
            through(("GET", "/blobs/"), "diff --base REPOSITORY");
        }
        assert_eq!(sandbox.snapshot("out"), old_files);
        for name in ["dev", "prod"] {
            assert_eq!(tagged(host, "lasting", name), Some(digest_in(&old, name)));
        }
    }
}

#[test]
#[ignore = "needs docker-registry"]
fn a_failure_among_the_tags_says_which_moved() {
    let registry = Registry::open();
    let (sandbox, host) = (shop(), &registry.host);
    let old = digest_in(&sandbox.run(&format!("push oci://{host}/partly")).exits(0), "prod");
    let push = |proxy: &Server, flags: &str| {
        sandbox.run(&format!("push oci://{}/partly --http-retries 0 {flags}", proxy.host))
    };
    let new = |name| digest_in(&sandbox.run("push oci-layout://none --dry-run").exits(0), name);
    let at_the_tag = |fault| breaking(host, ("PUT", "/manifests/prod"), fault, usize::MAX);
    serve_in(&sandbox, "dev", "kale");
    serve_in(&sandbox, "prod", "kale");

    push(&at_the_tag(Fault::Status(500)), "")
        .exits(2)
        .says("note: moved: `dev`\n")
        .says("not moved: `prod`\n");
    assert_eq!(tagged(host, "partly", "dev"), Some(new("dev")));
    assert_eq!(tagged(host, "partly", "prod"), Some(old.clone()));

    // The registry takes a damaged manifest under a tag, so the old one has to be put back.
    let damages_the_new = Server::proxy(host, {
        let wanted = new("prod");
        move |request| {
            if wanted.ends_with(&hex(&request.body)) { Fault::FlipRequest } else { Fault::None }
        }
    });
    push(&damages_the_new, "").exits(2).says("stored other bytes").says("not moved: `prod`\n");
    assert_eq!(tagged(host, "partly", "prod"), Some(old));

    let is_down = std::sync::atomic::AtomicBool::new(false);
    let goes_down = Server::proxy(host, move |request| {
        let was_down = is_down.fetch_or(request.is("PUT", "/manifests/"), Ordering::SeqCst);
        if was_down || request.is("PUT", "/manifests/") { Fault::Cut } else { Fault::None }
    });
    push(&goes_down, "").exits(2).says("did not say which: `prod`").says("current already: `dev`");

    push(&at_the_tag(Fault::CutAnswer), "").exits(0).says("1 tag moved");
    assert_eq!(tagged(host, "partly", "prod"), Some(new("prod")));
}

#[test]
fn no_tag_moves_before_its_artifact_is_signed() {
    let (sandbox, registry) = (shop(), Server::registry());
    write_keys(&sandbox, "ours");
    let proxy = breaking(&registry.host, ("PUT", ".sig"), Fault::Status(403), 1);
    signing(&sandbox, &format!("push oci://{}/shop --sign-key ours.key", proxy.host))
        .exits(2)
        .says("no tag was moved");
    assert_eq!(["dev", "prod"].map(|tag| tagged(&registry.host, "shop", tag)), [None, None]);
}
