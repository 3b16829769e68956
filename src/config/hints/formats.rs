//! The forms that a string can be asked to have.

use std::net::IpAddr;
use std::sync::LazyLock;

use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Labels of 1 to 63 letters, digits and inner hyphens, with dots between them.
    Hostname,
    /// A URL with a scheme.
    Url,
    /// An email address.
    Email,
    /// An IPv4 or IPv6 address.
    Ip,
    /// An IPv4 or IPv6 address with a prefix length.
    Cidr,
    /// 8-4-4-4-12 hexadecimal digits.
    Uuid,
    /// Three numbers, with an optional `v`, prerelease and build.
    Semver,
    /// A date and time as in RFC 3339.
    Datetime,
}

impl Format {
    /// Its name in a JSON Schema, what it is called in a message, and an example.
    pub fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Hostname => ("hostname", "a hostname", "shop.example"),
            Self::Url => ("url", "a URL", "https://shop.example/cart"),
            Self::Email => ("email", "an email address", "ops@shop.example"),
            Self::Ip => ("ip", "an IP address", "192.0.2.1"),
            Self::Cidr => ("cidr", "a CIDR range", "192.0.2.0/24"),
            Self::Uuid => ("uuid", "a UUID", "123e4567-e89b-12d3-a456-426614174000"),
            Self::Semver => ("semver", "a semantic version", "1.2.3"),
            Self::Datetime => ("date-time", "a date and time", "2030-01-31T09:00:00Z"),
        }
    }
}

/// A validator that knows these formats, fetches nothing, and matches patterns in linear time.
pub fn validator(schema: &serde_json::Value) -> Result<Validator, ValidationError<'static>> {
    jsonschema::options()
        .with_draft(Draft::Draft202012)
        .offline()
        .with_pattern_options(PatternOptions::regex())
        .should_validate_formats(true)
        .should_ignore_unknown_formats(false)
        .with_format("hostname", is_hostname)
        .with_format("url", |text| URL.is_match(text) && !text.contains(char::is_control))
        .with_format("email", |text| EMAIL.is_match(text))
        .with_format("ip", |text| text.parse::<IpAddr>().is_ok())
        .with_format("cidr", is_cidr)
        .with_format("semver", |text| SEMVER.is_match(text))
        .build(schema)
}

static URL: LazyLock<Regex> = LazyLock::new(|| {
    let host = r"\[[0-9A-Fa-f:.]+(%25[\w.-]+)?\]|[^/?# :@\[\]\\^`{|}]*";
    let authority = format!(r"//([^/?# ]*@)?({host})(:[0-9]*)?([/?#].*)?");
    whole(&format!("[A-Za-z][A-Za-z0-9+.-]*:({authority}|/?([^/].*)?)"))
});
static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| whole(r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}"));
static SEMVER: LazyLock<Regex> = LazyLock::new(|| {
    let parts = r"[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*";
    whole(&format!(r"v?[0-9]+\.[0-9]+\.[0-9]+(-{parts})?(\+{parts})?"))
});

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^{pattern}$")).expect("a valid pattern")
}

fn is_hostname(text: &str) -> bool {
    text.split('.').all(|label| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    })
}

fn is_cidr(text: &str) -> bool {
    let (address, length) = text.split_once('/').unwrap_or_default();
    match (address.parse::<IpAddr>(), length.parse::<u8>()) {
        (Ok(address), Ok(bits)) if !length.starts_with('+') => {
            bits <= if address.is_ipv4() { 32 } else { 128 }
        }
        _ => false,
    }
}
