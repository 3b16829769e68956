//! Compares `everyday` with libyaml, for tests and for the fuzzer.

use super::node::Document;
use super::parse::with_libyaml;
use crate::diagnostic::Sources;

/// Returns false if the text is left to libyaml, and panics if the two read it differently.
pub fn reads_as_in_libyaml(text: &str) -> bool {
    let source = Sources::default().add_file(String::new(), text.into());
    let Some(ours) = super::everyday::documents(&source, 0..text.len()) else { return false };
    let reference = with_libyaml(&source).unwrap_or_else(|error| panic!("{error}:\n{text}"));
    let show = |documents: &[Document]| {
        let full = documents.iter().filter(|document| !document.root.is_null());
        full.map(|document| format!("{:?} {:?}\n", document.range, document.root))
            .collect::<String>()
    };
    assert_eq!(show(&ours), show(&reference), "{text:?}");
    true
}
