//! YAML as Helm's templates write and read it.

use crate::diagnostic::{Diagnostic, Sources};
use crate::engines::gotemplate::sprig::tree::{self, Encoder};
use crate::engines::gotemplate::{Result, Str, Value};
use crate::engines::helm::values::{Typing, from_node};
use crate::yaml;
use crate::yaml::print::{self, Layout};

/// Has no final newline. Empty if YAML cannot hold the value.
pub fn to_yaml(value: &Value) -> Result<Str> {
    let text = printed(value, Encoder::YamlThroughJson, Layout::Kustomize)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

/// Prints the value as go-yaml v3 does, final newline included.
pub fn to_indented_yaml(value: &Value) -> Result<String> {
    printed(value, Encoder::Yaml, Layout::Indented)
}

fn printed(value: &Value, encoder: Encoder, layout: Layout) -> Result<String> {
    let tree = tree::build(value, encoder)?;
    Ok(tree.map(|tree| print::to_string(&tree.root, layout)).unwrap_or_default())
}

/// The first document, with every number a float.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let failure = |go_error: &str| format!("error converting YAML to JSON: {go_error}");
    let text = str::from_utf8(bytes).map_err(|error| {
        failure(match (bytes[error.valid_up_to()], error.error_len()) {
            (..0xC0 | 0xF8.., _) => "yaml: invalid leading UTF-8 octet",
            (_, None) => "yaml: incomplete UTF-8 octet sequence",
            _ => "yaml: invalid trailing UTF-8 octet",
        })
    })?;
    let text = first_document(text.trim_start_matches('\u{feff}'));
    let read = |text: &str| {
        let roots = yaml::parse_unmerged(&Sources::default().add_file(String::new(), text.into()))?;
        roots.first().map_or(Ok(Value::Nil), |root| from_node(root, Typing::File))
    };
    // Go stops at the end of the value, so it never sees the keys after a stray `{}`.
    let value = read(text).or_else(|error| match text.get(..error.origin().offset as usize) {
        Some(before) if error.message().contains("<document start>") => read(before),
        _ => Err(error),
    });
    value.map_err(|error| failure(&go_error(text, &error)))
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

fn go_error(text: &str, error: &Diagnostic) -> String {
    /// go-yaml numbers the lines of these from 0, and those of the scanner's errors from 1.
    const FROM_PARSER: [&str; 4] =
        ["expected key", "expected '-'", "expected node", "expected ','"];
    let (before, after) =
        text.split_at_checked(error.origin().offset as usize).unwrap_or((text, ""));
    let Some(problem) = error.message().strip_prefix("invalid YAML: ") else {
        return error.message().to_owned();
    };
    if let Some(alias) = after.strip_prefix('*').filter(|_| problem.contains("anchor")) {
        let name = alias.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next();
        return format!("yaml: unknown anchor '{}' referenced", name.unwrap_or_default());
    }
    // The end of the text is on a line of its own.
    let ends_line =
        after.is_empty() && !before.ends_with('\n') && problem.contains("find expected");
    match before.matches('\n').count() + usize::from(ends_line) {
        line if line == 0 || problem.contains("control characters") => format!("yaml: {problem}"),
        line => {
            let from_parser = FROM_PARSER.iter().any(|words| problem.contains(words));
            format!("yaml: line {}: {problem}", line + usize::from(!from_parser))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engines::helm::values::to_json;
    use crate::yaml::print::arbitrary::{seeded, typed_node};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_to_yaml_prints_reads_back(node in typed_node()) {
            let value = from_node(&node, Typing::Typed).unwrap();
            let data = to_json(&value);
            let reads_back = |text: &str| parse(text.as_bytes()).map(|read| to_json(&read));
            if !Layout::Indented.garbles(&node) {
                let pretty = to_indented_yaml(&value).unwrap();
                prop_assert_eq!(reads_back(&pretty), Ok(data.clone()), "{}", pretty);
            }
            // Helm loses these characters on the way through JSON, and drops the final newline.
            if !Layout::Kustomize.garbles(&node) && !data.to_string().contains(['\u{7f}', '\u{85}']) {
                let text = format!("{}\n", to_yaml(&value).unwrap());
                prop_assert_eq!(reads_back(&text), Ok(data), "{}", text);
            }
        }
    }
}
