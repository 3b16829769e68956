//! YAML as Helm's templates write and read it.

use crate::diagnostic::{Diagnostic, Sources};
use crate::gotemplate::sprig::tree::{self, Encoder};
use crate::gotemplate::{Dict, List, Result, Str, Value};
use crate::yaml::print::{self, Layout};
use crate::yaml::{self, Node, Number, Tag, typing};

/// Has no final newline. Empty if YAML cannot hold the value.
pub fn to_yaml(value: &Value) -> Result<Str> {
    let text = printed(value, Encoder::YamlThroughJson, Layout::Kustomize)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

/// As go-yaml v3 prints it, final newline included.
pub fn to_indented_yaml(value: &Value) -> Result<String> {
    printed(value, Encoder::Yaml, Layout::Indented)
}

fn printed(value: &Value, encoder: Encoder, layout: Layout) -> Result<String> {
    let tree = tree::build(value, encoder)?;
    Ok(tree.map(|tree| print::to_string(&tree.root, layout)).unwrap_or_default())
}

/// The first document, with every number a float.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = first_document(text.trim_start_matches('\u{feff}'));
    let source = Sources::default().add_file(String::new(), text.to_owned());
    let root = yaml::parse_one(&source).and_then(|root| typing::as_kubernetes(&root));
    root.map(|root| convert(&root)).map_err(|error| complaint(text, &error))
}

fn first_document(text: &str) -> &str {
    let (mut end, mut has_begun) = (0, false);
    for line in text.split_inclusive('\n') {
        let is_marker = (line.starts_with("---") || line.starts_with("..."))
            && line.as_bytes().get(3).is_none_or(u8::is_ascii_whitespace);
        if is_marker && has_begun {
            break;
        }
        has_begun = has_begun || line.trim_start().starts_with(|c| c != '#' && c != '%');
        end += line.len();
    }
    &text[..end]
}

fn convert(node: &Node) -> Value {
    match (&node.value, node.tag()) {
        (yaml::Value::Seq { items, .. }, _) => items.iter().map(convert).collect::<List>().into(),
        (yaml::Value::Map { entries, .. }, _) => {
            let entries =
                entries.iter().map(|entry| (entry.key.text.as_str(), convert(&entry.value)));
            entries.collect::<Dict>().into()
        }
        (_, Some(Tag::Null)) => Value::Nil,
        (_, Some(Tag::Bool)) => (node.text() == "true").into(),
        (_, Some(Tag::Int | Tag::Float)) => {
            Value::Float(Number::parse(node.text()).map_or(0.0, Number::as_f64))
        }
        _ => node.text().into(),
    }
}

fn complaint(text: &str, error: &Diagnostic) -> String {
    /// go-yaml numbers the lines of these from 0, and those of the scanner's errors from 1.
    const FROM_PARSER: [&str; 5] =
        ["expected key", "expected '-'", "expected node", "expected ','", "expected <document"];
    let problem = error.message().trim_start_matches("invalid YAML: ");
    let before = &text.as_bytes()[..text.len().min(error.origin().offset as usize)];
    let place = match memchr::memchr_iter(b'\n', before).count() {
        0 => String::new(),
        line if FROM_PARSER.iter().any(|words| problem.contains(words)) => format!("line {line}: "),
        line => format!("line {}: ", line + 1),
    };
    format!("error converting YAML to JSON: yaml: {place}{problem}")
}
