//! Keeps SOPS ciphertext that nothing will decrypt out of the tree, however it got into an object.

use crate::diagnostic::{Diagnostic, Rule};
use crate::kube::manifest::Resource;
use crate::store::secrets::{may_hold_ciphertext, stray_ciphertext};
use crate::yaml;

/// Looks at a finished object. Its printed `text` spares most objects the search.
pub fn finding(resource: &Resource, text: &str) -> Option<Diagnostic> {
    // Definitions are most of a tree's text, and hold no data.
    if resource.kind() == "CustomResourceDefinition" || !may_hold_ciphertext(text) {
        return None;
    }
    let stray = stray_ciphertext(&resource.root).into_iter().min_by_key(|it| !it.is_value)?;
    let origin = stray.node.origin.or(resource.name_origin());
    if stray.is_value {
        return Some(resource.blame(yaml::encrypted_value(origin)));
    }
    // An acceptance quotes the message, and the hash in a name changes with the file.
    let message = format!("this {} would be deployed with SOPS ciphertext in it", resource.kind());
    let refusal = Diagnostic::warning(Rule::ENCRYPTED_FILE, origin, message)
        .note("drench-apply and Flux decrypt a file only if it is all of a value of a Secret")
        .hint(
            "put the file in a Secret, as with `secretGenerator`, unless the workload runs `sops`",
        );
    Some(resource.blame(refusal))
}
