//! `drench push` and `drench pull`, and the registries that they talk to.
//!
//! Where a test needs a host that does not count as loopback, it names its own server as `0.0.0.0`.

mod archives;
mod credentials;
mod diff;
mod faults;
mod format;
mod hosted;
mod network;
mod pull;
mod push;
pub mod signatures;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::harness::{Reply, Request, Run, Sandbox, Server};

const MENU: &str = "rendered/dev/web/shop/configmap_menu.yaml";
const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX_TYPE: &str = "application/vnd.oci.image.index.v1+json";

/// A rendered project with the environments `dev` and `prod`.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "drench.yaml",
        "apiVersion: drench/v1\nkind: Project\nmetadata: {name: shop}\nspec:
  environments: {dev: {}, prod: {}}
  manifests: [{name: web, type: yaml, path: '{{ env }}.yaml'}]\n",
    );
    sandbox.write("prod.yaml", objects("leek"));
    serve_in(&sandbox, "dev", "leek");
    sandbox
}

/// The second one's path is too long for a plain tar header.
fn objects(soup: &str) -> String {
    let object = |name: &str| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: shop}}\n"
        )
    };
    format!("{}data: {{soup: {soup}}}\n{}", object("menu"), object(&"long".repeat(25)))
}

/// Changes one environment, and renders.
fn serve_in(sandbox: &Sandbox, environment: &str, soup: &str) {
    sandbox.write(&format!("{environment}.yaml"), objects(soup));
    sandbox.run("render").exits(0);
}

/// From what `push` or `pull` printed.
#[track_caller]
fn digest_in(run: &Run, environment: &str) -> String {
    let line = run.stdout.lines().find(|line| line.starts_with(&format!("{environment} ")));
    line.unwrap_or_else(|| panic!("{run}")).rsplit_once('@').unwrap().1.to_owned()
}

fn hex(bytes: impl AsRef<[u8]>) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

fn call(host: &str, method: &str, path: &str, body: &[u8]) -> Reply {
    let headers = [
        ("host", host.to_owned()),
        ("accept", format!("{MANIFEST_TYPE}, {INDEX_TYPE}")),
        ("content-type", parse(body)["mediaType"].as_str().unwrap_or(MANIFEST_TYPE).to_owned()),
        ("content-length", body.len().to_string()),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
    Request { method: method.into(), path: format!("/v2/{path}"), headers, body: body.into() }
        .send_to(host)
}

/// Null if it is not JSON.
fn parse(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}

fn get(host: &str, path: &str) -> Value {
    parse(&call(host, "GET", path, b"").body)
}

fn tagged(host: &str, repository: &str, tag: &str) -> Option<String> {
    let reply = call(host, "GET", &format!("{repository}/manifests/{tag}"), b"");
    (reply.status == 200).then(|| format!("sha256:{}", hex(reply.body)))
}

/// Runs a real program, which must succeed.
#[track_caller]
fn tool(sandbox: &Sandbox, line: &str) -> Run {
    let (name, arguments) = line.split_once(' ').unwrap();
    Run::of(sandbox.program(name, arguments).env("HOME", sandbox.path("home"))).exits(0)
}

/// A registry in memory with `shop:dev` and `shop:prod`, and the project that they came from.
fn published() -> (Sandbox, Server) {
    let (sandbox, registry) = (shop(), Server::registry());
    sandbox.run(&format!("push oci://{}/shop", registry.host)).exits(0);
    registry.requests();
    (sandbox, registry)
}

fn not_loopback(host: &str) -> String {
    host.replace("127.0.0.1", "0.0.0.0")
}

/// An index of these paths and contents.
fn index_of(files: &[(&str, &str)], extra: &str) -> String {
    let entry = |(path, text): &(&str, &str)| {
        format!(
            "\n- path: {path}\n  manifest: web\n  apiVersion: v1\n  kind: ConfigMap\n  name: menu\n  \
             sha256: {0}\n  contentHash: {0}\n{extra}",
            hex(text)
        )
    };
    let entries: String = files.iter().map(entry).collect();
    format!(
        "format: 1\nproject: shop\nenvironment: dev\nmanifests:\n- name: web\nobjects:\n{entries}\n...\n"
    )
}

/// An environment's directory that no render made, so that no change to rendering changes it.
fn write_environment(sandbox: &Sandbox, dir: &str, files: &[(&str, &str)], extra: &str) {
    files.iter().for_each(|(path, text)| sandbox.write(&format!("{dir}/{path}"), text));
    sandbox.write(&format!("{dir}/drench.index"), index_of(files, extra));
}
