//! Keeps secret values out of messages and source excerpts.

use super::{Diagnostic, Sources};
use crate::sensitive::{self, MASK};

/// Keys that are safe to show. Any other word may be a line of a secret's value.
const STRUCTURE: &str = "apiVersion kind metadata name namespace labels annotations type data \
    stringData immutable secretGenerator literals files envs env behavior options patch patches \
    path target op from value";

/// A shorter credential would also be found in words that have nothing to do with it.
const MIN_DISTINCTIVE_LENGTH: usize = 5;
/// The characters at which YAML or a template may break a value.
const DELIMITERS: &str = " ,:;=|{}[]()%#!&*+-\"'";

impl Diagnostic {
    /// The diagnostic as it may be printed. A chart's `fail` or a server can put anything into a
    /// message.
    pub fn without_secrets(&self, sources: &Sources) -> Self {
        if sources.shows_secrets() {
            return self.clone();
        }
        // Finding them reads every file, which a run that succeeds has no time for.
        let known = if self.is_error() { sources.credentials() } else { Default::default() };
        self.clone().reworded(|text| {
            let whole = known.iter().rev().map(String::as_str);
            let whole = whole.filter(|it| it.len() >= MIN_DISTINCTIVE_LENGTH && text.contains(it));
            // A parser may have taken a credential apart, and quote a piece of it.
            let pieces = known.iter().flat_map(|it| it.split(|c| DELIMITERS.contains(c)));
            let pieces =
                pieces.filter(|it| it.len() >= MIN_DISTINCTIVE_LENGTH && is_quoted_in(text, it));
            // `password: postgres` does not make a secret of the manifest `postgres`.
            let quoted = (whole.chain(pieces))
                .filter(|it| sensitive::is_opaque(it) || !sources.has_in_the_open(it));
            let text = quoted.fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
            sensitive::masked_prose(&text).into_owned()
        })
    }
}

/// Whether a message quotes `piece`, alone or at the end of a path. A var's name is no secret.
fn is_quoted_in(message: &str, piece: &str) -> bool {
    let is_enclosed = |(at, _): (usize, &str)| {
        message[..at].ends_with(['`', '/', '"'])
            && message[at + piece.len()..].starts_with(['`', '"'])
    };
    !piece.starts_with("vars.")
        && !piece.starts_with('.')
        && message.match_indices(piece).any(is_enclosed)
}

/// The line with nothing left of it but its indentation and a structural key.
pub fn mask_line(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\t']);
    let content = content.strip_prefix("- ").unwrap_or(content);
    let indent = &line[..line.len() - content.len()];
    match content.split_once(':') {
        Some((key, value)) if STRUCTURE.split(' ').any(|known| known == key) => {
            format!("{indent}{key}:{}", if value.trim().is_empty() { "" } else { " ***" })
        }
        _ => format!("{indent}***"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_does_not_quote_a_credential_of_any_file() {
        let sources = Sources::default();
        let text = "name: postgres\ndb: {password: postgres, token: swordfish}\n";
        sources.add_file("values.yaml".into(), text.into());
        let error = crate::diagnostic::error("postgres refuses swordfish at https://me:a@db");
        assert_eq!(
            error.without_secrets(&sources).message(),
            "postgres refuses *** at https://me:***@db"
        );
        sources.show_secrets();
        assert_eq!(error.without_secrets(&sources), error);
    }

    #[test]
    fn a_masked_line_keeps_only_structure() {
        assert_eq!(mask_line("  - name: db"), "  - name: ***");
        assert_eq!(mask_line("    admin: $apr1$x"), "    ***");
        assert_eq!(mask_line("data:"), "data:");
    }
}
