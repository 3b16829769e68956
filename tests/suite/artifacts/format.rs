//! The stored form: what pins it, and what other programs make of it.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use super::*;
use crate::harness::Registry;

fn digest_of(sandbox: &Sandbox, dir: &str) -> String {
    digest_in(
        &sandbox.run(&format!("push oci-layout://out --dry-run --from {dir}")).exits(0),
        "dev",
    )
}

/// If this changes, so does the digest of everything that anyone has pushed.
#[test]
fn a_golden_digest_pins_the_format() {
    let sandbox = Sandbox::new();
    let long = format!("web/shop/configmap_{}.yaml", "long".repeat(25));
    let large: String = (0..9000).map(|at| format!("key{}: {}\n", at % 700, at * at)).collect();
    let files = [("a/_cluster/namespace_shop.yaml", "kind: Namespace\n"), (&long, &large)];
    write_environment(&sandbox, "dev", &files, "");
    assert_eq!(
        digest_of(&sandbox, "dev"),
        "sha256:3e275cd4373dd4af9f3f44a90659fe119a05579dfa115397f41fd57cb59a4b35"
    );
}

#[test]
fn times_modes_order_and_other_files_leave_the_digest_alone() {
    let sandbox = Sandbox::new();
    let files = [("web/shop/a.yaml", "a: 1\n"), ("web/shop/b.yaml", "b: 2\n")];
    write_environment(&sandbox, "one", &files, "");
    sandbox.write("two/OWNERS", "bakers\n");
    for (path, text) in files.iter().rev() {
        sandbox.write(&format!("two/{path}"), text);
        let file = fs::File::open(sandbox.path("two").join(path)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(86_400)).unwrap();
        file.set_permissions(fs::Permissions::from_mode(0o700)).unwrap();
    }
    sandbox.write("two/drench.index", index_of(&files, ""));
    assert_eq!(digest_of(&sandbox, "one"), digest_of(&sandbox, "two"));
}

#[test]
fn a_name_cannot_run_into_its_content() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, "one", &[("web/shop/a.yaml", "b.yamlc")], "");
    write_environment(&sandbox, "two", &[("web/shop/a.yamlb.yaml", "c")], "");
    assert_ne!(digest_of(&sandbox, "one"), digest_of(&sandbox, "two"));
}

#[test]
fn the_manifest_meets_the_rules_of_flux_and_argo_cd() {
    let (sandbox, registry) = published();
    let manifest = get(&registry.host, "shop/manifests/dev");
    assert_eq!(manifest["mediaType"], MANIFEST_TYPE);
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.oci.image.config.v1+json");
    assert_eq!(manifest["artifactType"], Value::Null);
    let [layer] = &manifest["layers"].as_array().unwrap()[..] else { panic!("{manifest}") };
    assert_eq!(layer["mediaType"], "application/vnd.oci.image.layer.v1.tar+gzip");

    let path = format!("shop/blobs/{}", layer["digest"].as_str().unwrap());
    let blob = call(&registry.host, "GET", &path, b"").body;
    let mut gzip = flate2::read::GzDecoder::new(&blob[..]);
    assert_eq!(gzip.header().map(|header| (header.mtime(), header.filename())), Some((0, None)));
    let mut tar = Vec::new();
    gzip.read_to_end(&mut tar).unwrap();
    let mut listed = Vec::new();
    for entry in tar::Archive::new(&tar[..]).entries().unwrap().map(Result::unwrap) {
        let header = entry.header();
        assert_eq!([header.mtime(), header.uid(), header.gid()].map(Result::unwrap), [0; 3]);
        assert_eq!(header.username(), Ok(Some("")));
        let (kind, mode) = (header.entry_type(), header.mode().unwrap());
        listed.push(format!("{kind:?} {mode:o} {}", entry.path().unwrap().display()));
    }
    let files =
        sandbox.snapshot("rendered/dev").into_keys().map(|path| format!("Regular 644 {path}"));
    let mut expected: Vec<String> = files.collect();
    expected.splice(1..1, ["Directory 755 web/".into(), "Directory 755 web/shop/".into()]);
    assert_eq!(listed, expected);
}

#[test]
#[ignore = "needs docker-registry, oras, crane"]
fn oras_and_crane_read_the_artifact_and_drench_reads_their_copies() {
    let registry = Registry::open();
    let (sandbox, host) = (shop(), &registry.host);
    let pushed = sandbox.run(&format!("push oci://{host}/format --revision 1")).exits(0);
    let tree = sandbox.snapshot("rendered/dev");
    tool(&sandbox, &format!("oras pull --plain-http {host}/format:dev -o by-oras"));
    assert_eq!(sandbox.snapshot("by-oras"), tree);
    tool(&sandbox, &format!("oras discover --plain-http {host}/format:dev"))
        .prints("application/vnd.drench.source.v1");

    tool(&sandbox, &format!("crane copy {host}/format:dev {host}/format-copy:dev"));
    let pulled = sandbox.run(&format!("pull oci://{host}/format-copy:dev -o copy")).exits(0);
    assert_eq!(digest_in(&pulled, "dev"), digest_in(&pushed, "dev"));
    assert_eq!(sandbox.snapshot("copy"), tree);

    let mut push = sandbox.program("oras", &format!("push --plain-http {host}/format:by-oras ."));
    Run::of(push.current_dir(sandbox.path("rendered/dev")).env("HOME", sandbox.path("home")))
        .exits(0);
    sandbox.run(&format!("pull oci://{host}/format:by-oras -o theirs")).exits(0);
    assert_eq!(sandbox.snapshot("theirs"), tree);
}
