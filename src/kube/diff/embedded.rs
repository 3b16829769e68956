//! Strings that hold a file: YAML or JSON to compare by path, or other text.

use std::sync::Arc;

use crate::diagnostic::{Origin, Source, Sources};
use crate::yaml::{self, Kind, Node};

/// The new string, with origins that lead to the lines that wrote it.
pub struct Text(Arc<Source>);

impl Text {
    pub fn new(string: &Node, sources: &Sources) -> Option<Self> {
        let text = string.text();
        let is_file = text.contains('\n') || text.trim_start().starts_with(['{', '[']);
        is_file.then(|| Self(sources.add_scalar(string.origin, text)))
    }

    /// The old and the new document, if both are data and no comment changes, which a comparison
    /// by path would hide.
    pub fn documents(&self, old: &Node) -> Option<[Node; 2]> {
        let new = document(&self.0)?;
        let old_source = Sources::default().add_file(String::new(), old.text().to_owned());
        let old = document(&old_source).filter(|old| old.kind() == new.kind())?;
        let [old_comments, new_comments] =
            [&old_source, &self.0].map(|source| comments(&source.text));
        (old_comments == new_comments).then_some([old, new])
    }

    pub fn first_difference(&self, old: &str) -> Origin {
        self.0.origin(self.0.text.bytes().zip(old.bytes()).take_while(|(a, b)| a == b).count())
    }
}

/// It stays untyped, since the program that reads it has its own rules.
fn document(source: &Source) -> Option<Node> {
    let root = yaml::parse_one(source).ok()?;
    (root.kind() != Kind::Scalar && root.refuse_repeats().is_ok()).then_some(root)
}

fn comments(text: &str) -> Vec<&str> {
    if !text.contains('#') {
        return Vec::new();
    }
    let spans = yaml::scalar_spans(text);
    let ends = [0].into_iter().chain(spans.iter().map(|span| span.end));
    let starts = spans.iter().map(|span| span.start).chain([text.len()]);
    let between = ends.zip(starts).filter_map(|(from, to)| text.get(from..to));
    between.flat_map(str::lines).filter_map(|line| Some(line.split_once('#')?.1)).collect()
}
