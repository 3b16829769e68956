//! How a value reads: as a reference, as words, or as noise.

use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};

use super::name::words;
use super::slices::{is_among, runs};

const SWITCHES: &str = "true false yes no on off null nil none enabled disabled";
/// How other tools say where a value is to be found.
const REFERENCES: [&str; 9] =
    ["op://", "ref+", "vault:", "file:/", "env:", "arn:", "os.environ", "process.env.", "<path:"];
/// Terms that end in a number, such as `sha256`.
const TERMS: &str = "sha base oauth route argon pbkdf pkcs ed ecdsa rsa aes chacha poly secp v";
/// What stands before the colon in `${env:PASSWORD}`, where no default follows.
const LOOKUPS: &str = "env sys file dir directory vault secret secrets configmap configmaps sm ssm";
const TOP_DIRECTORIES: &str = "home users root var etc run tmp opt usr mnt srv app data work \
    workspace builds github";
/// Words that the names of Secrets have, and those that passwords made of words have.
const IN_NAMES: &str = "credentials credential creds admin root user users login auth account db \
    database postgres postgresql mysql redis tls cert certs config";
const IN_PASSWORDS: &str = "my super very top change changeme password";
/// The length from which a word with digits in it is taken for a password.
const SHORTEST_PASSWORD: usize = 6;
const SHORTEST_RANDOM: usize = 8;
/// Few words are this long.
const LONGEST_WORD: usize = 20;

/// Whether it cannot be a credential, whatever its name: it is blank, a switch, or a reference.
pub fn is_inert(value: &str) -> bool {
    let value = value.trim();
    value.chars().all(|c| "{}[](),;~*\"'\\".contains(c))
        || is_among(value, SWITCHES)
        || REFERENCES.iter().any(|start| value.starts_with(start))
        || is_variable(value.strip_prefix("Bearer ").unwrap_or(value))
        || is_path(value)
}

fn is_variable(value: &str) -> bool {
    let within = |open, close| value.strip_prefix(open)?.strip_suffix(close);
    let is_upper = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
    };
    if let Some(action) = within("{{", "}}").or(within("{%", "%}")) {
        let is_literal =
            |text: &str| text.trim_start_matches([' ', '-', '(']).starts_with(['"', '\'']);
        return !is_literal(action) && !action.split("default").skip(1).any(is_literal);
    }
    let name = within("${", "}").or(within("$__env{", "}")).or(within("$__file{", "}"));
    name.is_some_and(|name| default_in(name).is_none())
        || within("$(", ")").is_some()
        || value.strip_prefix('$').is_some_and(is_upper)
}

/// The default in what `${` and `}` enclose: after the shell's `:-` or `:=`, or Spring's `:`.
pub fn default_in(variable: &str) -> Option<&str> {
    // The default may be another variable.
    let innermost = variable.rsplit("${").next()?.trim_end_matches('}');
    let (name, rest) = innermost.split_once(':')?;
    let is_spring = !is_among(name, LOOKUPS) && !rest.starts_with(['?', '+']);
    rest.strip_prefix(['-', '=']).or(is_spring.then_some(rest)).filter(|it| !it.is_empty())
}

fn is_path(value: &str) -> bool {
    let is_part = |b: u8| b.is_ascii_alphanumeric() || b"/._-".contains(&b);
    let Some(rest) = value.strip_prefix('/').or(value.strip_prefix("./")) else { return false };
    let is_sound = |(top, _)| is_among(top, TOP_DIRECTORIES) || !is_opaque(rest);
    rest.bytes().all(is_part) && rest.split_once('/').is_some_and(is_sound)
}

/// Whether it reads as the name of a Secret, such as `shop-db-credentials`.
pub fn is_secret_name(value: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() - letters.len() <= 2 && letters.bytes().all(|b| b.is_ascii_lowercase())
    };
    let has = |list| value.split('-').any(|part| is_among(part, list));
    value.contains('-') && value.split('-').all(is_word) && has(IN_NAMES) && !has(IN_PASSWORDS)
}

/// Whether it reads as a password, and not as a name, a number or a path.
pub fn is_opaque(value: &str) -> bool {
    let is_mixed = |part: &str| {
        part.len() >= SHORTEST_PASSWORD
            && part.contains(|c: char| c.is_ascii_digit())
            && words(part).next().map_or(part.len() >= SHORTEST_RANDOM, |it| !is_among(it, TERMS))
    };
    // A chat channel starts with `#`, and an address may hold `+`.
    let is_address = value.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    let has_signs = value.len() >= SHORTEST_PASSWORD
        && !is_address
        && value.trim_start_matches('#').contains(['!', '#', '%', '&', '+']);
    let is_login = || decoded(value).is_some_and(|text| text.contains(':') && text.is_ascii());
    has_signs || parts(value).any(is_mixed) || is_random(value) || is_login()
}

/// Whether a part of it was surely made by a machine.
pub fn is_random(value: &str) -> bool {
    parts(value).filter(|part| part.len() >= SHORTEST_RANDOM).any(|part| {
        let numbers = runs(part, |b| b.is_ascii_digit()).count();
        let pieces = numbers + words(part).count();
        let is_hex = part.len() >= 12 && part.bytes().all(|b| b.is_ascii_hexdigit());
        let is_long = part.len() >= LONGEST_WORD && (numbers > 1 || pieces == 1);
        is_hex || is_long || pieces * 3 > part.len()
    })
}

pub fn is_digest(value: &str) -> bool {
    value.len() >= 32 && value.bytes().all(|b| b.is_ascii_hexdigit())
}

fn parts(value: &str) -> impl Iterator<Item = &str> {
    runs(value, |b| b.is_ascii_alphanumeric()).map(|part| &value[part])
}

/// The text that this is the base64 of, in one line or several.
pub fn decoded(value: &str) -> Option<String> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let text = String::from_utf8(LENIENT.decode(value.replace(['\n', '\r'], "")).ok()?).ok()?;
    (!text.contains(|c: char| c.is_control() && !c.is_whitespace())).then_some(text)
}
