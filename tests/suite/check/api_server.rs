//! `check` against the verdicts of a real API server, on the cases in `fixtures/api-server`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::findings;
use crate::harness::{Sandbox, repository};

const VERDICTS: &str = "golden/api-server/verdicts.txt";

/// An object, and the line of `changes.txt` that made it.
struct Trial {
    line: String,
    object: Value,
}

fn objects(file: &str) -> Vec<Value> {
    let manifest = drench::Manifest::from_path(repository("fixtures/api-server").join(file));
    manifest.unwrap().resources().iter().map(|object| object.to_typed().unwrap()).collect()
}

/// Each object as it is, then each change.
fn trials() -> Vec<Trial> {
    let valid = objects("objects.yaml");
    let changes = fs::read_to_string(repository("fixtures/api-server/changes.txt")).unwrap();
    let changed = |line: &str| {
        let parts: Vec<&str> = line.trim_start_matches("! ").splitn(3, ' ').collect();
        let mut object = valid.iter().find(|one| one["kind"] == parts[0]).expect(line).clone();
        let pointer =
            parts[1].replace("~C", "~T/containers/0").replace("~T", "/spec/template/spec");
        let (outer, key) = pointer.rsplit_once('/').unwrap();
        match (object.pointer_mut(outer).expect(line), value(parts[2])) {
            (Value::Object(map), None) => assert!(map.remove(key).is_some(), "{line}"),
            (Value::Array(items), Some(value)) => items.insert(key.parse().unwrap(), value),
            (map, value) => map[key.replace("~1", "/")] = value.expect(line),
        }
        Trial { line: line.to_owned(), object }
    };
    let lines = changes.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let unchanged =
        |one: &Value| Trial { line: one["kind"].as_str().unwrap().into(), object: one.clone() };
    valid.iter().map(unchanged).chain(lines.map(changed)).collect()
}

fn value(text: &str) -> Option<Value> {
    let value: Value = (text != "-").then(|| serde_json::from_str(text).expect(text))?;
    let repeated = |text: &str| {
        let (count, unit) = text.split_once('*')?;
        Some(unit.repeat(count.parse().ok()?).into())
    };
    value.as_str().and_then(repeated).or(Some(value))
}

fn verdict(is_accepted: bool, trial: &Trial) -> String {
    format!("{} {}\n", if is_accepted { "accepted" } else { "refused " }, trial.line)
}

#[track_caller]
fn assert_recorded(verdicts: &str) {
    let recorded = fs::read_to_string(repository(VERDICTS)).unwrap();
    let recorded_lines: BTreeSet<&str> = recorded.lines().collect();
    let odd: Vec<&str> = verdicts.lines().filter(|line| !recorded_lines.contains(line)).collect();
    assert!(verdicts == recorded, "{VERDICTS} differs; it lacks:\n{}", odd.join("\n"));
}

#[test]
fn check_agrees_with_the_recorded_verdicts() {
    let (trials, sandbox) = (trials(), Sandbox::new());
    let mut environments = json!({});
    for (at, trial) in trials.iter().enumerate() {
        sandbox.write(&format!("case{at}.json"), trial.object.to_string());
        environments[format!("case{at}")] = json!({});
    }
    sandbox.write("crd.json", objects("crd.yaml")[0].to_string());
    let spec = json!({
        "crds": ["crd.json"],
        "environments": environments,
        "manifests": [{"name": "case", "type": "yaml", "path": "{{ env }}.json"}],
        "secrets": {"allowPlaintext": ["*/*"]},
    });
    let file = json!({"apiVersion": "drench/v1", "kind": "Project", "metadata": {"name": "cases"}, "spec": spec});
    sandbox.write("drench.yaml", file.to_string());

    let mut refused = BTreeSet::new();
    for error in findings(&sandbox, "").iter().filter(|one| one["severity"] == "error") {
        assert!(error["rule"] == "api" || error["rule"] == "schema", "{error}");
        let names = error["environments"].as_array().unwrap();
        refused.extend(names.iter().map(|name| name.as_str().unwrap().to_owned()));
    }
    let expected_of_server = |(at, trial): (usize, &Trial)| {
        let (passes, is_unseen) =
            (!refused.contains(&format!("case{at}")), trial.line.starts_with('!'));
        assert!(passes || !is_unseen, "drench now sees this: {}", trial.line);
        verdict(passes && !is_unseen, trial)
    };
    assert_recorded(&trials.iter().enumerate().map(expected_of_server).collect::<String>());
}

/// `RECORD_VERDICTS=1 scripts/test api_server` rewrites the record.
#[test]
#[ignore = "needs cluster"]
fn the_server_still_gives_the_recorded_verdicts() {
    let server = Server::start();
    server.create(
        "/api/v1/namespaces/default/serviceaccounts",
        &json!({"metadata": {"name": "default"}}),
    );
    server
        .create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &objects("crd.yaml")[0]);
    let is_served = || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        server.collection("bakery.example/v1", "Oven").is_some()
    };
    assert!((0..600).any(|_| is_served()), "the CRD was not established");

    let verdicts: String =
        trials().iter().map(|one| verdict(server.accepts(&one.object), one)).collect();
    if std::env::var_os("RECORD_VERDICTS").is_some() {
        fs::write(repository(VERDICTS), &verdicts).unwrap();
    }
    assert_recorded(&verdicts);
}

/// Reached through `kubectl proxy`, since kubectl's own commands mend or refuse some bad objects.
struct Server {
    cluster: Child,
    socket: PathBuf,
    _dir: Sandbox,
}

impl Server {
    fn start() -> Self {
        let dir = Sandbox::new();
        let socket = dir.path("proxy");
        let mut cluster = Command::new(repository("scripts/with-cluster"))
            .args(["sh", "-c", r#"kubectl proxy --unix-socket "$0" & cat; kill $!"#])
            .arg(&socket)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut greeting = String::new();
        BufReader::new(cluster.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        let server = Self { cluster, socket, _dir: dir };
        assert!(greeting.starts_with("Starting to serve"), "the cluster did not start");
        server
    }

    /// HTTP/1.0, so that the answer is not in chunks.
    fn send(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        let kind = if method == "PATCH" { "apply-patch+yaml" } else { "json" };
        let head = format!(
            "Host: localhost\r\nContent-Type: application/{kind}\r\nContent-Length: {}",
            body.len()
        );
        let mut stream = UnixStream::connect(&self.socket).unwrap();
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn create(&self, collection: &str, object: &Value) {
        let (status, answer) = self.send("POST", collection, &object.to_string());
        assert_eq!(status, 201, "{answer}");
    }

    fn collection(&self, api_version: &str, kind: &str) -> Option<String> {
        let root =
            format!("/api{}/{api_version}", if api_version.contains('/') { "s" } else { "" });
        let listed: Value = serde_json::from_str(&self.send("GET", &root, "").1).ok()?;
        let resource = listed["resources"].as_array()?.iter().find(|one| one["kind"] == kind)?;
        let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
        Some(format!("{root}{scope}/{}", resource["name"].as_str()?))
    }

    /// In a strict dry run, both as a server-side apply and as a plain create.
    fn accepts(&self, object: &Value) -> bool {
        const STRICT: &str = "dryRun=All&fieldValidation=Strict&fieldManager=test";
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap();
        let Some(collection) = self.collection(text("/apiVersion"), text("/kind")) else {
            return false;
        };
        let requests =
            [("PATCH", format!("{collection}/{}", text("/metadata/name"))), ("POST", collection)];
        requests.iter().all(|(method, path)| {
            let (status, answer) =
                self.send(method, &format!("{path}?{STRICT}"), &object.to_string());
            assert!(matches!(status, 201 | 400 | 422 | 500), "{status} {answer}");
            status == 201
        })
    }
}

impl Drop for Server {
    /// Waiting closes its standard input, which ends it.
    fn drop(&mut self) {
        let _ = self.cluster.wait();
    }
}
