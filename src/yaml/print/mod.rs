//! Prints typed trees as block YAML.

#[cfg(test)]
pub mod arbitrary;
mod order;
mod scalar;
#[cfg(test)]
mod tests;
mod traits;
mod verbatim;

pub use traits::Traits;
pub use verbatim::{reprint, reprint_all};

use super::{Entry, Node, Scalar, Style, Tag, Value, typing};
use order::Go;
use scalar::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// The bytes of `kustomize build`: natural key order, lines folded at 80.
    Kustomize,
    /// The bytes of go-yaml v3: natural key order, lists indented, nothing folded.
    Indented,
    /// For people: `apiVersion`, `kind` and `metadata` first, other keys sorted, nothing folded.
    Review,
    /// Like `Review`, but keys stay in the order that they have.
    Unsorted,
}

impl Layout {
    fn is_go(self) -> bool {
        matches!(self, Self::Kustomize | Self::Indented)
    }

    /// Whether it prints something else than `node`, as the Go library that it matches does: v2
    /// leaves the key `<<` bare, and v3 may start a block with a tab, which libyaml refuses.
    #[cfg(any(test, fuzzing))]
    pub fn garbles(self, node: &Node) -> bool {
        let is_tabbed = |text: &str| text.starts_with('\t') && text.contains('\n');
        let mut keys = node.entries().iter().map(|entry| entry.key.text.as_str());
        let is_garbled = match self {
            Self::Kustomize => keys.any(|key| key == "<<"),
            Self::Indented => is_tabbed(node.text()) || keys.any(is_tabbed),
            Self::Review | Self::Unsorted => false,
        };
        is_garbled || node.children().any(|child| self.garbles(child))
    }
}

pub fn to_string(node: &Node, layout: Layout) -> String {
    let mut out = String::with_capacity(512);
    append(&mut out, node, layout);
    out
}

/// `out` must be empty or end with a newline.
pub fn append(out: &mut String, node: &Node, layout: Layout) {
    let writer = Writer::new(out, layout.is_go());
    let writer = if layout == Layout::Indented { writer.without_folding() } else { writer };
    let mut printer = Printer { writer, layout, sorted: Vec::new() };
    printer.node(node, 0, true);
    printer.writer.end_line();
}

struct Printer<'out, 'tree> {
    writer: Writer<'out>,
    layout: Layout,
    /// The entries of every open map, in print order.
    sorted: Vec<&'tree Entry>,
}

impl<'tree> Printer<'_, 'tree> {
    /// Writes a node where the line now ends; its further lines are indented by `indent`.
    fn node(&mut self, node: &'tree Node, indent: usize, is_root: bool) {
        match &node.value {
            Value::Scalar(scalar) => self.scalar(scalar, indent.max(2)),
            Value::Seq { items, .. } if items.is_empty() => self.writer.raw("[]"),
            Value::Map { entries, .. } if entries.is_empty() => self.writer.raw("{}"),
            Value::Seq { items, .. } => {
                for (at, item) in items.iter().enumerate() {
                    if at > 0 {
                        self.writer.start_line(indent);
                    }
                    self.writer.raw("- ");
                    self.node(item, indent + 2, false);
                }
            }
            Value::Map { entries, .. } => {
                let first = self.sorted.len();
                self.sorted.extend(entries.iter());
                match self.layout {
                    Layout::Kustomize => order::natural(&mut self.sorted[first..], Go::V2),
                    Layout::Indented => order::natural(&mut self.sorted[first..], Go::V3),
                    Layout::Review => order::for_review(&mut self.sorted[first..], is_root),
                    Layout::Unsorted => {}
                }
                for at in first..self.sorted.len() {
                    if at > first {
                        self.writer.start_line(indent);
                    }
                    self.entry(self.sorted[at], indent);
                }
                self.sorted.truncate(first);
            }
        }
    }

    fn entry(&mut self, Entry { key, value }: &'tree Entry, indent: usize) {
        let traits = Traits::of(&key.text);
        let style = self.style(&key.text, traits);
        // A parser looks only 1,024 characters ahead for a colon, and escapes make a key longer.
        let longest = if !self.layout.is_go() && style == Style::Plain { 1000 } else { 128 };
        if traits.has_break() || key.text.len() > longest {
            self.writer.raw("? ");
            self.writer.string(&key.text, style, indent + 2);
            self.writer.start_line(indent);
            self.writer.raw(": ");
            return self.node(value, indent + 2, false);
        }
        self.writer.key(&key.text, style);
        let is_flush = value.as_seq().is_some() && self.layout != Layout::Indented;
        let inner = if is_flush { indent } else { indent + 2 };
        if value.as_scalar().is_some() || value.is_void() {
            self.writer.raw(": ");
        } else {
            self.writer.raw(":");
            self.writer.start_line(inner);
        }
        self.node(value, inner, false);
    }

    fn scalar(&mut self, Scalar { text, tag, .. }: &Scalar, indent: usize) {
        match tag {
            // YAML 1.1 takes `1e+20` for a string.
            Tag::Float if !self.layout.is_go() && !text.contains('.') => {
                self.writer.raw(&text.replace("e", ".0e"));
            }
            Tag::Timestamp if self.layout == Layout::Indented => self.writer.raw(text),
            Tag::Int | Tag::Float | Tag::Bool | Tag::Null => self.writer.raw(text),
            Tag::Str | Tag::Open | Tag::Timestamp => {
                self.writer.string(text, self.style(text, Traits::of(text)), indent);
            }
        }
    }

    fn style(&self, text: &str, traits: Traits) -> Style {
        match self.layout {
            Layout::Kustomize => traits.kustomize_style(|| typing::go_quotes(text)),
            Layout::Indented if text == "<<" || typing::go_quotes(text) => Style::Double,
            Layout::Indented => traits.nearest(Style::Plain),
            Layout::Review | Layout::Unsorted => traits.review_style(text),
        }
    }
}
