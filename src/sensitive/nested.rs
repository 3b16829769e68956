//! The data of the Secrets that another object carries, as an OpenShift Template does.
//!
//! Most of them are templates, which a controller fills in. Their fixed parts count only where they
//! look like credentials.

use std::borrow::Cow;

use super::name::Suspicion;
use super::secret::{is_data, is_secret, is_string_data};
use super::text::spans_of_value;
use super::tree::Tree;
use super::value::{decoded, is_inert};

/// How the expressions of controllers start, and SOPS' ciphertext.
const OPENINGS: [&str; 6] = ["{{", "{%", "${", "$(", "<<", "ENC["];

/// The values that are secret. Masking hides each of them, too.
pub fn nested_data<T: Tree>(object: &T) -> Vec<&T> {
    let mut found = Vec::new();
    object.children().for_each(|(_, child)| gather(child, false, &mut found));
    found
}

fn gather<'t, T: Tree>(node: &'t T, is_patched: bool, found: &mut Vec<&'t T>) {
    // Crossplane fills in a `base` with the `patches` beside it.
    let is_patched =
        is_patched || (node.field("base").is_some() && node.field("patches").is_some());
    let is_secret = is_secret(node);
    let holds_data = |key: &str| if is_secret { is_data(key) } else { is_string_data(key) };
    let mut entries = Vec::new();
    for (field, child) in node.children() {
        match field.filter(|key| holds_data(key)) {
            Some(field) => entries.extend(Entry::all(field, child)),
            None => gather(child, is_patched, found),
        }
    }
    let is_template = is_patched || entries.iter().any(Entry::is_reference);
    let has_name = || node.field("metadata").is_some_and(|it| it.field("name").is_some());
    let is_exposed = |entry: &&Entry<T>| match is_template {
        true => !entry.is_reference() && entry.is_credential(Suspicion::Possible),
        false if is_secret && has_name() => true,
        false => entry.is_credential(Suspicion::Throughout),
    };
    found.extend(entries.iter().filter(is_exposed).map(|entry| entry.value));
}

struct Entry<'t, T> {
    key: &'t str,
    value: &'t T,
    /// The value's text, decoded if it is base64.
    text: Cow<'t, str>,
}

impl<'t, T: Tree> Entry<'t, T> {
    fn all(field: &'t str, data: &'t T) -> Vec<Self> {
        let mut all = Vec::new();
        for (key, value) in data.children() {
            let key = key.unwrap_or_default();
            match value.scalar().filter(|text| !text.is_empty()) {
                Some(text) => {
                    let plain = decoded(&text).filter(|_| !is_string_data(field));
                    all.push(Self { key, value, text: plain.map_or(text, Cow::from) });
                }
                // Under `data`, Kyverno has the whole body of the Secret that it generates.
                None if is_data(key) => all.extend(Self::all(key, value)),
                None => {}
            }
        }
        all
    }

    /// A pattern such as `?*` is one too.
    fn is_reference(&self) -> bool {
        OPENINGS.iter().any(|opening| self.text.contains(opening))
            || (self.text.starts_with(['$', '<', '?', '*'])
                && is_inert(self.text.trim_matches('?')))
    }

    fn is_credential(&self, of_map: Suspicion) -> bool {
        !spans_of_value(&self.text, of_map.below(self.key)).is_empty()
    }
}
