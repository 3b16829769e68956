//! What a project refuses in all the data that a user gives it: values, vars and state values.

use super::Node;
use super::advice::refuse_no_break_indentation;
use crate::diagnostic::{Diagnostic, Origin, Result, Rule};

const CIPHERTEXT: &str = "ENC[AES256_GCM,";
const CIPHERTEXT_IN_BASE64: &str = "RU5DW0FFUzI1Nl9HQ00s";

/// Refuses data that parses, and yet cannot be what its author meant.
pub fn refuse_misreadings(root: &Node) -> Result<()> {
    refuse_no_break_indentation(root)?;
    let Some(map) = root.as_map() else { return refuse_ciphertext(root) };
    let mut data = map.iter().filter(|entry| entry.key.text != "sops" || !has_mac(&entry.value));
    data.try_for_each(|entry| refuse_ciphertext(&entry.value))
}

/// A whole SOPS document among the data passes, since an operator in the cluster can open it.
fn refuse_ciphertext(node: &Node) -> Result<()> {
    if [CIPHERTEXT, CIPHERTEXT_IN_BASE64].iter().any(|start| node.text().starts_with(start)) {
        return Err(encrypted_value(node.origin));
    }
    if node.get("sops").is_some_and(has_mac) {
        return Ok(());
    }
    node.children().try_for_each(refuse_ciphertext)
}

pub fn encrypted_value(origin: Origin) -> Diagnostic {
    Diagnostic::error(origin, "SOPS has encrypted this value, and its ciphertext would be deployed")
        .rule(Rule::ENCRYPTED_VALUE)
        .note("rendering never decrypts")
        .masked_if(true)
        .hint("put the value in an encrypted Secret, and have the workload read that Secret")
}

fn has_mac(metadata: &Node) -> bool {
    metadata.text_of("mac").starts_with(CIPHERTEXT)
}
