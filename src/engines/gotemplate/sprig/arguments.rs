//! Reads arguments as Go does.

use crate::engines::gotemplate::{Result, Str, Value, fmt};

/// What `toString` gives: `%v`, except that bytes are text.
pub fn to_string(value: &Value) -> Result<Str> {
    match value {
        Value::Str(text) | Value::Bytes(text) => Ok(text.clone()),
        _ => fmt::to_text(value),
    }
}

/// The characters of a Go string, with U+FFFD for each byte that is not UTF-8.
pub fn chars(text: &[u8]) -> impl Iterator<Item = char> + '_ {
    fmt::runes(text).map(|(c, _)| c)
}

/// A count that Go panics on if it is negative.
pub fn count(value: &Value) -> Result<usize> {
    value.integer().try_into().map_err(|_| "the count is negative".into())
}
