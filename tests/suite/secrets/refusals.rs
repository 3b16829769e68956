//! What must not reach a tree or a controller: slips, seeded values, and half-encrypted files.

use super::*;

const ALLOWED: &str = "secrets: {allowPlaintext: ['*/*']}";
const APP: &str = "    - {name: app, type: kustomize, path: app}";

#[track_caller]
fn assert_refused(sandbox: &Sandbox, rule: &str) {
    discreetly(&mut sandbox.command("build")).exits(2);
    discreetly(&mut sandbox.command("check --format json")).prints(&format!("\"{rule}\""));
}

#[test]
fn a_slip_in_a_secret_keeps_its_values_out_of_the_tree_and_the_diff() {
    let sandbox = project("shop", "", "    - {name: app, type: yaml, path: app.yaml}");
    for text in [
        "{apiVersion: v1, kind: Secret, metadata: {name: a, data: {crumb: hunter}}}",
        "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringdata: {crumb: hunter}}",
        "{apiVersion: batch/v1, kind: Secret, metadata: {name: a}, data: {crumb: hunter}}",
        "{apiVersion: v1, kind: Secrets, metadata: {name: a}, stringData: {crumb: hunter}}",
        "{apiVersion: v1, kind: secrets, metadata: {name: a}, string_data: {crumb: hunter}}",
        "{apiVersion: v1, kind: kubernetes.io/tls, metadata: {name: a}, data: {crumb: hunter}}",
        "{apiVersion: v1, kind: Service, metadata: {name: a}, stringData: {user: hunter}}",
        "{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {data: , crumb: hunter}}}",
    ] {
        sandbox.write("app.yaml", text);
        assert_refused(&sandbox, "plaintext-secret");
        discreetly(&mut sandbox.command("diff")).exits(2);
    }
}

fn carrier(spec: &str) -> String {
    format!(
        "{{apiVersion: a.example/v1, kind: Crate, metadata: {{name: a, namespace: shop}}, spec: {spec}}}"
    )
}

#[test]
fn a_secret_inside_another_object_is_refused_and_masked() {
    let manifest = "    - {name: app, type: yaml, path: app.yaml}";
    let [strict, lenient] =
        ["", "secrets: {allowPlaintext: [shop/a]}"].map(|it| project("shop", it, manifest));
    for spec in [
        "[{\"kind\": \"Secret\", metadata: {name: b}, data: {host: aHVudGVy}}]",
        "{templates: [{name: b, stringData: {crumb: hunter}}]}",
        "{kind: Secret, metadata: {name: b}, stringData: {user: '${USER}', password: hunter}}",
        "{generate: {kind: Secret, name: b, data: {type: Opaque, data: {token: aHVudGVy}}}}",
    ] {
        strict.write("app.yaml", carrier(spec));
        assert_refused(&strict, "plaintext-secret");
        strict.run("render").exits(2).says("within the Crate `shop/a`");
        lenient
            .write("app.yaml", carrier(&spec.replace("hunter", "baker").replace("aHVu", "YmFr")));
        lenient.run("render").exits(0);
        lenient.write("app.yaml", carrier(spec));
        discreetly(&mut lenient.command("diff --all")).exits(1).prints("hidden");
    }
}

#[test]
fn a_template_of_a_secret_is_no_secret() {
    let sandbox = project("shop", "", "    - {name: app, type: yaml, path: app.yaml}");
    for spec in [
        "{target: {template: {type: Opaque, data: {password: '{{ .password }}'}}}}",
        "[{kind: Secret, metadata: {name: b}, stringData: {db: shop, token: << inputs.token >>}}]",
        "[{kind: Secret, metadata: {name: b}, stringData: {url: 'amqp://me:${PASSWORD}@queue'}}]",
        "{generate: {kind: Secret, name: b, data: {type: Opaque, data: {pin: '{{ request.pin }}'}}}}",
        "{pattern: {kind: Secret, stringData: {password: '?*'}}}",
        "{base: {kind: Secret, metadata: {name: b}, stringData: {project: shop}}, patches: []}",
        "{properties: {stringData: {type: object, description: The keys and their values.}}}",
        "{sources: [{kind: Secret, name: b}]}",
    ] {
        sandbox.write("app.yaml", carrier(spec));
        sandbox.run("build").exits(0);
    }
}

/// A kustomization of one chart. `fields` are those of its manifest.
fn with_chart(template: &str, kustomization: &str, fields: &str) -> Sandbox {
    let manifest = format!("    - {{name: app, type: kustomize, path: app, {fields}}}");
    let sandbox = project("shop", ALLOWED, &manifest);
    sandbox.write("app/charts/till/Chart.yaml", "{apiVersion: v2, name: till, version: 1.0.0}");
    sandbox.write("app/charts/till/values.yaml", "password: by-hand");
    sandbox.write("app/charts/till/templates/all.yaml", template);
    let charts = "helmCharts: [{name: till, releaseName: till}]";
    sandbox.write("app/kustomization.yaml", format!("{charts}\n{kustomization}"));
    sandbox
}

fn object(kind: &str, name: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n{rest}\n")
}

#[test]
fn a_seeded_credential_is_refused_in_any_kind() {
    for data in [
        "token: {{ uuidv4 }}",
        "pin: '{{ randNumeric 4 }}'",
        "settings: |\n    [signing]\n    key = \"{{ randAlpha 10 | b64enc }}\"",
        "url: amqp://till:{{ randAlpha 12 }}@queue",
        "blob: {{ genPrivateKey \"ed25519\" | b64enc }}",
        "trusted: {{ (genCAWithKey \"a\" 1 (genPrivateKey \"ecdsa\")).Cert | quote }}",
    ] {
        let sandbox = with_chart(&object("ConfigMap", "a", &format!("data:\n  {data}")), "", "");
        assert_refused(&sandbox, "seeded-credential");
    }
}

#[test]
fn randomness_that_is_no_credential_only_warns() {
    let marks = "  annotations:\n    roll: {{ randAlphaNum 8 }}\n    \
                 checksum/key: {{ genPrivateKey \"ecdsa\" | sha256sum }}";
    for (kind, field) in [("ConfigMap", "data"), ("Secret", "stringData")] {
        let rest = format!("{marks}\n{field}:\n  password: {{{{ .Values.password }}}}");
        with_chart(&object(kind, "a", &rest), "", "").run("build").exits(0).says("a fixed seed");
    }
}

#[test]
fn a_seeded_value_is_followed_out_of_an_object_that_is_left_out() {
    let made = object("Secret", "made", "stringData:\n  crumb: {{ randAlphaNum 12 }}\n  user: me");
    let own = "apiVersion: v1\nkind: Pod\nmetadata: {name: own}\n\
               spec: {containers: [{name: a, image: a, args: [--password=$(CRUMB)]}]}\n---\n\
               {apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {crumb: x}}";
    let copy = |key: &str| {
        format!(
            "replacements:\n- source: {{name: made, fieldPath: stringData.{key}}}\n  \
             targets: [{{select: {{kind: Secret, name: own}}, fieldPaths: [stringData.crumb]}}]"
        )
    };
    let var = "vars:\n- name: CRUMB\n  objref: {apiVersion: v1, kind: Secret, name: made}\n  \
               fieldref: {fieldPath: stringData.crumb}";
    let sandbox = |step: &str| {
        let kustomization = format!("resources: [own.yaml]\n{step}");
        let sandbox = with_chart(&made, &kustomization, "filter: {not: {name: made}}");
        sandbox.write("app/own.yaml", own);
        sandbox
    };
    assert_refused(&sandbox(&copy("crumb")), "seeded-secret");
    assert_refused(&sandbox(var), "seeded-credential");
    sandbox(&copy("user")).run("build").exits(0).prints("crumb: me");
}

/// A Secret that is made of one file, which the real `sops` has encrypted.
fn with_encrypted(field: &str, name: &str, text: &str, flags: &str) -> Sandbox {
    let sandbox = project("shop", "", APP);
    let generator = format!("secretGenerator: [{{name: a, namespace: shop, {field}: [{name}]}}]");
    sandbox.write("app/kustomization.yaml", generator);
    sandbox.write(&format!("app/{name}"), text);
    let run = |program, arguments: &str| Run::of(&mut sandbox.program(program, arguments)).exits(0);
    run("age-keygen", "-o key");
    let public = run("age-keygen", "-y key").stdout;
    run("sops", &format!("encrypt -i --age {} {flags} app/{name}", public.trim()));
    sandbox
}

#[test]
#[ignore = "needs sops, age-keygen"]
fn an_encrypted_file_passes_only_while_all_its_values_are_encrypted() {
    for (name, text, added) in [
        ("a.yaml", "# why\na: [1, true, '', null]\n---\nb: {c: x}\n", "crumb: hunter\n"),
        ("a.yaml", "a: b\n", "    crumb: hunter\n"),
        ("a.yaml", "a: b\n", "# password: hunter\n"),
        ("a.env", "# why\nA=1\nB=\n", "sops_crumb=hunter\n"),
        ("a.ini", "; why\n[db]\na = 1\n", "crumb = hunter\n"),
    ] {
        let sandbox = with_encrypted("files", name, text, "");
        sandbox.run("build").exits(0);
        let path = format!("app/{name}");
        sandbox.write(&path, sandbox.read(&path) + added);
        assert_refused(&sandbox, "plaintext-secret");
    }
    let text = r#"{"a": "x", "b": [{"c": "hunter"}]}"#;
    let sandbox = with_encrypted("files", "a.json", text, "--encrypted-regex ^a$");
    assert_refused(&sandbox, "plaintext-secret");
    with_encrypted("files", "a.bin", "hunter", "").run("build").exits(0);
}

#[test]
#[ignore = "needs sops, age-keygen"]
fn export_lets_no_controller_store_a_generated_secret_as_ciphertext() {
    let export = |sandbox: &Sandbox, how: &str| {
        sandbox.run(&format!("export {how} --source oci://registry.example/shop"))
    };
    let whole = with_encrypted("files", "a.env", "A=1\n", "");
    export(&whole, "flux").exits(0).prints("provider: sops");
    let spread = with_encrypted("envs", "a.env", "A=1\n", "");
    export(&spread, "flux").exits(2).says("Flux would store ciphertext in Secret `shop/a-");
    for sandbox in [&whole, &spread] {
        export(sandbox, "argocd").exits(2).says("Argo CD cannot decrypt");
        export(sandbox, "argocd --plugin sops").exits(0).prints("plugin:").says("encrypted files");
    }
    let off = "spec:\n  delivery: {flux: {spec: {decryption: null}}}";
    whole.write("drench.yaml", whole.read("drench.yaml").replace("spec:", off));
    export(&whole, "flux").exits(2).says("no `decryption`");
}
