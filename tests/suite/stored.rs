//! What a release has stored keeps opening, and what a later one stores is refused as such.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::harness::{Case, Cluster, Sandbox};

const DIGEST: &str = "sha256:19997b482a2378fb3a443aa2d7df3acd064433f5ed6cdf5629f45286ab129b69";

fn stored() -> Sandbox {
    Case::named("stored", "release-0-1").sandbox()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(old), "{path} lacks {old:?}");
    sandbox.write(path, text.replace(old, new));
}

#[test]
fn nobody_has_edited_the_fixture() {
    assert_eq!(
        sha256(json!(stored().snapshot("")).to_string()),
        "5d3818694a28da67bdc9275fd750430d521e21321dde02d54f64b4aa210431f4",
        "users hold these bytes: mend the reader, not fixtures/stored"
    );
}

#[test]
fn the_project_the_lock_and_the_tree_agree() {
    let sandbox = stored();
    let before = sandbox.snapshot("");
    sandbox.run("vendor -f project").exits(0).prints("4 inputs: no changes");
    sandbox.run("check -f project").exits(0).prints("11 objects in 2 environments: 0 errors");
    sandbox.run("diff -f project").exits(0);
    assert_eq!(sandbox.snapshot(""), before);
}

#[test]
fn the_tree_is_compared_and_updated_without_force() {
    let sandbox = stored();
    edit(&sandbox, "project/drench.yaml", "timeout: 90s", "timeout: 5m");
    edit(&sandbox, "project/drench.yaml", "1.4.0", "1.6.0");
    edit(&sandbox, "project/menu.yaml.j2", "name: menu", "name: card");
    sandbox.run("diff -f project").exits(1).prints("1.4.0 → 1.6.0").prints("90s → 5m");
    sandbox.run("render -f project").exits(0).prints("1 added, 2 changed, 1 removed");
    sandbox.run("render -f project --check").exits(0);
}

#[test]
fn the_tree_gives_the_layer_that_it_gave_and_the_old_release_stays() {
    let sandbox = stored();
    let pushed = sandbox.run("push -f project -e live oci-layout://artifacts").exits(0).stdout;
    let layers = |reference: &str| {
        let hash = reference.trim().rsplit(':').next().unwrap();
        let manifest = sandbox.read(&format!("artifacts/blobs/sha256/{hash}"));
        serde_json::from_str::<Value>(&manifest).unwrap()["layers"].take()
    };
    assert_eq!(layers(&pushed), layers(DIGEST));
    let old = sandbox.run("pull oci-layout://artifacts:live-v1 -o old --verify-key cosign.pub");
    old.exits(0).prints(DIGEST);
}

#[test]
fn an_interrupted_write_is_repaired_without_force() {
    let sandbox = stored();
    let live = sandbox.path("project/rendered/live");
    fs::remove_dir_all(&live).unwrap();
    fs::rename(sandbox.path("interrupted/live"), &live).unwrap();
    let stage = sandbox.path("project/rendered/.drench-stage");
    fs::rename(sandbox.path("interrupted/.drench-stage"), &stage).unwrap();
    sandbox.run("render -f project --check").exits(1).prints("interrupted");
    sandbox.run("render -f project").exits(0);
    sandbox.run("diff -f project").exits(0);
    assert!(!stage.exists() && !live.join("drench.journal").exists());
}

#[test]
fn the_artifact_verifies_by_either_signature_and_holds_the_tree() {
    for other in ["application/vnd.dev.sigstore.bundle", ".sig\""] {
        let sandbox = stored();
        let mut index: Value = serde_json::from_str(&sandbox.read("artifacts/index.json")).unwrap();
        let manifests = index["manifests"].as_array_mut().unwrap();
        manifests.remove(manifests.iter().position(|it| it.to_string().contains(other)).unwrap());
        sandbox.write("artifacts/index.json", index.to_string());
        let run = sandbox.run("pull oci-layout://artifacts:live-v1 -o old --verify-key cosign.pub");
        run.exits(0).prints(DIGEST);
        assert_eq!(sandbox.snapshot("old"), sandbox.snapshot("project/rendered/live"));
    }
    stored().run("diff -f project -e live --base oci-layout://artifacts").exits(0);
}

#[test]
fn a_later_file_is_refused_and_left_alone() {
    let files = [
        ("drench.yaml", "drench/v1", "drench/v2beta1"),
        ("drench.hint.yaml", "vars:", "apiVersion: drench/v2\nvars:"),
        ("drench.lock", "drench/v1", "drench/v2"),
        ("rendered/live/drench.index", "format: 1", "format: 2"),
    ];
    for (path, old, new) in files {
        let (sandbox, path) = (stored(), format!("project/{path}"));
        edit(&sandbox, &path, old, new);
        sandbox.write(&path, format!("novel: field\n{}", sandbox.read(&path)));
        let before = sandbox.snapshot("");
        let other =
            if path.ends_with("index") { "push -e live oci-layout://new" } else { "vendor" };
        for command in ["render --force", "diff", other] {
            sandbox.run(&format!("{command} -f project")).exits(2).says("upgrade drench");
        }
        assert_eq!(sandbox.snapshot(""), before, "{path}");
    }
}

#[test]
fn a_later_journal_is_refused_and_left_alone() {
    let sandbox = stored();
    sandbox.write("project/rendered/live/drench.journal", "format: 2\nnovel\n");
    let before = sandbox.snapshot("");
    sandbox.run("render -f project --force").exits(2).says("upgrade drench");
    assert_eq!(sandbox.snapshot(""), before);
}

#[test]
fn a_later_artifact_is_refused() {
    let (sandbox, blob) = (stored(), |hash: &str| format!("artifacts/blobs/sha256/{hash}"));
    let hash = DIGEST.trim_start_matches("sha256:");
    let later = sandbox.read(&blob(hash)).replace("environment.v1", "environment.v2");
    sandbox.write(&blob(&sha256(&later)), &later);
    edit(&sandbox, "artifacts/index.json", hash, &sha256(&later));
    sandbox.run("pull oci-layout://artifacts:live -o new").exits(2).says("a later drench pushed");
}

#[test]
#[ignore = "needs cluster"]
fn state_is_read_and_the_objects_are_still_ours() {
    let cluster = Cluster::shared();
    let sandbox = stored();
    let namespace = r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "drench"}}"#;
    cluster.kubectl_with("apply --server-side -f -", namespace).exits(0);
    for file in ["objects", "state"].map(|name| sandbox.read(&format!("cluster/{name}.json"))) {
        cluster.kubectl_with("create -f -", &file).exits(0);
        // That made kubectl a manager of each field. This restores the managers that were stored.
        cluster.kubectl_with("replace -f -", &file).exits(0);
    }
    let source = "oci-layout://artifacts:live --verify-key cosign.pub --secrets-dir cluster";
    let run = |command: &str| cluster.run(&sandbox, &format!("{command} {source}"));
    let listed: Value =
        serde_json::from_str(&run("state list --format json").exits(0).stdout).unwrap();
    let records = listed["manifests"].as_array().unwrap();
    assert_eq!(records.len(), 5);
    for record in records {
        assert_eq!(record["intact"], true);
        assert_eq!(record["artifactDigest"], DIGEST);
        assert_eq!(record["lastSyncedAt"], "2026-12-29T10:31:12Z");
    }
    run("state diff").exits(0).prints("always-sync token//v1/Secret/stored/token");
    run("state drift").exits(0);
    run("plan").exits(0);

    // The next release changes a field that the old one owns, and drops a manifest.
    edit(
        &sandbox,
        "project/drench.yaml",
        "type: oras",
        "type: oras\n            when: env == 'full'",
    );
    sandbox.run("render -f project -e live --set tag=1.5.0").exits(0);
    let next = |command: &str| {
        cluster.run(&sandbox, &format!("{command} project/rendered/live --secrets-dir cluster"))
    };
    next("state diff").exits(1).prints("0 added, 1 modified, 1 removed");
    next("apply --prune").exits(0).prints("0 added, 1 changed, 1 destroyed");

    let name = "configmap drench-state-stored-live-cache-fbd06b334c-0 -n drench";
    let later = json!({"data": {"_metadata": r#"{"format": 2, "shards": ["novel"]}"#}});
    cluster.kubectl(&format!("patch {name} -p '{later}'")).exits(0);
    next("state list").exits(2).says("a later drench wrote this State");
    next("apply").exits(0).says("a later drench wrote this State");
    assert_eq!(cluster.get(name).unwrap()["data"]["_metadata"], later["data"]["_metadata"]);
}
