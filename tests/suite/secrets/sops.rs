//! Decryption on a real server, with the real sops, age and gpg.

use std::time::Duration;

use super::*;

const MANIFEST: &str = "    - {name: app, type: kustomize, path: app}";
const FROM_SECRET: &str = "environments:
    default: {apply: {namespace: NAME, decryption: {provider: sops, secretRef: {name: keys}}}}";
const DATA_ONLY: &str = "--encrypted-regex ^(data|stringData)$";

struct Shop {
    cluster: &'static Cluster,
    name: &'static str,
    sandbox: Sandbox,
    /// sops' flag for the age key in the file `key`.
    recipient: String,
}

impl Shop {
    fn new(name: &'static str, spec: &str) -> Self {
        let cluster = Cluster::shared();
        let sandbox = project(name, &spec.replace("NAME", name), MANIFEST);
        Run::of(&mut sandbox.program("age-keygen", "-o key")).exits(0);
        let public = Run::of(&mut sandbox.program("age-keygen", "-y key")).exits(0).stdout;
        Self { cluster, name, sandbox, recipient: format!("--age {}", public.trim()) }
    }

    fn encrypt(&self, file: &str, text: &str, flags: &str) {
        self.sandbox.write(&format!("app/{file}"), text);
        let mut sops = self.sandbox.program("sops", &format!("encrypt -i {flags} app/{file}"));
        Run::of(sops.env("GNUPGHOME", self.sandbox.path("gnupg"))).exits(0);
    }

    fn object(&self, kind: &str, name: &str, fields: &str, recipient: &str) {
        let metadata = format!("metadata: {{name: {name}, namespace: {}}}", self.name);
        let text = format!("kind: {kind}\napiVersion: v1\n{metadata}\n{fields}\n");
        self.encrypt(&format!("{name}.yaml"), &text, &format!("{recipient} {DATA_ONLY}"));
    }

    fn render(&self, kustomization: &str) {
        self.sandbox.write("app/kustomization.yaml", kustomization);
        discreetly(&mut self.sandbox.command("render")).exits(0);
        self.sandbox.snapshot("rendered").values().for_each(|text| assert_hidden(text));
    }

    fn command(&self, command: &str) -> Command {
        let mut command =
            applier(self.cluster, &self.sandbox, &format!("{command} rendered/default"));
        command.env("HOME", self.sandbox.path("home"));
        command
    }

    fn with_key(&self, command: &str) -> Run {
        discreetly(self.command(command).env("SOPS_AGE_KEY_FILE", self.sandbox.path("key")))
    }

    fn data(&self, secret: &str) -> Vec<String> {
        live_data(self.cluster, self.name, secret)
    }
}

#[test]
#[ignore = "needs cluster, sops, age-keygen"]
fn objects_are_decrypted_with_the_keys_of_the_environment() {
    let shop = Shop::new("sops-age", "");
    let age = &shop.recipient;
    shop.object(
        "Secret",
        "till",
        "stringData: {zed: hunter1, abc: 'yes'}\ndata: {raw: aHVudGVyMg==}",
        age,
    );
    shop.object("ConfigMap", "menu", "data: {pin: hunter3}", age);
    // Only the second object loses its MAC.
    let patch = "patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /immutable, value: false}'}]";
    shop.render(&format!("resources: [till.yaml, menu.yaml]\n{patch}"));
    shop.sandbox.write(".sops.yaml", "not: [valid");

    discreetly(&mut shop.command("apply"))
        .exits(2)
        .says("cannot decrypt Secret `sops-age/till`")
        .says(&age[6..]);
    assert_eq!(shop.cluster.get("namespace sops-age"), None);
    shop.with_key("apply").exits(0);
    assert_eq!(shop.data("till"), ["abc=yes", "raw=hunter2", "zed=hunter1"]);
    assert_eq!(shop.cluster.get("configmap menu -n sops-age").unwrap()["data"]["pin"], "hunter3");
    shop.with_key("plan").exits(0);

    shop.cluster
        .kubectl(r#"patch configmap menu -n sops-age -p {"data":{"pin":"hunter4"}}"#)
        .exits(0);
    shop.with_key("plan").exits(1).prints("data.pin");
    shop.with_key("state drift").exits(1).prints("menu");
}

#[test]
#[ignore = "needs cluster, sops, age-keygen"]
fn a_value_that_a_controller_quotes_in_a_status_is_hidden() {
    let shop = Shop::new("sops-status", "");
    let service = "kind: Service
apiVersion: v1
metadata: {name: till, namespace: sops-status}
spec: {type: ExternalName, externalName: hunter1.example}
";
    shop.encrypt(
        "till.yaml",
        service,
        &format!("{} --encrypted-regex ^externalName$", shop.recipient),
    );
    shop.render("resources: [till.yaml]");
    shop.with_key("apply").exits(0);
    let stalled = serde_json::json!({"status": {"conditions": [{
        "type": "Stalled", "status": "True", "reason": "Unknown",
        "message": "no host hunter1.example", "lastTransitionTime": "2026-01-01T00:00:00Z",
    }]}});
    let patch = format!("patch service till -n sops-status --subresource status -p '{stalled}'");
    shop.cluster.kubectl(&patch).exits(0);
    shop.with_key("apply --wait").exits(2).says("no host ***");
    shop.with_key("status").exits(0).prints("Failed").prints("holds secret values");
}

#[test]
#[ignore = "needs cluster, sops, age-keygen"]
fn a_secret_that_does_not_open_cleanly_is_never_applied() {
    let shop = Shop::new("sops-refused", "");
    shop.object(
        "Secret",
        "till",
        "type: Opaque\nstringData:\n  a: hunter1\n  b: hunter2",
        &shop.recipient,
    );
    let sound = shop.sandbox.read("app/till.yaml");
    shop.object("Secret", "till", "stringData: {pin: 1234}", &shop.recipient);
    let number = shop.sandbox.read("app/till.yaml");
    shop.sandbox.write(
        "drench.yaml",
        shop.sandbox.read("drench.yaml") + "  secrets: {allowPlaintext: ['*/*']}\n",
    );
    for (text, message) in [
        (sound.replace("Opaque", "example.com/other"), "its MAC does not verify"),
        (sound.replace("    b: ENC", "    c: ENC"), "damaged, was moved"),
        (number, "`stringData.pin` is not a string"),
    ] {
        shop.sandbox.write("app/till.yaml", text);
        shop.render("resources: [till.yaml]");
        let said = shop.with_key("apply").exits(2).says(message).stderr;
        assert!(!said.contains("computed") && !said.contains("1234"), "{said}");
    }
    discreetly(shop.command("apply").env("PATH", "")).exits(2).says("`sops` is not on PATH");
    shop.sandbox.write("app/till.yaml", &sound[..sound.find("sops:\n").unwrap()]);
    shop.sandbox.run("render").exits(2).says("its ciphertext would be deployed");
    discreetly(&mut applier(shop.cluster, &shop.sandbox, "apply --name till app/till.yaml"))
        .exits(2)
        .says("`stringData.a` would still be encrypted");
    assert_eq!(shop.cluster.get("namespace sops-refused"), None);
}

#[test]
#[ignore = "needs cluster, sops, age-keygen"]
fn encrypted_files_in_a_generated_secret_are_decrypted_unless_it_opts_out() {
    let shop = Shop::new("sops-files", "");
    for (file, text) in [
        ("a.yaml", "pin: hunter1\n"),
        ("b.json", r#"{"pin": "hunter2"}"#),
        ("c.ini", "[till]\npin = hunter3\n"),
        ("d.key", "hunter4\n"),
        ("e.env", "# Rotated.\nZED=hunter5 a=b\nABC=\n"),
    ] {
        shop.encrypt(file, text, &shop.recipient);
    }
    shop.render(
        "namespace: sops-files
generatorOptions: {disableNameSuffixHash: true}
secretGenerator:
- {name: files, files: [a.yaml, b.json, c.ini, d.key, e.env, .dockerconfigjson=a.yaml]}
- {name: variables, envs: [e.env]}
- name: operator
  files: [a.yaml]
  options: {annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}}
",
    );
    shop.with_key("apply").exits(0);
    assert_eq!(
        shop.data("files"),
        [
            ".dockerconfigjson={\n\t\"pin\": \"hunter1\"\n}\n",
            "a.yaml=pin: hunter1\n",
            "b.json={\n\t\"pin\": \"hunter2\"\n}\n",
            "c.ini=[till]\npin = hunter3\n",
            "d.key=hunter4\n",
            "e.env=# Rotated.\nZED=hunter5 a=b\nABC=\n",
        ]
    );
    assert_eq!(shop.data("variables"), ["ABC=", "ZED=hunter5 a=b"]);
    assert_eq!(shop.data("operator"), [format!("a.yaml={}", shop.sandbox.read("app/a.yaml"))]);

    let mixed = "secretGenerator: [{name: mixed, envs: [e.env], literals: [pin=hunter6]}]";
    shop.sandbox.write("app/kustomization.yaml", mixed);
    discreetly(&mut shop.sandbox.command("render")).exits(2).says("plain data");
}

#[test]
#[ignore = "needs cluster, sops, age-keygen, gpg"]
fn age_and_openpgp_keys_come_from_the_secret_that_the_manifest_names() {
    let shop = Shop::new("sops-keys", FROM_SECRET);
    let Shop { cluster, sandbox, .. } = &shop;
    let gpg = |arguments: &str| {
        let mut gpg = sandbox.program("gpg", &format!("--batch {arguments}"));
        Run::of(gpg.env("GNUPGHOME", sandbox.path("gnupg"))).exits(0).stdout
    };
    sandbox.unpack("-- gnupg/ --\n-- tmp/ --\n");
    gpg("--passphrase '' --quick-generate-key shop@example.com future-default default never");
    let listed = gpg("--with-colons --list-keys");
    let fingerprint =
        listed.lines().find_map(|line| line.strip_prefix("fpr")).unwrap().trim_matches(':');
    sandbox.write("private", gpg("--armor --export-secret-keys"));
    sandbox.write("public", gpg("--armor --export"));
    shop.object("Secret", "by-age", "stringData: {pin: hunter1}", &shop.recipient);
    shop.object("Secret", "by-pgp", "stringData: {pin: hunter2}", &format!("--pgp {fingerprint}"));
    std::fs::remove_dir_all(sandbox.path("gnupg")).unwrap();
    shop.render("resources: [by-age.yaml, by-pgp.yaml]");

    let apply = || discreetly(shop.command("apply").env("TMPDIR", sandbox.path("tmp")));
    let store_keys = |files: &[&str]| {
        let files: String = files.iter().map(|file| format!(" --from-file={file}")).collect();
        let create =
            format!("create secret generic keys -n sops-keys --dry-run=client -o json{files}");
        let secret = Run::of(&mut sandbox.program("kubectl", &create)).exits(0).stdout;
        cluster.kubectl_with("apply --server-side -f -", &secret).exits(0);
    };
    discreetly(&mut shop.command("apply -m space")).exits(0);
    apply().exits(2).says("does not exist");
    for (files, message) in [
        (&["notes=key"][..], "holds no decryption key"),
        (&["a.agekey=private"], "not a file of age identities"),
        (&["a.asc=public"], "no private OpenPGP key in `a.asc`"),
        (&["a.agekey=key", "sops.aws-kms=public"], "does not read `sops.aws-kms`"),
    ] {
        store_keys(files);
        let said = apply().exits(2).says(message).stderr;
        assert!(!said.contains("AGE-SECRET-KEY-1") && !said.contains("BEGIN PGP"), "{said}");
    }
    assert_eq!(cluster.get("secret by-age -n sops-keys"), None);

    store_keys(&["a.agekey=key", "b.asc=private"]);
    apply().exits(0);
    assert_eq!([shop.data("by-age"), shop.data("by-pgp")], [["pin=hunter1"], ["pin=hunter2"]]);
    let leftovers = || std::fs::read_dir(sandbox.path("tmp")).unwrap().count();
    assert_eq!(leftovers(), 0);

    // In the place of `sops`, a script notes the keyring and kills the applier that started it.
    store_program(sandbox, "sops", "#!/bin/sh\nls \"$GNUPGHOME\" >>seen\nkill -9 $PPID\n");
    shop.render("resources: [by-pgp.yaml]");
    apply().exits(-1);
    assert!(sandbox.read("seen").contains("private-keys"));
    let is_swept = |_| {
        std::thread::sleep(Duration::from_millis(50));
        leftovers() == 0
    };
    assert!((0..1200).any(is_swept), "the private keys are still on disk");
}

#[test]
#[ignore = "needs cluster, sops, age-keygen"]
fn a_refusal_quotes_no_decrypted_value() {
    let shop = Shop::new("sops-quoted", "");
    let Shop { cluster, recipient, .. } = &shop;
    cluster.kubectl("create namespace sops-quoted").exits(0);
    let service = r#"{apiVersion: v1, kind: Service, metadata: {name: web, namespace: sops-quoted},
  spec: {type: "hunter<&>", ports: [{port: 80, name: "hunter\a"}]}}"#;
    shop.encrypt("web.yaml", service, &format!("{recipient} --encrypted-regex ^spec$"));
    shop.object("Secret", "till", "data: {pin: hunter is not base64}", recipient);
    shop.render("resources: [web.yaml, till.yaml]");
    shop.with_key("plan -m app")
        .exits(2)
        .says(r#"Unsupported value: "***""#)
        .says("rejects Secret `sops-quoted/till`");
}

#[test]
fn a_list_that_is_encrypted_as_a_whole_is_refused() {
    let list = "apiVersion: v1
kind: List
items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: menu}, data: {pin: 'ENC[AES256_GCM,a]'}}]
sops: {mac: 'ENC[AES256_GCM,b]'}
";
    for manifest in [MANIFEST, "    - {name: app, type: yaml, path: app/list.yaml}"] {
        let sandbox = project("shop", "", manifest);
        sandbox.write("app/kustomization.yaml", "resources: [list.yaml]");
        for kind in ["kind: List", "kind: ConfigMapList"] {
            sandbox.write("app/list.yaml", list.replace("kind: List", kind));
            sandbox.run("render").exits(2).says("encrypted this list as a whole");
        }
    }
}
