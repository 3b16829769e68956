//! An object's lines, each with the line that wrote it.

use crate::diagnostic::{Origin, Sources};
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, Node};

/// A line that continues a value has no origin of its own.
pub fn lines(node: &Node) -> Vec<(Option<Origin>, String)> {
    let source = Sources::default().add_file(String::new(), print::to_string(node, Layout::Review));
    let mut marks = Vec::new();
    // Parsing the text is the one way to learn where the printer put each node.
    if let Ok(printed) = yaml::parse_one(&source) {
        mark(&printed, node, &mut marks);
    }
    let (mut marks, mut end) = (marks.into_iter().peekable(), 0);
    let line = |text: &str| {
        end += text.len() as u32;
        let origin = std::iter::from_fn(|| marks.next_if(|(offset, _)| *offset < end)).last();
        (origin.map(|(_, origin)| origin), text.trim_end_matches('\n').to_owned())
    };
    source.text.split_inclusive('\n').map(line).collect()
}

/// Offsets in the printed text, in order, and the origin of what is there.
fn mark(printed: &Node, node: &Node, marks: &mut Vec<(u32, Origin)>) {
    if node.children().next().is_none() {
        return marks.push((printed.origin.offset, node.origin));
    }
    printed.items().iter().zip(node.items()).for_each(|(printed, item)| mark(printed, item, marks));
    let Some(finder) = node.as_map().map(|map| map.finder()) else { return };
    for entry in printed.entries() {
        let Some(own) = finder.position(&entry.key.text).map(|at| &node.entries()[at]) else {
            continue;
        };
        marks.push((entry.key.origin.offset, own.key.origin.or(own.value.origin)));
        mark(&entry.value, &own.value, marks);
    }
}
