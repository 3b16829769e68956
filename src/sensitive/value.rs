//! How a value reads: as a reference, as words, or as noise.

use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};

use super::name::words;
use super::{is_among, runs};

const SWITCHES: &str = "true false yes no on off null nil none enabled disabled";
/// How other tools say where a value is to be found.
const REFERENCES: [&str; 9] =
    ["op://", "ref+", "vault:", "file:/", "env:", "arn:", "os.environ", "process.env.", "<path:"];
/// Terms that end in a number, such as `sha256`.
const TERMS: &str = "sha base oauth route argon pbkdf pkcs ed ecdsa rsa aes chacha poly secp v";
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
    // What follows `:-` or `:=` is a default, and so a value.
    let has_default = |name: &str| {
        [":-", ":="].iter().any(|sign| name.split_once(sign).is_some_and(|(_, it)| !it.is_empty()))
    };
    name.is_some_and(|name| !has_default(name))
        || within("$(", ")").is_some()
        || value.strip_prefix('$').is_some_and(is_upper)
}

fn is_path(value: &str) -> bool {
    let is_part = |b: u8| b.is_ascii_alphanumeric() || b"/._-".contains(&b);
    let rest = value.strip_prefix('/').or(value.strip_prefix("./"));
    rest.is_some_and(|rest| rest.contains('/') && rest.bytes().all(is_part) && !is_opaque(rest))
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
