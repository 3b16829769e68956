//! The way to a field, as a plan prints it or as a JSON Pointer.

use crate::diagnostic::{Result, error};

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// The key of a map, or the position in a list.
    Key(String),
    /// The items of a list in which this field has this value.
    Where(String, String),
    /// Every item or entry.
    Any,
}

/// Reads `spec.containers[name=web].image`, `data["a.txt"]`, `webhooks[*].rules` or `/spec/replicas`.
pub fn parse_field_path(text: &str) -> Result<Vec<Segment>> {
    let segments = match text.strip_prefix('/') {
        Some(pointer) => Some(
            pointer.split('/').map(|it| key(&it.replace("~1", "/").replace("~0", "~"))).collect(),
        ),
        None => dotted(text.strip_prefix('.').unwrap_or(text)),
    };
    let is_whole = |all: &Vec<Segment>| !all.is_empty() && !all.contains(&key(""));
    segments.filter(is_whole).ok_or_else(|| {
        error("this is not the path of a field")
            .hint(r#"write `spec.replicas`, `data["a.txt"]`, `spec.ports[name=http].port` or `/spec/replicas`"#)
    })
}

fn key(text: &str) -> Segment {
    if text == "*" { Segment::Any } else { Segment::Key(text.into()) }
}

fn dotted(mut rest: &str) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    while !rest.is_empty() {
        let segment;
        (segment, rest) = match rest.strip_prefix('[') {
            Some(inner) if inner.starts_with(['"', '\'']) => {
                let (name, rest) = inner[1..].split_once(&format!("{}]", &inner[..1]))?;
                (Segment::Key(name.into()), rest)
            }
            Some(inner) => match inner.split_once(']')? {
                ("", rest) => (Segment::Any, rest),
                (test, rest) => {
                    let pair = test.split_once('=');
                    (pair.map_or(key(test), |(a, b)| Segment::Where(a.into(), b.into())), rest)
                }
            },
            None => {
                let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (Some(key(name)).filter(|_| !name.contains([' ', ']', '$']))?, rest)
            }
        };
        segments.push(segment);
        rest = rest.strip_prefix('.').filter(|after| !after.is_empty()).unwrap_or(rest);
        if rest == "." {
            return None;
        }
    }
    Some(segments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_give_the_same_path() {
        let expected = [key("metadata"), key("annotations"), key("a.io/b"), Segment::Any];
        for text in [r#"metadata.annotations["a.io/b"][*]"#, "/metadata/annotations/a.io~1b/*"] {
            assert_eq!(parse_field_path(text).unwrap(), expected);
        }
        let named = Segment::Where("name".into(), "a.b".into());
        assert_eq!(
            parse_field_path("env[name=a.b].value").unwrap(),
            [key("env"), named, key("value")]
        );
        for text in ["", "/", "a..b", "a.", "a[b", "/a//b", "$.spec", "a[\"b]"] {
            assert!(parse_field_path(text).is_err(), "{text}");
        }
    }
}
