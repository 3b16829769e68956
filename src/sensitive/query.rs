//! The secret parameters of a URL that names a remote input.
//!
//! Locks have these masked in their keys, so a change here would unpin users' inputs. That is why
//! they do not follow `name`, whose judgement may improve.

/// How the names of a query's secret parameters end: in a whole word, or in these letters.
const SECRET_WORDS: [&str; 6] = ["auth", "authorization", "jwt", "pass", "pwd", "sig"];
const SECRET_ENDINGS: [&str; 9] = [
    "credential",
    "credentials",
    "key",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "signature",
    "token",
];
/// With one of these in its name, a `key` opens something. Any other may as well choose a file.
const KINDS_OF_SECRET_KEY: [&str; 6] =
    ["access", "api", "auth", "private", "secret", "subscription"];

/// URLs that differ only in such a parameter share a pin, so `author` and `design` must not count.
pub fn is_secret_parameter(name: &str) -> bool {
    let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or_default().to_ascii_lowercase();
    SECRET_WORDS.contains(&&*last_word) || SECRET_ENDINGS.iter().any(|it| last_word.ends_with(it))
}

/// Whether the parameter is a `key` that may as well choose a file as open it.
pub fn may_choose_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with("key") && !KINDS_OF_SECRET_KEY.iter().any(|kind| name.contains(kind))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sensitive::name::{Suspicion, suspicion};

    #[test]
    fn what_a_lock_masks_is_suspect_everywhere_else() {
        for name in SECRET_WORDS.iter().chain(&SECRET_ENDINGS) {
            assert!(is_secret_parameter(name) && suspicion(name) != Suspicion::None, "{name}");
        }
    }
}
