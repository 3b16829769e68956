//! Signatures, with the real cosign and with keys made here.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crypto_secretbox::aead::Aead;
use crypto_secretbox::{KeyInit, XSalsa20Poly1305};
use p256::pkcs8::{EncodePrivateKey, EncodePublicKey};
use serde_json::json;

use super::*;
use crate::harness::Registry;

pub const KEY_PASSWORD: &str = "rye bread";

/// `NAME.key` and `NAME.pub` in cosign's format, at a cost of scrypt that suits a test.
pub fn write_keys(sandbox: &Sandbox, name: &str) {
    let key = p256::SecretKey::from_slice(&Sha256::digest(name)).unwrap();
    let (salt, nonce, mut sealing) = ([1; 32], [2; 24], [0; 32]);
    scrypt::scrypt(
        KEY_PASSWORD.as_bytes(),
        &salt,
        &scrypt::Params::new(4, 8, 1).unwrap(),
        &mut sealing,
    )
    .unwrap();
    let sealed = XSalsa20Poly1305::new(&sealing.into())
        .encrypt(&nonce.into(), key.to_pkcs8_der().unwrap().as_bytes());
    let json = json!({
        "kdf": {"name": "scrypt", "params": {"N": 16, "r": 8, "p": 1}, "salt": BASE64_STANDARD.encode(salt)},
        "cipher": {"name": "nacl/secretbox", "nonce": BASE64_STANDARD.encode(nonce)},
        "ciphertext": BASE64_STANDARD.encode(sealed.unwrap()),
    });
    let pem = |label, bytes: &[u8]| pem::encode(&pem::Pem::new(label, bytes)).replace('\r', "");
    sandbox.write(
        &format!("{name}.key"),
        pem("ENCRYPTED SIGSTORE PRIVATE KEY", json.to_string().as_bytes()),
    );
    sandbox.write(
        &format!("{name}.pub"),
        pem("PUBLIC KEY", key.public_key().to_public_key_der().unwrap().as_bytes()),
    );
}

/// drench, with the keys' password.
pub fn signing(sandbox: &Sandbox, arguments: &str) -> Run {
    Run::of(sandbox.command(arguments).env("COSIGN_PASSWORD", KEY_PASSWORD))
}

#[test]
#[ignore = "needs docker-registry, cosign"]
fn cosign_and_drench_accept_each_others_signatures_in_both_formats() {
    let registry = Registry::open();
    let (sandbox, host) = (shop(), &registry.host);
    // Anything but loopback would have to go through this.
    let outside = Server::start(|_| Reply::status(403));
    let cosign = |arguments: &str| {
        let mut command = sandbox.program("cosign", arguments);
        command.env("HOME", sandbox.path("home")).env("COSIGN_PASSWORD", KEY_PASSWORD);
        Run::of(command.env("HTTPS_PROXY", &outside.host).env("HTTP_PROXY", &outside.host))
    };
    for setup in [
        "generate-key-pair",
        "trusted-root create --out root.json",
        "signing-config create --out sc.json",
    ] {
        cosign(setup).exits(0);
    }
    write_keys(&sandbox, "other");
    let pull = |name: &str, key: &str| {
        sandbox.run(&format!("pull oci://{host}/{name} -o out --verify-key {key}.pub"))
    };

    let pushed = signing(
        &sandbox,
        &format!("push oci://{host}/ours -e dev --sign-key cosign.key --revision 1"),
    );
    let digest = digest_in(&pushed.exits(0), "dev");
    let verify = |name: &str, flags: &str| {
        cosign(&format!("verify --insecure-ignore-tlog {flags} {host}/{name}"))
    };
    // The type in what cosign prints shows which of the two it has read.
    verify("ours:dev", "--key cosign.pub --trusted-root root.json")
        .exits(0)
        .prints("https://sigstore.dev/cosign/sign/v1")
        .prints(&digest);
    verify("ours:dev", "--key cosign.pub --new-bundle-format=false")
        .exits(0)
        .prints("cosign container image signature")
        .prints(&digest);
    assert_ne!(verify("ours:dev", "--key other.pub --trusted-root root.json").code, 0);

    for (name, flags, check) in [
        ("bundle", "--signing-config sc.json --trusted-root root.json", "--trusted-root root.json"),
        (
            "legacy",
            "--use-signing-config=false --tlog-upload=false --new-bundle-format=false",
            "--new-bundle-format=false",
        ),
    ] {
        let tag = format!("{name}:dev");
        sandbox.run(&format!("push oci://{host}/{name} -e dev --revision 1")).exits(0);
        pull(&tag, "cosign").exits(2).says("is not signed");
        cosign(&format!("sign --yes --key cosign.key {flags} {host}/{name}@{digest}")).exits(0);
        pull(&tag, "cosign").exits(0);
        pull(&tag, "other").exits(2).says("is signed, but not by the key `other.pub`");
        // Ours joins cosign's, and does not replace it.
        signing(&sandbox, &format!("push oci://{host}/{name} -e dev --sign-key other.key"))
            .exits(0);
        verify(&tag, &format!("--key cosign.pub {check}")).exits(0);
        pull(&tag, "other").exits(0);
    }
    assert!(outside.requests().is_empty());
}

#[test]
#[ignore = "needs docker-registry, oras"]
fn a_signature_crosses_an_air_gap_with_oras() {
    let registry = Registry::open();
    let (sandbox, host) = (shop(), &registry.host);
    write_keys(&sandbox, "ours");
    signing(&sandbox, "push oci-layout://store --sign-key ours.key --revision 1").exits(0);
    sandbox.run("pull oci-layout://store:dev -o near --verify-key ours.pub").exits(0);
    tool(
        &sandbox,
        &format!("oras cp -r --from-oci-layout --to-plain-http store:dev {host}/gap:dev"),
    );
    sandbox.run(&format!("pull oci://{host}/gap:dev -o far --verify-key ours.pub")).exits(0);
    tool(
        &sandbox,
        &format!("oras cp -r --from-plain-http --to-oci-layout {host}/gap:dev back:dev"),
    );
    sandbox.run("pull oci-layout://back:dev -o home-again --verify-key ours.pub").exits(0);
    assert_eq!(sandbox.snapshot("home-again"), sandbox.snapshot("rendered/dev"));
}

#[test]
fn a_signature_of_another_digest_is_refused_in_either_format() {
    for is_bundle in [true, false] {
        let (sandbox, registry) = published();
        let host = &registry.host;
        write_keys(&sandbox, "ours");
        signing(&sandbox, &format!("push oci://{host}/shop -e dev --sign-key ours.key")).exits(0);
        let [dev, prod] = ["dev", "prod"].map(|tag| tagged(host, "shop", tag).unwrap());
        let under_tag = |digest: &str| format!("shop/manifests/{}.sig", digest.replace(':', "-"));
        if is_bundle {
            let listed = get(host, &format!("shop/referrers/{dev}"));
            let bundle = get(
                host,
                &format!("shop/manifests/{}", listed["manifests"][0]["digest"].as_str().unwrap()),
            );
            let moved = bundle.to_string().replace(&dev, &prod);
            call(host, "PUT", &format!("shop/manifests/sha256:{}", hex(&moved)), moved.as_bytes());
        } else {
            call(
                host,
                "PUT",
                &under_tag(&prod),
                get(host, &under_tag(&dev)).to_string().as_bytes(),
            );
        }
        let layer = get(host, "shop/manifests/prod")["layers"][0]["digest"].take();
        registry.requests();
        let pull = |tag| {
            sandbox.run(&format!("pull oci://{host}/shop:{tag} -o out --verify-key ours.pub"))
        };
        pull("prod").exits(2).says("is of another digest");
        assert!(!registry.requests().iter().any(|one| one.is("GET", layer.as_str().unwrap())));
        assert!(!sandbox.path("out").exists());
        pull("dev").exits(0);
    }
}

#[test]
fn keys_rotate_and_signing_again_writes_nothing() {
    let (sandbox, registry) = published();
    let repository = format!("oci://{}/shop", registry.host);
    let pull =
        |key: &str| sandbox.run(&format!("pull {repository}:dev -o out --verify-key {key}.pub"));
    let names = ["one", "two", "three"];
    ["one", "two", "three", "stranger"].iter().for_each(|name| write_keys(&sandbox, name));
    pull("one").exits(2).says("is not signed");
    let sign = |name: &str| {
        signing(&sandbox, &format!("push {repository} -e dev --sign-key {name}.key")).exits(0)
    };
    names.iter().for_each(|name| drop(sign(name)));
    registry.requests();
    for name in names {
        sign(name);
        assert!(!registry.requests().iter().any(|one| one.method == "PUT"));
        pull(name).exits(0);
        // Its bundle was found, on whichever page of the referrers.
        assert!(!registry.requests().iter().any(|one| one.path.ends_with(".sig")));
    }
    pull("stranger").exits(2).says("not by the key");
    sandbox.write("both.pub", sandbox.read("stranger.pub") + &sandbox.read("two.pub"));
    pull("both").exits(0);
}

#[test]
fn key_files_are_read_as_people_save_them_and_slips_are_named() {
    let sandbox = shop();
    write_keys(&sandbox, "ours");
    let (private, public) = (sandbox.read("ours.key"), sandbox.read("ours.pub"));
    let push = |key: &str, password: Option<&str>| {
        let mut command = sandbox.command("push oci-layout://store --sign-key");
        command.arg(key).env("KEY", &private).envs(password.map(|text| ("COSIGN_PASSWORD", text)));
        Run::of(&mut command)
    };
    for (key, password, message) in [
        ("ours.key", None, "`COSIGN_PASSWORD` is not set"),
        ("ours.key", Some("wheat"), "does not open `ours.key`"),
        ("ours.pub", Some(KEY_PASSWORD), "is not a cosign private key"),
        ("absent.key", Some(KEY_PASSWORD), "cannot read `absent.key`"),
        ("env://ABSENT", Some(KEY_PASSWORD), "`ABSENT` is not set"),
        ("awskms://key", Some(KEY_PASSWORD), "cannot use `awskms://` keys"),
        (&private, Some(KEY_PASSWORD), "in place of its file's name"),
    ] {
        let run = push(key, password).exits(2).says(message);
        assert!(!run.stderr.contains(private.lines().nth(1).unwrap()));
    }
    assert!(!sandbox.path("store").exists());
    push("env://KEY", Some(KEY_PASSWORD)).exits(0);

    let pull =
        |key: &str| sandbox.run(&format!("pull oci-layout://store:dev -o out --verify-key {key}"));
    pull("ours.key").exits(2).says("is not a public key");
    let windows = format!("\u{feff}{}", public.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), &wide, public.trim_end().as_bytes()] {
        sandbox.write("saved.pub", saved);
        pull("saved.pub").exits(0);
    }
}
