//! Keeps secret values out of messages and source excerpts.

use super::{Diagnostic, Sources};
use crate::sensitive::{self, MASK};

/// Keys that are safe to show. Any other word may be a line of a secret's value.
const STRUCTURE: &str = "apiVersion kind metadata name namespace labels annotations type data \
    stringData immutable secretGenerator literals files envs env behavior options patch patches \
    path target op from value";

/// A shorter credential would also be found in words that have nothing to do with it.
const TELLING_LENGTH: usize = 5;
/// Where YAML or a template may break a value.
const BREAKS: &str = " ,:;=|{}[]()%#!&*+-\"'";

impl Diagnostic {
    /// As it may be printed. A chart's `fail` or a server can put anything into a message.
    pub fn without_secrets(&self, sources: &Sources) -> Self {
        if sources.shows_secrets() {
            return self.clone();
        }
        // Finding them reads every file, which a run that succeeds has no time for.
        let known = if self.is_error() { sources.credentials() } else { Default::default() };
        self.clone().reworded(|text| {
            let whole = known.iter().rev().map(String::as_str);
            let whole = whole.filter(|it| it.len() >= TELLING_LENGTH && text.contains(it));
            // A parser may have taken a credential apart, and quote a piece of it.
            let pieces = known.iter().flat_map(|it| it.split(|c| BREAKS.contains(c)));
            let pieces = pieces.filter(|it| it.len() >= TELLING_LENGTH && is_quoted_in(text, it));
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

    fn masks(text: &str, line: &str) -> bool {
        Secrecy::default().may_be_secret(text, text.find(line).unwrap())
    }

    #[test]
    fn only_the_secret_document_is_masked() {
        let text = "kind: ConfigMap\ndata:\n  a: b\n---\ndata:\n  pin: x\nkind: \"Secret\"\n";
        assert!(!masks(text, "  a: b"));
        assert!(masks(text, "  pin: x"));
    }

    #[test]
    fn only_the_secret_fields_of_a_kustomization_are_masked() {
        let text = "resources:\n- a.yaml\nsecretGenerator:\n- literals:\n  - pin=x\nstray: y\n\
                    patches:\n- patch: |\n    kind: Secret\n    data: {k: v}\nimages:\n- name: i\n";
        assert!(!masks(text, "- a.yaml"));
        assert!(masks(text, "  - pin=x"));
        assert!(masks(text, "stray: y"));
        assert!(masks(text, "    data: {k: v}"));
        assert!(!masks(text, "- name: i"));
    }

    #[test]
    fn only_the_patches_for_secrets_in_a_project_are_masked() {
        let text = "apiVersion: drench/v1\nspec:\n  manifests:\n  - filter: {kind: Secret}\n    \
                    overlay:\n      patches:\n      - patch: |\n          data:\n            pin: x\n        \
                    target: {kind: Secret}\n  fallen: out\n  - name: b\n    overlay:\n      patches:\n      - path: p\n";
        assert!(!masks(text, "  - filter"));
        assert!(masks(text, "            pin: x"));
        assert!(masks(text, "  fallen"));
        assert!(!masks(text, "  - name: b"));
        assert!(!masks(text, "      - path: p"));
    }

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
    fn json_and_flow_secrets_are_masked() {
        assert!(masks("{\n  \"kind\": \"Secret\",\n  \"data\": {\"k\": 1}\n}", "  \"data\""));
        assert!(masks("{kind: Secret, data: {k: v}}", "{kind"));
    }

    #[test]
    fn data_is_masked_unless_it_is_known_to_be_a_config_maps() {
        assert!(masks("kind: Secert\ndata:\n  pin: x\n", "  pin"));
        assert!(masks("{\n\"data\": {\"pin\": 1}\n}", "\"data"));
        assert!(!masks("kind: Deployment\nspec:\n  data: x\n", "  data"));
    }

    #[test]
    fn the_rest_of_a_secret_after_a_stray_separator_is_masked() {
        assert!(masks("kind: Secret\ndata:\n  a: b\n---\n  pin: x\n", "  pin"));
    }

    #[test]
    fn a_masked_line_keeps_only_structure() {
        assert_eq!(mask_line("  - name: db"), "  - name: ***");
        assert_eq!(mask_line("    admin: $apr1$x"), "    ***");
        assert_eq!(mask_line("data:"), "data:");
    }
}
