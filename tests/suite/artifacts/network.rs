//! Plain HTTP, proxies, redirects, time-outs and retries.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use super::*;
use crate::harness::Registry;

fn pull(sandbox: &Sandbox, host: &str, flags: &str) -> Run {
    sandbox.run(&format!("pull oci://{host}/shop:dev -o out {flags}"))
}

#[test]
fn plain_http_needs_its_flag_except_on_loopback() {
    let (sandbox, registry) = published();
    let far = not_loopback(&registry.host);
    pull(&sandbox, &far, "").exits(2).says("does not speak TLS").says("`--plain-http`");
    assert!(registry.requests().is_empty());
    pull(&sandbox, &far, "--plain-http").exits(0);
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let (sandbox, registry) = published();
    let (upstream, far) = (registry.host.clone(), not_loopback(&registry.host));
    let proxy = Server::start(move |request| {
        let path = request.path[request.path.find("/v2/").unwrap()..].to_owned();
        Request { path, ..request.clone() }.send_to(&upstream)
    });
    for (host, exempt, is_used) in [
        (&far, "", true),
        (&far, "0.0.0.0", false),
        (&far, &format!("*.example, {far}"), false),
        (&far, "0.0.0.0:1", true),
        (&registry.host, "", false),
    ] {
        let mut command =
            sandbox.command(&format!("pull oci://{host}/shop:dev -o out --plain-http"));
        Run::of(
            command.env("HTTP_PROXY", format!("http://{}", proxy.host)).env("NO_PROXY", exempt),
        )
        .exits(0);
        assert_eq!(!proxy.requests().is_empty(), is_used);
    }
}

#[test]
#[ignore = "needs docker-registry, openssl"]
fn tls_goes_through_a_proxys_tunnel() {
    let registry = Registry::secure();
    let (sandbox, far) = (shop(), not_loopback(&registry.host));
    registry.trust(&sandbox);
    sandbox.write(
        "docker/config.json",
        sandbox.read("docker/config.json").replace(&registry.host, &far),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (proxy, (sender, heads)) = (listener.local_addr().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            sender
                .send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
                .unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(&registry.host).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                std::thread::spawn(move || {
                    (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write))
                });
            }
        }
    });
    let mut push = sandbox.command(&format!("push oci://{far}/tunnel -e dev --ca-file ca.pem"));
    Run::of(push.env("DOCKER_CONFIG", "docker").env("https_proxy", format!("http://a:b@{proxy}")))
        .exits(0);
    let head = heads.try_recv().unwrap();
    assert!(head.starts_with(&format!("CONNECT {far} ")) && head.contains("Basic YTpi"), "{head}");
}

#[test]
fn retry_after_is_honoured_as_seconds_and_as_a_date() {
    let (sandbox, registry) = published();
    let limited = |header: fn(SystemTime) -> String| {
        let (upstream, opens) = (registry.host.clone(), std::sync::OnceLock::new());
        Server::start(move |request| {
            if !request.is("GET", "/manifests/") {
                return request.send_to(&upstream);
            }
            let now = SystemTime::now();
            match now < *opens.get_or_init(|| now + Duration::from_secs(1)) {
                true => Reply::status(429).header("retry-after", header(now)),
                false => request.send_to(&upstream),
            }
        })
    };
    // One retry is enough only if it waits as it was told.
    for header in [|_| "1".to_owned(), |now| httpdate::fmt_http_date(now + Duration::from_secs(2))]
    {
        pull(&sandbox, &limited(header).host, "--http-retries 1").exits(0).says("answered 429");
    }
    let server = limited(|_| "3600".to_owned());
    pull(&sandbox, &server.host, "").exits(2).says("asks for a wait of 3600 s");
    assert_eq!(server.requests().iter().filter(|one| one.is("GET", "/manifests/")).count(), 1);
}

#[test]
fn only_what_may_pass_is_retried() {
    let sandbox = Sandbox::new();
    for (status, attempts) in [(503, 3), (403, 1), (501, 1)] {
        let body = r#"{"errors": [{"code": "CLOSED", "message": "back at \u001b[31mnoon"}]}"#;
        let server = Server::start(move |_| Reply { status, ..Reply::ok(body) });
        let run = pull(&sandbox, &server.host, "--http-retries 2").exits(2).says(&server.host);
        assert!(!run.says("it says: CLOSED back at").stderr.contains('\x1b'));
        assert_eq!(
            server.requests().iter().filter(|one| one.is("GET", "/manifests/")).count(),
            attempts
        );
    }
}

#[test]
fn silence_times_out_and_is_retried() {
    let (sandbox, registry) = published();
    let (upstream, count) = (registry.host.clone(), AtomicUsize::new(0));
    let server = Server::start(move |request| {
        if request.is("GET", "/blobs/") && count.fetch_add(1, Ordering::SeqCst) == 0 {
            std::thread::sleep(Duration::from_secs(600));
        }
        request.send_to(&upstream)
    });
    pull(&sandbox, &server.host, "--http-timeout 1").exits(0).says("did not answer within 1 s");
}

#[test]
fn endless_redirects_and_odd_answers_are_cut_off() {
    let sandbox = Sandbox::new();
    type Answer = fn(&Request) -> Reply;
    let answers: [(Answer, &str); 3] = [
        (
            |request| Reply::status(302).header("location", &request.path),
            "redirects more than 10 times",
        ),
        (|_| Reply::ok("").header("content-length", 5 << 20), "larger than the limit of 4 MiB"),
        (|_| Reply::ok("<html>"), "not the manifest of one artifact"),
    ];
    for (answer, message) in answers {
        let server =
            Server::start(
                move |request| if request.path == "/v2/" { Reply::ok("") } else { answer(request) },
            );
        pull(&sandbox, &server.host, "").exits(2).says(message);
    }
}

#[test]
fn a_write_that_is_redirected_to_a_page_is_no_success() {
    let (sandbox, registry) = (shop(), Server::registry());
    let upstream = registry.host.clone();
    let server = Server::start(move |request| match request.is("PUT", "/manifests/") {
        true => Reply::status(302).header("location", "/v2/"),
        false => request.send_to(&upstream),
    });
    let run = sandbox.run(&format!("push oci://{}/shop", server.host));
    run.exits(2).says("answered 302").says("not moved: `dev`, `prod`");
}

#[test]
#[ignore = "needs script"]
fn progress_is_shown_on_a_terminal_only() {
    let sandbox = shop();
    let push = |on_terminal: bool| {
        let (registry, count) = (Server::registry(), AtomicUsize::new(0));
        let slow = Server::start(move |request| {
            match request.is("PUT", "/manifests/") && count.fetch_add(1, Ordering::SeqCst) == 0 {
                true => Reply::status(429).header("retry-after", 1),
                false => request.send_to(&registry.host),
            }
        });
        let arguments = format!("push oci://{}/shop", slow.host);
        if !on_terminal {
            return sandbox.run(&arguments).exits(0).stderr;
        }
        let mut script = sandbox.program("script", "--quiet --return typescript --command");
        script.arg(format!("\"$DRENCH\" {arguments}")).env("DRENCH", env!("CARGO_BIN_EXE_drench"));
        Run::of(script.env("TERM", "xterm")).exits(0).stdout
    };
    let shown = push(true);
    assert!(shown.contains("Uploading and tagging") && shown.contains("3/4"), "{shown}");
    assert!(!push(false).contains("Uploading"));
}
