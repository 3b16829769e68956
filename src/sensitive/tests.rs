use serde_json::{Value, json};

use super::*;

/// Each text has its credentials between `«` and `»`.
#[track_caller]
fn assert_found(marked: &[&str]) {
    let wrong = marked.iter().filter_map(|expected| {
        let text = expected.replace(['«', '»'], "");
        let mut found = text.clone();
        for span in spans(&text).into_iter().rev() {
            found.replace_range(span.clone(), &format!("«{}»", &text[span]));
        }
        (found != *expected).then(|| format!("expected {expected:?}\n   found {found:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_name_says_that_its_value_is_a_credential() {
    for name in "password rootPassword DB_PASS PGPASSWORD db.password2 admin-pw --bind-password \
        DB_PASSWORD_PROD passwordHash token GITHUB_TOKEN authtoken tokenBase64 clientSecret secret \
        JWT_SECRET apiKey APIKey X-Api-Key apikey AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE tls.key \
        privateKey credentials.json Authorization .htpasswd example.com/api-token pin \
        LDAP_PASSWORD_ACCOUNT mailPasswordEmail NEXT_PUBLIC_DB_PASSWORD MIN_IO_SECRET_KEY adminSecret"
        .split(' ')
    {
        assert!(holds_credential(name, "swordfish"), "{name}");
    }
}

#[test]
fn what_is_plainly_no_credential_is_shown() {
    for (name, value) in [
        ("secretName", "web-tls-5k8g2h7b9m"),
        ("automountServiceAccountToken", "false"),
        ("passwordKey", "admin-password"),
        ("existingSecretPasswordKey", "password"),
        ("existingSecret", "postgres14"),
        ("imagePullSecrets", "registry"),
        ("tlsSecret", "web"),
        ("rootSecret", "minio-root-v2"),
        ("backup_secret", "s3-credentials"),
        ("keyVault", "kv-bakery-test02"),
        ("PWD", "/builds/bakery2031/till"),
        ("RESET_PASSWORD_EMAIL", "help@shop.example"),
        ("MIN_PASSWORD_CHARS", "12"),
        ("existingSecretPassword", "admin"),
        ("NEXT_PUBLIC_API_KEY", "a1b2c3d4e5f6"),
        ("password", "${DB_PASSWORD:}"),
        ("password", "${env:DB_PASSWORD}"),
        ("password", "${DB_PASSWORD:${FALLBACK}}"),
        ("tokenTTL", "1h"),
        ("token_url", "https://id.example/oauth2/token"),
        ("maxTokens", "4096"),
        ("PASSWORD_FILE", "pw.txt"),
        ("password", "$(DB_PASSWORD)"),
        ("password", "${DB_PASSWORD}"),
        ("password", ""),
        ("token", "/var/run/secrets/token"),
        ("key", "node-role.kubernetes.io/control-plane"),
        ("topologyKey", "topology.kubernetes.io/zone"),
        ("publicKey", "AAAAC3NzaC1lZDI1NTE5AAAAIJx8"),
        ("bypass", "local"),
        ("checksum", "9f86d081884c7d659a2feaa0c55ad015"),
        ("nginx.ingress.kubernetes.io/auth-secret", "basic-auth"),
        ("external-secrets.io/component", "webhook"),
        ("image", "registry.example/vault-token:1.2@sha256:0f1e2d3c4b5a69788796a5b4c3d2e1f0"),
        ("member", "serviceAccount:ci@project.iam.example"),
        ("url", "ssh://git@git.example:22/shop.git"),
    ] {
        assert!(!holds_credential(name, value), "{name}: {value}");
    }
}

#[test]
fn under_a_doubtful_name_the_value_decides() {
    for value in ["hunter2", "dXNlcjpwYXNz", "9f86d081884c7d65", "Tr0ub4dor&3"] {
        assert!(holds_credential("key", value) && !holds_credential("color", value), "{value}");
    }
}

#[test]
fn settings_are_found_in_any_syntax() {
    assert_found(&[
        "host: db\npassword: «two words» # why\nport: 5432",
        "password: \"«a\\\"b»\"\nuser: 'me'",
        "password:«slip»",
        "password: «{open»",
        "password: «[open»",
        "password: «\"open»\n  «and on\"»\nuser: me",
        "password: '«it's»'",
        "privateKey: |\n  «one»\n\n  «two»\nnext: shown",
        "password:\n  «below»\nnext: shown",
        "passwords:\n  admin: «a»\n  enabled: true\ntokens:\n- «b»\nnext: shown",
        "secret:\n  name: db\n  value: «a»",
        "db: {user: me, password: «a», port: 1}",
        "secret: {name: db}",
        r#"{"user":"me","password":"«a»","pin":«1234»,"port":1}"#,
        r#""{\"token\":\"«a»\",\"port\":1}""#,
        "[db]\npassword = «a b»\nuser = me",
        "export API_KEY=«a»\nPGPASSWORD=«a» psql -h db",
        "Server=db;Password=«a b»;Port=1",
        "<db><password>«a»</password><user>me</user></db>",
        "<property name=\"db.password\" value=\"«a»\"/>",
        "requirepass «a»\nmaxmemory 1gb\nproxy_pass http://web;",
        "CREATE USER me WITH PASSWORD '«a»';\nCREATE USER me IDENTIFIED BY '«a»';",
        "- name: DB_PASSWORD\n  value: «a»\n- name: HOST\n  value: db\n- value: «b»\n  name: TOKEN",
        "[{name: TOKEN, value: «a»}, {name: HOST, value: db}]",
        "- op: add\n  path: /stringData/any\n  value: «a»",
        "kind: Secret\ndata:\n  any: «YQ==»",
        "password: {{ .Values.password | quote }}\ntoken: \"{{ include \"t\" . }}\"",
        "password: «{{ .Values.password | default \"a\" }}»",
        "The token: it is read at the start.",
        "putenv(\"API_TOKEN\", \"«a»\"); define( 'DB_PASSWORD', '«a»' ); define('DB_HOST', 'db');",
        "machine git.example login me password «a» machine b login you password «b»",
        "Then login with password and code.",
        "location / { proxy_set_header X-Auth-Token «a»; proxy_set_header Host web; }",
        "RequestHeader set X-Api-Key \"«a»\"\nproxy_set_header Authorization $http_authorization;",
        "db.password=«${PASS:a}»\nlogin=${DB_PASSWORD:«a»}\nhost=${DB_HOST:db}",
        "literals: [a=b, \"token:«a»\"]",
        "The file to write the\ntoken into.",
    ]);
}

#[test]
fn arguments_are_found() {
    assert_found(&[
        "--password=«a»",
        "run --db-password=«a» --token «b» --password-file /p --verbose",
        "- --password\n- «a»\n- --port\n- '1'",
        "- --token\n- «a: b»\nport: 1",
        r#"["--token", "«a»", "--api-key=«b c»", "--port", "1"]"#,
        "java -Djavax.net.ssl.keyStorePassword=«a» -jar app.jar",
        "mysql -u root -p«a» shop; redis-cli -a «b» ping",
        "curl -u me:«a» -H \"Authorization: «Token b»\" https://x.example",
        "mysql -p\"$ROOT_PASSWORD\" --token \"$(cat /t)\"; kubectl get secret db -o yaml",
    ]);
}

#[test]
fn a_command_may_be_a_list() {
    assert_found(&[
        "command: [/bin/redis-cli, -a, «a», ping]\nother: [ls, -a, b]",
        "command:\n- mariadb-admin\nargs:\n- -p«a»\nports:\n- -p80",
        r#"["curl", "--user", "me:«a b»", "mysql:80"]"#,
    ]);
    let pod = |x: &str| {
        json!([
            {"command": ["valkey-cli"], "args": ["-h", "cache", "-a", x, "ping"]},
            {"command": ["/usr/bin/mysqldump", "-uroot", format!("-p{x}"), "shop"]},
            {"command": ["mysql", "-p", "shop", "-p$(PASSWORD)"]},
            {"command": ["curl", "-u", format!("me:{x}"), "web"]},
            {"command": ["ls", "-a", "web"], "args": ["-p80"]},
        ])
    };
    assert_eq!(masked(&pod("a b"), Subject::Object), pod(MASK));
}

#[test]
fn a_password_of_words_is_not_taken_for_the_name_of_a_secret() {
    for (name, value) in [
        ("adminSecret", "correct-horse-battery"),
        ("adminSecret", "my-admin-secret"),
        ("dbSecret", "db-x7k2m9q4"),
        ("clientSecret", "shop-db-credentials"),
    ] {
        assert!(holds_credential(name, value), "{name}: {value}");
    }
}

#[test]
fn forms_are_found_under_any_name() {
    let token = format!("a: «{}_{}»", "ghp", "aB3".repeat(12));
    let key =
        |kind| format!("«-----BEGIN {kind} KEY-----»\n «MIIE»\n«-----END {kind} KEY-----»\nz");
    assert_found(&[
        "a: postgres://me:«p@ss»@db:5432/shop",
        "a: amqp://me:«a/b»@mq",
        "a: amqp://me:«a: b»@mq",
        "a: http://web:80, or write to me@mail.example",
        "a: redis://:«a»@cache",
        "a: postgres://me:$(PASSWORD)@db",
        "a: me:«a»@tcp(db:3306)/shop",
        "a: https://«0a1b2c3d4e5f»@errors.example/1",
        "a: https://x.example/f?v=1&access_token=«a»&b=2",
        "a: https://hooks.slack.com/services/«T0/B0/x»",
        "a: «eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln»",
        "a: Bearer «abc123def»",
        "me:«$apr1$abcdefgh$ijklmnopqrstuv»",
        "a: «cGFzc3dvcmQ6IGh1bnRlcjIK»",
        "a: sk-learn-pipeline-runner",
        "-----BEGIN CERTIFICATE-----\nMIIE\n-----END CERTIFICATE-----",
        &token,
        &key("RSA PRIVATE"),
    ]);
}

#[test]
fn a_message_keeps_its_reasons() {
    for message in ["token: expected a string", "cannot get https://id.example/token: refused"] {
        assert_eq!(masked_prose(message), message);
    }
    assert_eq!(masked_prose("no `https://me:a@x/?token=b`"), "no `https://me:***@x/?token=***`");
}

#[test]
fn an_object_of_any_kind_is_masked() {
    let object = |x: &str| {
        json!({
            "metadata": {"annotations": {"checksum/config": x, "note": "shown"}},
            "env": [{"name": "DB_PASSWORD", "value": x}, {"name": "HOST", "value": "db"}],
            "args": ["--token", x, format!("--password={x}"), "--port", "1"],
            "valueFrom": {"configMapKeyRef": {"key": "server.k8sclient.retry"}},
            "volume": {"secret": {"secretName": "db", "defaultMode": 420}},
            "data": [{"secretKey": "password", "remoteRef": {"key": "shop/db"}}],
            "extra": [{"kind": "Secret", "data": {"any": x}}, {"kind": "Secret", "name": "db"}],
        })
    };
    assert_eq!(masked(&object("a"), Subject::Object), object(MASK));
    let braced = json!({"abc": null});
    assert_eq!(masked(&braced, Subject::Named("db.password")), MASK);
}

#[test]
fn a_slip_does_not_make_a_secret_public() {
    for mut secret in [
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"stringData": {"a": "x"}}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"labels": {"data": {"a": "x"}}}}),
        json!({"apiVersion": "v1", "kind": "Secret", "stringdata": {"a": "x"}}),
        json!({"apiVersion": "apps/v1", "kind": "Secret", "data": {"a": "x"}}),
        json!({"apiVersion": "a.example/v1", "kind": "Secret", "data": {"a": "x"}}),
        json!({"apiVersion": "v1", "kind": "Secret\u{200b}", "data": {"a": "x"}}),
        json!({"apiVersion": "v1", "kind": "Secert", "data": {"a": "x"}}),
    ] {
        assert!(is_secret(&secret) && data_of(&secret) == [&json!({"a": "x"})], "{secret}");
        secret = masked(&secret, Subject::Object);
        assert!(!secret.to_string().contains("\"x\""), "{secret}");
    }
    assert!(!is_secret(&json!({"apiVersion": "a.example/v1", "kind": "Secret", "spec": {}})));
}

#[test]
fn a_secret_in_git_shows_what_is_no_credential() {
    let secret = |host: &str, x: &str, part: &str| {
        let routing = format!(
            "channel: '#bakers'\nto: a+b@c.example\nurl: https://ping.example/{part}\napi_key: {part}\n"
        );
        json!({
            "kind": "Secret",
            "data": {"host": host},
            "stringData": {"alerts.yaml": routing, "password": x, "key": x, "other": x},
        })
    };
    let shown = masked(&secret("ZGI=", "hunter2", "0a1b2c3d4e5f6a7b8c9d"), Subject::Committed);
    assert_eq!(shown, secret("db", MASK, MASK));
}

#[test]
fn two_sides_say_which_secrets_differ() {
    let side = |[a, b, c]: [&str; 3], first: &[Value]| {
        let env = [first, &[json!({"name": "TOKEN", "value": a})]].concat();
        json!({"env": env, "file": format!("a_password: {b}\nb_password: {c}\n")})
    };
    let added = |value| [json!({"name": "PIN", "value": value})];
    let (mut old, mut new) = (side(["1", "2", "3"], &[]), side(["1", "2", "4"], &added("5")));
    let marks = Marks { same: "=", differing: ["<", ">"] };
    assert!(mask_both([Some(&mut old), Some(&mut new)], Subject::Object, marks));
    assert_eq!(old, side(["=", "(hidden)", "(hidden old)"], &[]));
    assert_eq!(new, side(["=", "(hidden)", "(hidden new)"], &added("=")));
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(13),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_text_gives_spans_in_order(
        text in r#"(password|name|value|--token|://|-----BEGIN |PRIVATE KEY-----|[-:=@"'\\{}\[\]<>|$(), \n#é]|a1){0,24}"#
    ) {
        let spans = spans(&text);
        assert!(spans.is_sorted_by(|a, b| a.end <= b.start));
        assert!(spans.into_iter().all(|span| !text[span].contains('\n')));
    }
}

#[test]
fn the_password_of_an_account_is_found_by_its_position() {
    assert_found(&[
        "listen stats\n  stats uri /\n  stats auth  admin:«rye»\n  stats refresh 10s",
        "userlist staff\n  user ann insecure-password «rye» groups bakers",
        "user worker on >«rye» >«spelt» ~jobs:* +@all\nuser default off",
        "users.acl: \"user worker on <«rye» +get\"",
        "redis-cli ACL SETUSER worker on '>«rye»'",
        "user worker on #«5e884898da28047151d0e56f8dc6292773603d0d6aabbdd62a11ef721d1542d8»",
        "\"ann\" \"«two words»\"\n\"bob\"\t\"«a\"\"b»\" \"\"",
        "userlist.txt: '\"ann\" \"«rye»\"'",
        "<match **>\n  aws_sec_key «rye»\n  s3_bucket logs\n</match>",
        "user nginx;\necho user root >log\nuser worker on >${PASSWORD}\nstats auth $USER:$PASSWORD",
        "\"$dir\" \"file\"\n\"a\" \"b\" \"c\"\n\"GET /\" \"curl\"",
    ]);
}
