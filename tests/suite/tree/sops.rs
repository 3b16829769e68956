//! Objects that SOPS has encrypted. The key to `fixtures/sops` no longer exists.

use super::*;
use crate::harness::repository;

const TILL: &str = "rendered/dev/web/shop/secret_till.yaml";
const LABEL: &str = "labels: [{pairs: {team: bakers}}]\n";
/// kustomize sorts the keys of whatever a JSON patch touches.
const JSON_PATCH: &str = "patches:\n- target: {kind: Secret}\n  \
                          patch: '[{\"op\": \"add\", \"path\": \"/type\", \"value\": \"Opaque\"}]'\n";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("fixtures/sops").join(name)).unwrap()
}

fn transformed(secret: &str, transform: &str) -> Sandbox {
    let sandbox = holding(secret);
    sandbox.write("web/kustomization.yaml", format!("resources: [objects.yaml]\n{transform}"));
    sandbox
}

#[test]
fn an_encrypted_secret_keeps_its_bytes() {
    for name in ["secret.yaml", "secret.json"] {
        // Setting the namespace that it has already changes nothing.
        let sandbox = transformed(&fixture(name), "namespace: shop\n");
        assert_eq!(sandbox.run("render").exits(0).stderr, "");
        assert_eq!(sandbox.read(TILL), fixture(name));
        assert!(!sandbox.read(INDEX).contains("macBroken"));
        sandbox.run("build").exits(0).prints(&fixture(name));
        sandbox.run("build --format json").exits(0).prints("\"zed\": \"ENC[");
    }
}

#[test]
fn how_an_encrypted_file_was_saved_does_not_reach_the_tree() {
    let secret = fixture("secret.yaml");
    for saved in [
        secret.replace('\n', "\r\n"),
        format!("\u{feff}{secret}"),
        format!("---\n{secret}"),
        format!("{secret}---\n"),
        secret.trim_end().to_owned(),
    ] {
        let sandbox = holding(&saved);
        assert_eq!(sandbox.run("render").exits(0).stderr, "");
        assert_eq!(sandbox.read(TILL), secret);
    }
}

#[test]
fn a_block_scalar_at_the_very_end_of_an_encrypted_file_gains_no_newline() {
    let sandbox = holding(&(fixture("secret.yaml") + "type: |\n  Opaque"));
    sandbox.run("render").exits(0);
    assert!(sandbox.read(TILL).ends_with("\ntype: Opaque\n"));
}

#[test]
fn a_transform_keeps_the_key_order_warns_and_marks_the_index() {
    for (transform, added) in [(LABEL, "team: bakers"), (JSON_PATCH, "type: Opaque")] {
        let sandbox = transformed(&fixture("secret.yaml"), transform);
        sandbox
            .run("render")
            .exits(0)
            .says("the SOPS MAC of Secret `shop/till` no longer verifies");
        let text = sandbox.read(TILL);
        assert!(
            text.starts_with("kind: Secret\napiVersion: v1\n") && text.contains(added),
            "{text}"
        );
        assert!(text.find("zed:").unwrap() < text.find("abc:").unwrap(), "{text}");
        assert!(sandbox.read(INDEX).contains("\n  macBroken: true\n"));
    }
}

#[test]
fn a_mac_over_encrypted_values_alone_breaks_only_when_they_change() {
    let removal = JSON_PATCH.replace("add", "remove").replace("/type", "/stringData/abc");
    for (transform, breaks) in [(LABEL, false), (JSON_PATCH, false), (&removal, true)] {
        let sandbox = transformed(&fixture("mac-only-encrypted.yaml"), transform);
        assert_eq!(sandbox.run("render").exits(0).stderr.contains("MAC"), breaks);
        assert_eq!(sandbox.read(INDEX).contains("macBroken"), breaks);
    }
}

#[test]
fn documents_that_were_encrypted_together_lose_their_mac() {
    let secret = fixture("secret.yaml");
    let sandbox = holding(&format!("{secret}---\n{}", secret.replace("name: till", "name: safe")));
    sandbox.run("render").exits(0).says("shares its file");
    assert_eq!(sandbox.read(INDEX).matches("macBroken: true").count(), 2);
}

#[test]
fn a_plain_value_beside_encrypted_ones_is_refused() {
    let secret = fixture("secret.yaml").replace("stringData:\n", "stringData:\n    pin: hunter2\n");
    let run = refused(&holding(&secret), "render").says("plain data");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn a_file_with_its_kind_encrypted_is_refused() {
    refused(&holding(&fixture("all-encrypted.yaml")), "render").says("--encrypted-regex");
}

#[test]
#[ignore = "needs sops, age-keygen"]
fn sops_decrypts_a_rendered_file_unless_the_index_marks_it() {
    let keys = Sandbox::new();
    Run::of(&mut keys.program("age-keygen", "-o key")).exits(0);
    let recipient = Run::of(&mut keys.program("age-keygen", "-y key")).exits(0).stdout;
    let plain = object("v1", "Secret", "name: till, namespace: shop");
    keys.write("plain.yaml", plain + "stringData:\n  # Rotated.\n  zed: last\n  abc: first\n");
    for (flags, transform, verifies) in [
        ("", "", true),
        ("--output-type json", "", true),
        ("", LABEL, false),
        ("--mac-only-encrypted", LABEL, true),
        ("--mac-only-encrypted", JSON_PATCH, true),
    ] {
        let encrypt = format!(
            "{flags} --encrypted-regex ^stringData$ --age {} -e plain.yaml",
            recipient.trim()
        );
        let sandbox =
            transformed(&Run::of(&mut keys.program("sops", &encrypt)).exits(0).stdout, transform);
        sandbox.run("render").exits(0);
        let decrypt = |flags: &str| {
            let mut sops = sandbox.program("sops", &format!("{flags} -d {TILL}"));
            Run::of(sops.env("SOPS_AGE_KEY_FILE", keys.path("key")))
        };
        assert_eq!(decrypt("").code == 0, verifies, "{flags} {transform}");
        assert_eq!(sandbox.read(INDEX).contains("macBroken"), !verifies);
        decrypt("--ignore-mac").exits(0).prints("zed: last\n    abc: first\n");
    }
}
