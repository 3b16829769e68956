//! The Sprig 3.3 functions, less `env` and `expandenv`, which Helm removes, and `fail` and
//! `getHostByName`, which it replaces.
//!
//! Where Go would panic, a function fails, so most `must` functions equal their plain twins.

mod arguments;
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

use super::Function;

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
