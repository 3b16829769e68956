//! YAML as Tazuna reads it. What it passes over in silence gets a warning.

use serde::de::DeserializeOwned;

use super::{Decoder, Node, Rules, Tag, parse_documents, typing};
use crate::diagnostic::{Diagnostic, Result, Rule, Source};

/// The fields in which `yes` and `no` are meant as booleans.
const FLAGS: [&str; 7] = [
    "includeCRDs",
    "wait",
    "plainHTTP",
    "insecureSkipVerify",
    "preferLabel",
    "shouldExist",
    "required",
];

/// The first document, typed as YAML 1.1.
pub fn parse(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Node> {
    let documents = parse_documents(source)?;
    let mut roots =
        documents.into_iter().map(|document| document.root).filter(|root| !root.is_null());
    let root = roots.next().unwrap_or_else(|| Node::null(source.origin(0)));
    warnings.extend(roots.next().map(|second| {
        Diagnostic::warning(
            Rule::IGNORED_DOCUMENT,
            second.origin,
            "only the first YAML document of this file is read",
        )
        .hint("merge this one into it, or remove it")
    }));
    let repeat = root.refuse_repeats().err();
    warnings
        .extend(repeat.map(|error| {
            error.into_warning(Rule::TAZUNA_REPEATED_KEY).note("the last one counts")
        }));
    let root = root.without_repeats();
    let typed = typing::as_kubernetes(&root)?;
    note_respellings(&root, &typed, warnings);
    Ok(typed)
}

/// The two generations differ here: the older keeps the text of a string field.
fn note_respellings(written: &Node, typed: &Node, warnings: &mut Vec<Diagnostic>) {
    let is_retyped = matches!(typed.tag(), Some(Tag::Bool | Tag::Int | Tag::Float));
    if is_retyped && !written.text().eq_ignore_ascii_case(typed.text()) {
        let message =
            format!("this is read as {}, and so is spelled another way", typed.describe());
        warnings.push(
            Diagnostic::warning(Rule::TAZUNA_RESPELLED_VALUE, written.origin, message)
                .note("the newer Tazuna does the same, though the older kept the text")
                .hint("put it in quotes"),
        );
    }
    for (written, typed) in written.items().iter().zip(typed.items()) {
        note_respellings(written, typed, warnings);
    }
    for (written, typed) in written.entries().iter().zip(typed.entries()) {
        if !FLAGS.iter().any(|flag| flag.eq_ignore_ascii_case(&written.key.text)) {
            note_respellings(&written.value, &typed.value, warnings);
        }
    }
}

/// Names match in any case, any scalar may be a string, and an unknown field is only a warning.
pub fn decode<T: DeserializeOwned>(node: &Node, warnings: &mut Vec<Diagnostic>) -> Result<T> {
    let rules =
        Rules { any_case: true, unknown_fields: true, repeated_keys: true, bare_strings: true };
    let decoder = Decoder::new(rules);
    let decoded = decoder.decode(node);
    let ignored = decoder.into_warnings().into_iter();
    warnings.extend(ignored.map(|warning| warning.note("it is ignored, as in Tazuna")));
    decoded
}
