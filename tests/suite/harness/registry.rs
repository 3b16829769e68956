//! Registries on loopback: the real docker-registry, and a small one in memory.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Reply, Request, Run, Sandbox, Server};

/// One for all tests, so each uses a repository of its own.
pub struct Registry {
    /// `127.0.0.1:PORT`.
    pub host: String,
    files: Sandbox,
    /// Its input closes when the tests end, however they end, and then it stops the server.
    _keeper: Child,
}

const KEEPER: &str = r#"docker-registry serve config.yaml >log 2>&1 &
read -r _; kill $!; wait; rm -rf "$1""#;

impl Registry {
    pub const USER: &str = "baker";
    pub const PASSWORD: &str = "open:sesame";

    /// Plain HTTP, for anyone.
    pub fn open() -> &'static Self {
        static SHARED: OnceLock<Registry> = OnceLock::new();
        SHARED.get_or_init(|| Self::start(Sandbox::new(), "http: {addr: '127.0.0.1:0'}"))
    }

    /// TLS from an authority of its own, and a password.
    pub fn secure() -> &'static Self {
        static SHARED: OnceLock<Registry> = OnceLock::new();
        let start = || {
            let files = Sandbox::new();
            let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
            for rest in [
                "-subj /CN=authority -keyout ca.key -out ca.pem",
                "-subj /CN=registry -keyout tls.key -out tls.pem -CA ca.pem -CAkey ca.key \
                 -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,IP:0.0.0.0",
            ] {
                Run::of(&mut files.program("openssl", &format!("{make} {rest}"))).exits(0);
            }
            let hash = bcrypt::hash_with_salt(Self::PASSWORD, 4, [7; 16]).unwrap();
            files.write("htpasswd", format!("{}:{hash}\n", Self::USER));
            let settings = "http: {addr: '127.0.0.1:0', tls: {certificate: tls.pem, key: tls.key}}\n\
                auth: {htpasswd: {realm: bakery, path: htpasswd}}";
            Self::start(files, settings)
        };
        SHARED.get_or_init(start)
    }

    fn start(files: Sandbox, settings: &str) -> Self {
        Run::of(&mut files.program("docker-registry", "--version")).exits(0);
        let storage = format!("{{filesystem: {{rootdirectory: {:?}}}}}", files.path("data"));
        files.write("config.yaml", format!("version: 0.1\nstorage: {storage}\n{settings}\n"));
        files.write("log", "");
        let mut keeper = files.program("sh", "-c");
        keeper.args([KEEPER, "keeper"]).arg(files.path(""));
        let keeper = keeper.stdin(Stdio::piped()).spawn().unwrap();
        let listening = |_| {
            std::thread::sleep(Duration::from_millis(20));
            let log = files.read("log");
            Some(log.split_once("listening on ")?.1.split_once([',', '"'])?.0.to_owned())
        };
        let host = (0..3000).find_map(listening).unwrap_or_else(|| panic!("{}", files.read("log")));
        Self { host, files, _keeper: keeper }
    }

    /// Writes `ca.pem`, and `docker/config.json` for `DOCKER_CONFIG=docker`.
    pub fn trust(&self, sandbox: &Sandbox) {
        use base64::Engine;
        sandbox.write("ca.pem", self.files.read("ca.pem"));
        let auth = base64::prelude::BASE64_STANDARD.encode([Self::USER, Self::PASSWORD].join(":"));
        sandbox.write(
            "docker/config.json",
            json!({"auths": {&self.host: {"auth": auth}}}).to_string(),
        );
    }
}

impl Server {
    /// A registry that needs no program. Unlike docker-registry it has the referrers API, and it
    /// lists two tags or referrers to a page.
    pub fn registry() -> Self {
        let stored = Mutex::default();
        Self::start(move |request| answer(request, &mut stored.lock().unwrap()))
    }
}

/// `stored` holds blobs and manifests by their paths.
fn answer(request: &Request, stored: &mut BTreeMap<String, Vec<u8>>) -> Reply {
    let digest =
        |bytes: &[u8]| format!("sha256:{}", data_encoding::HEXLOWER.encode(&Sha256::digest(bytes)));
    let parse = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap_or_default();
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let (dir, last) = path.rsplit_once('/').unwrap();
    let (repository, kind) = dir.rsplit_once('/').unwrap_or_default();
    let manifests = stored.iter().filter_map(|(path, bytes)| {
        Some((path.strip_prefix(repository)?.strip_prefix("/manifests/")?, bytes))
    });
    let page = |key: &str, items: Vec<Value>| {
        let from: usize = query.strip_prefix("from=").map_or(0, |from| from.parse().unwrap());
        let shown: Vec<_> = items.iter().skip(from).take(2).collect();
        let reply = Reply::ok(json!({"schemaVersion": 2, key: shown}).to_string());
        let next = format!("<{path}?from={}>; rel=\"next\"", from + 2);
        if from + 2 < items.len() { reply.header("link", next) } else { reply }
    };
    let own = digest(&request.body);
    match (request.method.as_str(), kind) {
        _ if path == "/v2/" => Reply::ok("{}"),
        ("GET", "tags") => page(
            "tags",
            manifests.filter(|(tag, _)| !tag.contains(':')).map(|(tag, _)| json!(tag)).collect(),
        ),
        ("GET", "referrers") => {
            let entry = |(name, bytes): (&str, &Vec<u8>)| {
                let manifest = parse(bytes);
                (name.contains(':') && manifest["subject"]["digest"] == last).then(|| {
                    json!({"digest": name, "size": bytes.len(), "mediaType": manifest["mediaType"],
                        "artifactType": manifest["artifactType"], "annotations": manifest["annotations"]})
                })
            };
            page("manifests", manifests.filter_map(entry).collect())
        }
        ("POST", "uploads") => {
            Reply::status(202).header("location", format!("{dir}/one?state=new"))
        }
        ("PUT", "uploads") if query.replace("%3A", ":").contains(&own) => {
            stored.insert(format!("{repository}/{own}"), request.body.clone());
            Reply::status(201)
        }
        ("PUT", "manifests") if !last.contains(':') || last == own => {
            stored.extend([last, &own].map(|name| (format!("{dir}/{name}"), request.body.clone())));
            let reply = Reply::status(201).header("docker-content-digest", &own);
            parse(&request.body)["subject"]["digest"]
                .as_str()
                .map_or(reply.clone(), |subject| reply.header("oci-subject", subject))
        }
        ("PUT", _) => {
            Reply { status: 400, ..Reply::ok(r#"{"errors": [{"code": "DIGEST_INVALID"}]}"#) }
        }
        _ => stored.get(path).map_or(Reply::status(404), |bytes| {
            let default = "application/vnd.oci.image.manifest.v1+json";
            Reply::ok(bytes.clone())
                .header("docker-content-digest", digest(bytes))
                .header("content-type", parse(bytes)["mediaType"].as_str().unwrap_or(default))
        }),
    }
}
