//! Our YAML reader against libyaml, and each printer against the reader.

use super::{accepted, read};
use crate::diagnostic::Sources;
use crate::yaml::print::{self, Layout};
use crate::yaml::{Node, json, parse_documents, reads_as_in_libyaml, typing};

/// `text` is a stream of documents.
pub fn yaml(text: &str) {
    reads_as_in_libyaml(text);
    let sources = Sources::default();
    let source = sources.add_file("input".into(), text.into());
    for document in accepted(parse_documents(&source), &sources).unwrap_or_default() {
        let typed = typing::as_kubernetes(&document.root)
            .and_then(|typed| typed.refuse_repeats().map(|()| typed));
        if let Some(typed) = accepted(typed, &sources) {
            reads_back(&typed);
        }
    }
}

fn reads_back(typed: &Node) {
    for layout in [Layout::Review, Layout::Unsorted, Layout::Kustomize, Layout::Indented] {
        if layout.garbles(typed) {
            continue;
        }
        let printed = print::to_string(typed, layout);
        assert_eq!(&read(&printed), typed, "{printed:?}");
    }
    let printed = json::to_string(typed, json::Options { floats_only: false, indented: false });
    // The JSON reader takes fewer levels than the YAML one.
    if typed.depth() < 128 {
        let parsed = json::parse(&printed, typed.origin).unwrap();
        assert_eq!(&parsed, typed, "{printed:?}");
    }
}
