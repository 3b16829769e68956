//! The Sprig 3.3 functions, less `env` and `expandenv`, which Helm removes, and `fail` and
//! `getHostByName`, which it replaces.
//!
//! Where Go would panic, a function fails, so most `must` functions equal their plain twins.

mod case;
mod crypto;
mod dicts;
mod encoding;
pub mod json;
mod lists;
mod logic;
mod numbers;
mod paths;
mod random;
pub(super) mod regex;
pub mod semver;
mod strings;
#[cfg(test)]
mod tests;
mod time;
pub mod tree;
mod url;

pub use time::parse_time;

use super::{Function, Result, Str, Value, fmt};

const FAMILIES: [fn(&str) -> Option<Function>; 15] = [
    strings::lookup,
    logic::lookup,
    dicts::lookup,
    lists::lookup,
    numbers::lookup,
    encoding::lookup,
    regex::lookup,
    semver::lookup,
    case::lookup,
    json::lookup,
    random::lookup,
    crypto::lookup,
    paths::lookup,
    time::lookup,
    url::lookup,
];

pub fn lookup(name: &str) -> Option<Function> {
    FAMILIES.iter().find_map(|family| family(name))
}

/// What `toString` gives: `%v`, except that bytes are text.
fn to_string(value: &Value) -> Result<Str> {
    match value {
        Value::Str(text) | Value::Bytes(text) => Ok(text.clone()),
        _ => fmt::to_text(value),
    }
}

/// The characters of a Go string, with U+FFFD for each byte that is not UTF-8.
fn chars(text: &[u8]) -> impl Iterator<Item = char> + '_ {
    fmt::runes(text).map(|(c, _)| c)
}

/// A count that Go panics on if it is negative.
fn count(value: &Value) -> Result<usize> {
    value.integer().try_into().map_err(|_| "the count is negative".into())
}
