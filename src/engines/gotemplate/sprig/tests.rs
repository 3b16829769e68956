//! What no recorded output can show: the properties of random values and keys, and the limits.

use std::collections::BTreeSet;

use p256::ecdsa::signature::Verifier;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePublicKey;
use rsa::traits::PublicKeyParts;
use x509_cert::Certificate;
use x509_cert::der::{DecodePem, Encode};
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};

use crate::diagnostic::Sources;
use crate::engines::gotemplate::{
    Context, MissingKey, Namespace, Options, Pure, Template, Value, Vary,
};

fn render(seed: &str, text: &str) -> Result<String, String> {
    let source = Sources::default().add_file("test".into(), text.into());
    let template = Template::parse(source, super::lookup).unwrap();
    let mut namespace = Namespace::default();
    namespace.add("test", &template);
    let pure = Some(Pure { seed: seed.into(), vary: Vary::Nothing });
    let options = Options { functions: super::lookup, missing_key: MissingKey::Fails, pure };
    let output = Context::new(&namespace, &(), options).render("test", &Value::Nil);
    output.map(|output| String::from_utf8(output.text).unwrap()).map_err(|error| error.to_string())
}

/// What the template prints between `|` marks.
fn parts<const N: usize>(text: &str) -> [String; N] {
    let printed = render("", text).unwrap();
    printed.split('|').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn all_randomness_comes_from_the_seed() {
    let calls = [
        "randAlphaNum 20",
        "randBytes 20",
        "randInt 0 1000000000",
        "uuidv4",
        "shuffle \"abcdefghijklmnop\"",
        "encryptAES \"key\" \"text\"",
        "bcrypt \"flour\"",
        "genPrivateKey \"ecdsa\"",
        "genPrivateKey \"ed25519\"",
        "(genCA \"ca\" 1).Cert",
    ];
    for call in calls {
        let [first, again, other] =
            ["a", "a", "b"].map(|seed| render(seed, &format!("{{{{ {call} }}}}")).unwrap());
        assert_eq!(first, again, "{call}");
        assert_ne!(first, other, "{call}");
    }
}

#[test]
fn random_values_cover_their_whole_range() {
    let calls = [
        ("randAlphaNum 5000", 62),
        ("randAlpha 5000", 52),
        ("randNumeric 5000", 10),
        ("randAscii 5000", 95),
        ("range 500 }}{{ randInt 2 9 }}{{ end", 7),
        ("range 500 }}{{ shuffle \"abcd\" | trunc 1 }}{{ end", 4),
    ];
    for (call, count) in calls {
        let printed = render("", &format!("{{{{ {call} }}}}")).unwrap();
        assert_eq!(printed.chars().collect::<BTreeSet<_>>().len(), count, "{call}");
    }
}

#[test]
fn a_range_over_a_month_starts_before_january() {
    let text = r#"{{ range (toDate "2006-01" "2020-03").Month }}{{ . }} {{ end }}"#;
    assert_eq!(render("", text).unwrap(), "%!Month(0) January February ");
}

#[test]
fn a_password_hash_verifies() {
    let [line] = parts(r#"{{ htpasswd "baker" "flour" }}"#);
    let hash = line.strip_prefix("baker:").unwrap();
    assert!(bcrypt::verify("flour", hash).unwrap() && !bcrypt::verify("yeast", hash).unwrap());
}

#[test]
fn a_certificate_is_signed_by_its_authority_and_holds_its_key() {
    // The leaf is read first, so it is what makes the authority.
    let [leaf, key, ca] = parts(
        r#"{{ $ca := genCA "ca" 9 }}{{ $leaf := genSignedCert "web" (list "10.0.0.1") (list "web.example") 2 $ca -}}
           {{ $leaf.Cert }}|{{ $leaf.Key }}|{{ $ca.Cert }}"#,
    );
    let [leaf, ca] = [leaf, ca].map(|text| Certificate::from_pem(text).unwrap());
    let public = |certificate: &Certificate| {
        let der = certificate.tbs_certificate().subject_public_key_info().to_der().unwrap();
        rsa::PublicKey::from_public_key_der(&der).unwrap()
    };
    let (signed, signature) =
        (leaf.tbs_certificate(), leaf.signature().raw_bytes().try_into().unwrap());
    let verifier = rsa::pkcs1v15::VerifyingKey::<sha2::Sha256>::new(public(&ca));
    verifier.verify(&signed.to_der().unwrap(), &signature).unwrap();

    let key = rsa::PrivateKey::from_pkcs1_pem(&key).unwrap();
    assert_eq!((key.to_public_key(), key.size() * 8), (public(&leaf), 2048));
    assert_eq!(
        (signed.subject().to_string(), signed.issuer().to_string()),
        ("CN=web".into(), "CN=ca".into())
    );
    assert_eq!(signed.validity().not_after.to_string(), "2000-01-03T00:00:00Z");
    assert_eq!(signed.get_extension::<SubjectAltName>().unwrap().unwrap().1.0.len(), 2);
    let is_ca = |it: &Certificate| {
        it.tbs_certificate().get_extension::<BasicConstraints>().unwrap().unwrap().1.ca
    };
    assert_eq!((is_ca(&ca), is_ca(&leaf)), (true, false));
}

#[test]
fn a_custom_certificate_signs_only_with_its_own_key() {
    let sign = |key: &str| {
        let start = r#"{{ $ca := genCAWithKey "ca" 1 (genPrivateKey "ed25519") }}"#;
        let custom = format!("buildCustomCert (b64enc $ca.Cert) (b64enc {key})");
        render(
            "",
            &format!(
                r#"{start}{{{{ (genSignedCertWithKey "web" nil nil 1 ({custom}) $ca.Key).Cert }}}}"#
            ),
        )
    };
    let leaf = Certificate::from_pem(sign("$ca.Key").unwrap()).unwrap();
    assert_eq!(leaf.tbs_certificate().issuer().to_string(), "CN=ca");
    assert!(sign(r#"(genPrivateKey "ed25519")"#).unwrap_err().contains("does not belong"));
}

#[test]
fn a_huge_result_is_refused() {
    let calls = [
        ("until 2000000000", "more than 128 MiB"),
        ("untilStep 9223372036854775807 -9223372036854775807 -1", "more than 128 MiB"),
        ("seq 2000000000", "more than 128 MiB"),
        ("repeat 9223372036854775807 \"ab\"", "more than 128 MiB"),
        ("indent 2000000000 \"a\"", "more than 128 MiB"),
        ("repeat 20000 \"a\" | replace \"a\" (repeat 20000 \"b\")", "more than 128 MiB"),
        ("until 20000 | join (repeat 20000 \"b\")", "more than 128 MiB"),
        ("randAlpha 2000000000", "random characters"),
        ("randBytes 2000000000", "random characters"),
        ("$d := dict }}{{ set $d \"self\" $d | deepCopy", "holds itself"),
        ("$d := dict }}{{ set $d \"self\" $d | toJson", "holds itself"),
        (
            "$l := list (repeat 1000000 \"a\") }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}{{ toJson $l",
            "128 MiB",
        ),
    ];
    for (call, reason) in calls {
        let error = render("", &format!("{{{{ {call} }}}}")).unwrap_err();
        assert!(error.contains(reason), "{call}: {error}");
    }
}
