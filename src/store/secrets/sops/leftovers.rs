//! The plain values in a file that SOPS has written: those that its rules passed over, and those
//! that were added afterwards.

use super::document::CIPHERTEXT;
use crate::diagnostic::Sources;
use crate::sensitive;
use crate::yaml::{self, Node};

/// The fields of SOPS' metadata. A flat file joins what lies below them with `__`.
const METADATA: &str = "kms gcp_kms hckms azure_kv hc_vault age pgp key_groups shamir_threshold \
    lastmodified mac mac_only_encrypted version unencrypted_suffix encrypted_suffix \
    unencrypted_regex encrypted_regex unencrypted_comment_regex encrypted_comment_regex";

/// `format` is as `sops` names it.
pub fn are_in(file: &str, format: &str) -> bool {
    let mut comments = file.lines().filter_map(comment).filter(|text| !is_sealed(text));
    comments.any(|text| !sensitive::spans(text.trim_start()).is_empty())
        || match format {
            "dotenv" | "ini" => are_in_lines(file),
            _ => are_in_documents(file),
        }
}

pub fn is_dotenv_metadata(key: &str) -> bool {
    key.strip_prefix("sops_").is_some_and(is_metadata)
}

fn is_metadata(key: &str) -> bool {
    METADATA.split(' ').any(|field| key.split("__").next() == Some(field))
}

fn comment(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(['#', ';'])
}

/// SOPS leaves an empty value as it is.
fn is_sealed(value: &str) -> bool {
    let value = value.trim();
    let inner = value.strip_prefix(CIPHERTEXT).and_then(|rest| rest.strip_suffix(']'));
    value.is_empty() || inner.is_some_and(|inner| !inner.contains([']', ' ']))
}

/// A line that is added at the end of an INI file lands among the metadata.
fn are_in_lines(file: &str) -> bool {
    let mut lines = file.lines().map(str::trim).filter(|line| comment(line).is_none());
    let (mut section, mut is_in_quotes) = ("", false);
    lines.any(|line| {
        // An INI value of several lines, such as an age key's envelope, stands in triple quotes.
        let goes_on = is_in_quotes;
        is_in_quotes ^= line.matches("\"\"\"").count() == 1;
        if goes_on || line.is_empty() {
            return false;
        }
        if line.starts_with('[') && line.ends_with(']') {
            section = line;
            return false;
        }
        line.split_once('=').is_none_or(|(key, value)| {
            let is_own =
                is_dotenv_metadata(key) || (section == "[sops]" && is_metadata(key.trim()));
            !is_own && !is_sealed(value)
        })
    })
}

fn are_in_documents(file: &str) -> bool {
    fn is_plain(node: &Node) -> bool {
        (!node.is_null() && !is_sealed(node.text())) || node.children().any(is_plain)
    }
    let is_exposed = |root: &Node| match root.as_map() {
        Some(fields) => fields.iter().any(|field| match field.key.text.as_str() {
            "sops" => field.value.entries().iter().any(|it| !is_metadata(&it.key.text)),
            _ => is_plain(&field.value),
        }),
        None => is_plain(root),
    };
    let source = Sources::default().add_file(String::new(), file.to_owned());
    yaml::parse_unmerged(&source).ok().is_none_or(|roots| roots.iter().any(is_exposed))
}
