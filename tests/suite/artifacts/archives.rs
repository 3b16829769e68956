//! Artifacts that `push` did not make.

use std::io::Write;

use serde_json::json;
use tar::{EntryType, Header};

use super::*;

const FILE: (&str, &str) = ("web/shop/a.yaml", "a: 1\n");

/// One entry, with none of the checks that a tar library would make. A link's `data` is its target.
fn entry(kind: EntryType, path: &str, data: &str) -> Vec<u8> {
    let is_link = kind.is_symlink() || kind.is_hard_link();
    let (target, data) = if is_link { (data, "") } else { ("", data) };
    let mut bytes = [&header(kind, path, target, data.len() as u64), data.as_bytes()].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn header(kind: EntryType, path: &str, target: &str, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn file(path: &str, text: &str) -> Vec<u8> {
    entry(EntryType::Regular, path, text)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Pulls an artifact with this layer, whose manifest `change` may alter.
fn pull(layer: &[u8], change: impl Fn(&mut Value)) -> (Sandbox, Run) {
    let sandbox = Sandbox::new();
    let store = |bytes: &[u8]| {
        sandbox.write(&format!("store/blobs/sha256/{}", hex(bytes)), bytes);
        json!({"mediaType": MANIFEST_TYPE, "digest": format!("sha256:{}", hex(bytes)), "size": bytes.len()})
    };
    let mut manifest =
        json!({"schemaVersion": 2, "config": store(b"{}"), "layers": [store(layer)]});
    change(&mut manifest);
    let mut listed = store(manifest.to_string().as_bytes());
    listed["annotations"] = json!({"org.opencontainers.image.ref.name": "dev"});
    sandbox.write("store/index.json", json!({"manifests": [listed]}).to_string());
    sandbox.write("store/oci-layout", "{}");
    let run = sandbox.run("pull oci-layout://store:dev -o deep/out");
    (sandbox, run)
}

#[track_caller]
fn refuses((sandbox, run): (Sandbox, Run), message: &str) {
    run.exits(2).says(message);
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1, "something was written");
}

fn sound() -> Vec<u8> {
    [file("./drench.index", &index_of(&[FILE], "")), file(FILE.0, FILE.1)].concat()
}

#[test]
fn entries_that_escape_link_outside_or_are_not_listed_are_refused() {
    use EntryType::{Directory, Fifo, Link, Symlink};
    let outside = "not a path inside the archive";
    let temporary = Sandbox::new();
    let absolute = temporary.path("up.yaml").display().to_string();
    for (extra, message) in [
        (file("../up.yaml", ""), outside),
        (file("web/../../up.yaml", ""), outside),
        (file(&absolute, ""), outside),
        (file("..\\up.yaml", ""), outside),
        (file("C:/up.yaml", ""), outside),
        (entry(Directory, "../up/", ""), outside),
        (entry(Symlink, "web/link", "../../up"), "a link that leads outside"),
        (entry(Symlink, "link", &absolute), "a link that leads outside"),
        (entry(Link, "web/link", "../up"), "a link that leads outside"),
        (entry(Symlink, "loop", "loop"), "a link to no file"),
        (entry(Symlink, "dir", "web"), "a link to no file"),
        (entry(Fifo, "pipe", ""), "neither a file"),
        (file(FILE.0, "a: 2\n"), "more than once"),
        (file("web", ""), "both a file and a directory"),
        (file("Kustomization", ""), "`Kustomization` is not in the index"),
        (header(EntryType::Regular, "short", "", 9000), "is cut short"),
    ] {
        refuses(pull(&gzip(&[sound(), extra].concat()), |_| ()), message);
    }
}

#[test]
fn every_file_must_have_the_hash_that_the_index_lists() {
    let index = |files: &[_]| file("drench.index", &index_of(files, ""));
    for (entries, message) in [
        ([index(&[FILE]), file(FILE.0, "a: 2\n")], "does not have the listed hash"),
        ([index(&[FILE]), Vec::new()], "is missing"),
        ([index(&[FILE, FILE]), file(FILE.0, FILE.1)], "is listed twice"),
        ([index(&[("../up/a.yaml", "")]), Vec::new()], "a path that drench would not write"),
        ([Vec::new(), file(FILE.0, FILE.1)], "has no `drench.index`"),
    ] {
        refuses(pull(&gzip(&entries.concat()), |_| ()), message);
    }
    let whole = gzip(&sound());
    refuses(pull(&whole[..whole.len() - 4], |_| ()), "is cut short");
    refuses(pull(&[b'x'; 600], |_| ()), "is not a tar archive");
}

#[test]
fn a_link_inside_becomes_a_copy() {
    let twin = ("web/shop/b.yaml", FILE.1);
    let index = file("drench.index", &index_of(&[FILE, twin], ""));
    let tar = [index, entry(EntryType::Symlink, twin.0, "../shop/a.yaml"), file(FILE.0, FILE.1)];
    let (sandbox, run) = pull(&gzip(&tar.concat()), |_| ());
    run.exits(0);
    assert_eq!(sandbox.snapshot("deep/out")[twin.0], FILE.1);
}

#[test]
fn the_limits_hold() {
    let too_large = "more than the limit of 512 MiB";
    refuses(
        pull(&gzip(&header(EntryType::Regular, "huge", "", (512 << 20) + 1)), |_| ()),
        too_large,
    );
    let links = (0..512).flat_map(|at| entry(EntryType::Link, &format!("copy{at}"), "one"));
    let copies: Vec<u8> = file("one", &"x".repeat(1 << 20)).into_iter().chain(links).collect();
    refuses(pull(&copies, |_| ()), too_large);
    let thousand = gzip(&entry(EntryType::Directory, "web/", "").repeat(1000));
    refuses(pull(&thousand.repeat(201), |_| ()), "more than the limit of 200000 entries");
    let claim = |manifest: &mut Value| manifest["layers"][0]["size"] = json!(1u64 << 40);
    refuses(pull(&sound(), claim), "larger than the limit of 512 MiB");
}

#[test]
fn other_manifests_are_refused() {
    type Change = fn(&mut Value);
    let changes: [(Change, &str); 4] = [
        (
            |manifest| manifest["layers"] = json!([manifest["layers"][0], manifest["config"]]),
            "has 2 layers",
        ),
        (
            |manifest| manifest["artifactType"] = json!("application/vnd.drench.environment.v2"),
            "upgrade",
        ),
        (
            |manifest| manifest["layers"][0]["digest"] = json!("sha256:../../index.json"),
            "hex digits",
        ),
        (
            |manifest| *manifest = json!({"schemaVersion": 2, "manifests": []}),
            "an index of several",
        ),
    ];
    for (change, message) in changes {
        refuses(pull(&gzip(&sound()), change), message);
    }
}
